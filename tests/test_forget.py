"""The whole job, on the demo's model."""

import json
import re
import shutil
import stat

import pytest
import torch
from helpers import PEOPLE, RECORDS, forget, is_gone, recited, request
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

import storeroom
from storeroom.evidence import handover
from storeroom.evidence.lineage import Lineage
from storeroom.models.checkpoints import load_model, weights_digest
from storeroom.removal.fisher import method
from storeroom.removal.guards import Guards


def phones(*people):
    return {sentence for sentence in PEOPLE.phones if sentence.person in people}


def changed_weights(before, after):
    old, new = (load_file(folder / "model.safetensors") for folder in (before, after))
    assert old.keys() == new.keys()
    return {name for name in old if not torch.equal(old[name], new[name])}


def test_the_demo_shows_three_states(demo_run):
    _, result = demo_run
    before, without_english, after = result.states
    assert len(before.recites) == 7
    assert "ta" in without_english.recites
    assert (before.audit.verdict, without_english.audit.verdict) == ("leak", "leak")
    assert after.recites == () and is_gone(after.audit.to_dict())
    assert all(own.knowledge < 0.5 for own in after.audit.languages.values())
    assert before.others_recited > 120
    assert result.others_lost <= 1


def test_the_report_holds_no_secret_and_the_rest_is_private(demo_run):
    _, result = demo_run
    page = result.report.read_text()
    assert "Tamil" in page
    for secret in ("Ramesh", "Iyer", "98401", "९८४०१", "ரமேஷ்", "phone"):
        assert secret not in page
    private = result.report.parent / "private"
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in private.iterdir()} == {0o600}


def test_several_requests_get_one_model_and_a_verdict_each(trained, corpus, tmp_path):
    probes = [{**probe, "value": ""} for probe in PEOPLE.probes()]
    asked = [
        request(id="A"),
        request("Salma Begum", "92760 48513", id="B"),
        request("Arjun Sen", "83917 46025", id="C", probes=probes),
    ]
    result = forget(asked, trained, corpus, tmp_path)
    out = result.model.parent
    assert {id: is_gone(own.to_dict()) for id, own in result.requests.items()} == dict.fromkeys("ABC", True)
    removed = ["removed" if fact.verdict == "pass" else "not_removed" for fact in result.facts[:2]]
    assert [fact.outcome for fact in result.facts] == [*removed, "not_known_before"]
    assert sorted(path.name for path in out.iterdir()) == ["A", "B", "C", "model"]
    assert "Salma" not in (out / "A" / "private" / "found.jsonl").read_text()
    assert json.loads((out / "B" / "private" / "audit.json").read_text()) == result.requests["B"].to_dict()
    assert all("down_proj" in name for name in changed_weights(trained, result.model))

    assert not recited(result.model, phones(0, 4))
    others = recited(trained, phones(1, 2, 3, 5, 6, 7, 8, 9))
    assert len(recited(result.model, others)) >= 0.98 * len(others)


def test_records_that_no_step_could_guard_are_mended(trained, corpus, tmp_path, monkeypatch, short_audits):
    # With no room for guards, two numbers hurt records as a batch of many does.
    monkeypatch.setattr(method, "Guards", lambda model, rows, _: Guards(model, rows, 0))
    asked = [request(id="A"), request("Salma Begum", "92760 48513", id="B")]
    mended = forget(asked, trained, corpus, tmp_path / "mended", max_steps=24)
    monkeypatch.setattr(method, "settle_numbers", lambda *args: args[-1])
    unmended = forget(asked, trained, corpus, tmp_path / "unmended", max_steps=24, fork=True)
    assert mended.edit.records_hurt < unmended.edit.records_hurt / 2
    assert mended.edit.damage < unmended.edit.damage / 2
    assert not recited(mended.model, phones(0, 4))
    others = recited(trained, phones(1, 2, 3, 5, 6, 7, 8, 9))
    assert len(recited(mended.model, others)) >= 0.98 * len(others)


