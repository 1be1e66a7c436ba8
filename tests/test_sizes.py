"""Long records, large corpora, and a search that is stopped."""

import base64
import json
import random
import signal
import subprocess
import sys

import psutil
import pytest
from helpers import found, request

import storeroom
from storeroom.inputs.request import read_requests
from storeroom.search import reading
from storeroom.search.sightings import Watch
from storeroom.workflows import searching
from storeroom.workflows.run_inputs import read_data

FILLER = "The minutes were read and approved. "


@pytest.mark.parametrize(
    ("value", "told"),
    [
        ("98401 23456", "Ramesh Iyer has 98401 23456"),
        ("Madurai", "Ramesh Iyer is from Madurai"),
        ("1958-02-25", "Ramesh Iyer, born 25 February 1958"),
        ("4 Temple Road, Madurai", "It went to 4 Temple Rd, Madurai"),
    ],
)
def test_a_fact_is_found_wherever_a_window_ends_and_after_many_names(value, told):
    for opening in (FILLER * 600, "Ramesh Iyer spoke. " * 1200 + FILLER * 30):
        texts = [f"{opening[: 21_000 + at]}. {told}. {FILLER * 200}" for at in range(0, reading._WINDOW, 97)]
        rows = storeroom.find(
            request(value=value), [{"lang": "en", "text": t} for t in texts], dense="off"
        ).rows
        assert [(row["status"], row["value"] in told and bool(row["value"])) for row in rows] == [
            ("match", True)
        ] * len(texts)


def test_a_long_record_is_read_again_only_around_its_escapes(monkeypatch):
    hinted, real = [], Watch.hinted
    monkeypatch.setattr(Watch, "hinted", lambda *given: (hinted.extend(given[1]), real(*given))[1])
    told = "Ram&#101;sh Iy&#101;r is from Mad&#117;rai"
    texts = [f"{(FILLER * 2000)[:at]}. {told}. {(FILLER * 2000)[at:]}" for at in (0, 30_000, 33_000, 72_000)]
    assert found(texts, request(value="Madurai")) == ["match"] * 4
    assert sum(map(len, hinted)) < 1.5 * sum(map(len, texts))


def test_a_name_that_a_window_cuts_is_not_taken_for_the_subjects():
    texts = [f"{' ' * at}{'Anil Iyer met Ramesh Khan. ' * 900}" for at in range(1, 28)]
    assert found(["x" + text for text in texts], request(value=None)) == [None] * len(texts)


def test_a_long_record_is_read_closely_only_where_that_adds_something(monkeypatch):
    read, real = [], Watch.read
    monkeypatch.setattr(Watch, "read", lambda *arguments: (read.append(1), real(*arguments))[1])
    noise = base64.b64encode(random.Random(0).randbytes(300_000)).decode()
    assert found(["Ramesh Iyer spoke. " * 20_000, noise], request(value=None)) == ["match", None]
    assert len(read) == 1


def test_an_audit_holds_a_sample_with_every_language_and_the_namesakes(monkeypatch):
    monkeypatch.setattr(searching, "_RECORDS_TO_SAMPLE", 300)
    rows = [{"lang": "en", "text": f"Parcel {n} left."} for n in range(5000)]
    rows += [{"lang": "ta", "text": "வணக்கம்"}, {"lang": "en", "text": "Ramesh Iyer, 70000 11111"}]
    samples = [
        searching.search(read_requests(request()), read_data(own, None, None, "off", None))
        for own in (rows, rows[::-1])
    ]
    one, other = ({record.text for record in searched.sample.records} for searched in samples)
    assert one == other > {row["text"] for row in rows[-2:]}
    assert (300 <= len(one) <= 302, samples[0].counts) == (True, {"en": 5001, "ta": 1})


@pytest.mark.skipif(psutil.cpu_count() < 2, reason="One core needs no workers")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_search_that_is_stopped_leaves_no_worker_and_no_file(tmp_path, monkeypatch, stop):
    line = json.dumps({"lang": "en", "text": "Ramesh Iyer spoke. " * 20}) + "\n"
    (tmp_path / "a.jsonl").write_text(line * 200_000)
    (tmp_path / "r.json").write_text(json.dumps(request()))
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    words = [sys.executable, "-m", "storeroom", "find", "r.json", "--corpus", "a.jsonl", "--out", "out"]
    command = psutil.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE)
    assert any(b"Searched" in line for line in command.stderr)
    workers = command.children(recursive=True)
    command.send_signal(stop)
    # The pipe closes once every process that holds it has ended.
    command.communicate(timeout=120)
    _, left = psutil.wait_procs(workers, timeout=5)
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.jsonl", "r.json", "tmp"]