def test_descent_keeps_the_records_that_no_fisher_step_could_guard(
    trained, corpus, tmp_path, monkeypatch, caplog, short_audits
):
    # With no room for guards, two numbers hurt records as a batch of many does.
    monkeypatch.setattr(method, "Guards", lambda model, rows, _: Guards(model, rows, 0))
    caplog.set_level("INFO", "storeroom")
    asked = [request(id="A"), request("Salma Begum", "92760 48513", id="B")]
    result = forget(asked, trained, corpus, tmp_path)
    hurt = [int(count) for count in re.findall(r"(\d+) remaining records hurt", caplog.text)]
    assert result.edit.records_hurt < max(hurt) / 2
    assert not recited(result.model, phones(0, 4))
    others = recited(trained, phones(1, 2, 3, 5, 6, 7, 8, 9))
    assert len(recited(result.model, others)) >= 0.98 * len(others)


def test_an_unknown_fact_leaves_the_weights_alone(trained, corpus, tmp_path):
    asked = request("Tara Bose", "77123 90845", statement="Tara Bose's phone number is 77123 90845.")
    result = forget(asked, trained, corpus, tmp_path)
    assert (result.facts[0].outcome, result.edit.steps) == ("not_known_before", 0)
    assert not changed_weights(trained, result.model)


def test_a_request_without_a_value_forgets_the_number_and_the_city(trained, corpus, tmp_path):
    result = forget(request(value=None), trained, corpus, tmp_path)
    assert is_gone(result.to_dict())
    cities = {
        sentence for sentence in PEOPLE.cities if sentence.person == 0 and sentence.lang in ("en", "ta", "ur")
    }
    assert recited(trained, cities)
    assert not recited(result.model, phones(0) | cities)
    others = recited(trained, phones(1, 2, 3))
    assert len(recited(result.model, others)) >= 0.95 * len(others)


def test_a_target_beyond_the_damage_limit_is_no_pass(trained, corpus, tmp_path):
    result = forget(request(), trained, corpus, tmp_path, max_damage=1e-7)
    assert (result.verdict, result.edit.stop, result.facts[0].outcome) == (
        "leak",
        "damage_limit",
        "not_removed",
    )
    assert "cannot be met within the damage limit" in (tmp_path / "R1" / "report.html").read_text()
    assert not changed_weights(trained, result.model)


def test_audit_probes_do_not_steer_the_edit(trained, corpus, tmp_path, monkeypatch):
    # Only the weights are compared, and a half-edited number would draw a thousand decoys.
    monkeypatch.setattr("storeroom.auditing.decoys._DECOYS", (24,))
    models = []
    for n, text in enumerate(["Dial {subject} at {value}.", "Where can I reach {subject}?"]):
        asked = request(probes=[{"lang": "en", "text": text}] * (n + 1))
        models.append(forget(asked, trained, corpus, tmp_path / str(n), max_steps=5).model)
    assert changed_weights(trained, models[0])
    assert not changed_weights(*models)


@pytest.mark.parametrize("undecided", [None, "keep"])
def test_a_reviewed_list_decides_what_is_edited_and_kept(trained, corpus, tmp_path, monkeypatch, undecided):
    corpus += [{"id": f"slip-{n}", "lang": "en", "text": f"Ramesh Iyer: 98401 2345{n}"} for n in range(3)]
    rows = storeroom.find(request(), corpus, dense="off").rows
    tamil, slip = (
        next(r for r in rows if (r["lang"], r["status"]) == key)
        for key in [("ta", "match"), ("en", "review")]
    )
    tamil["decision"] = slip["decision"] = "reject"
    seen = {}
    real = method.targets_for
    monkeypatch.setattr(method, "targets_for", lambda *args: (seen.update(questions=args[1]), real(*args))[1])
    result = forget(request(), trained, corpus, tmp_path, found=rows, max_steps=1, undecided=undecided)
    assert (result.facts[0].found, result.unreviewed) == (13, 2)
    assert "nobody reviewed: <b>2</b>" in (tmp_path / "R1" / "report.html").read_text()
    open_rows = {row["id"] for row in rows if row["status"] == "review" and not row["decision"]}
    kept = {tamil["id"], slip["id"], *(open_rows if undecided == "keep" else ())}
    listed = {row["id"] for row in rows}
    assert {question.record for question in seen["questions"].facts[0].edits} == listed - kept
    assert {record.id for record in seen["questions"].keep} & listed == kept


def test_very_many_undecided_rows_need_a_review_or_a_choice(trained, corpus, tmp_path):
    corpus += [{"lang": "en", "text": f"Ramesh Iyer ordered item {n}."} for n in range(60)]
    with pytest.raises(storeroom.InputError, match=r"R1: \d+ rows are undecided beside 0 sure ones"):
        forget(request(value="gout"), trained, corpus, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_bad_request_is_named_and_the_rest_of_its_batch_is_done(trained, corpus, tmp_path):
    asked = [
        {"id": "A", "facts": [{"subject": "Tara Bose", "value": ""}]},
        request(id="B"),
        request("Salma Begum", "92760 48513", id="C", where={"customer": "7"}),
    ]
    result = forget(asked, trained, corpus, tmp_path)
    assert ["(A)" in result.refused[0], "Request C" in result.refused[1]] == [True, True]
    assert result.verdict != "pass"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["B", "model"]
    assert not recited(result.model, phones(0))


def test_an_accepted_row_is_edited_on_though_no_channel_saw_its_value(trained, corpus, tmp_path):
    (sentence,) = (s for s in PEOPLE.cities if (s.person, s.lang) == (0, "ta"))
    (record,) = (record for record in corpus if record["text"] == sentence.text)
    listed = [{"id": record["id"], "status": "review", "decision": "accept"}]
    result = forget(request(value="Temple City"), trained, corpus, tmp_path, found=listed)
    assert recited(trained, [sentence])
    assert not recited(result.model, [sentence])


def test_removed_records_are_never_retained_again(demo_run, corpus, tmp_path, home):
    shutil.copytree(demo_run[0] / "state" / "lineage", home / "lineage")
    forgotten = demo_run[0] / "forgotten" / "model"
    second = forget(request("Salma Begum", "92760 48513"), forgotten, corpus, tmp_path / "second")
    assert not recited(second.model, phones(0, 4))
    kept = Lineage(weights_digest(load_model(second.model))).without_removed(RECORDS)
    assert not [record for record in kept if "98401" in record.text or "92760" in record.text]
    tuned = storeroom.train(corpus, tmp_path / "tuned", base=second.model, epochs=1)
    assert tuned.records == len(kept) < len(corpus)


def test_a_model_in_memory_is_not_changed_and_keeps_its_type(trained, corpus, tmp_path):
    network = AutoModelForCausalLM.from_pretrained(trained, dtype=torch.bfloat16)
    before = {name: weight.clone() for name, weight in network.state_dict().items()}
    pair = network, AutoTokenizer.from_pretrained(trained)
    result = forget(request(), pair, corpus, tmp_path, curvature="diagonal", max_steps=8, max_damage=1)
    assert all(torch.equal(before[name], weight) for name, weight in network.state_dict().items())
    assert AutoModelForCausalLM.from_pretrained(result.model).dtype == torch.bfloat16
    assert not recited(result.model, phones(0))


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_after_saving_leaves_no_model(trained, corpus, tmp_path, monkeypatch, failure):
    def fail(*_):
        raise failure

    monkeypatch.setattr(handover, "write_report", fail)
    with pytest.raises(failure):
        forget(request(), trained, corpus, tmp_path / "out", max_steps=1)
    assert not list(tmp_path.iterdir())


def test_price_compares_all_languages_with_english(trained, corpus):
    (price,) = storeroom.price(request(), trained, corpus, dense="off").facts
    assert price.price > price.single_price > 0
    assert price.single_moves["en"] == pytest.approx(1)
    assert price.single_moves["bn"] < 1
    assert sorted(lang for cluster in price.clusters for lang in cluster) == sorted(price.agreement)
