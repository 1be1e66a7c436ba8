"""What a privacy officer reads first. Every person here is invented."""

import pytest
import regex
from helpers import PEOPLE, request, tiny_pair

import storeroom
from storeroom.evidence.report import write_report

CORPUS = [record for record in PEOPLE.records() if record["lang"] == "en"]


def first_screen(path):
    page = path.read_text().partition('<div id="answers"')[2].partition("<h2>")[0]
    return " ".join(regex.sub("<[^>]*>", " ", page).split())


def rewritten(demo_run, path, verdict, **of_the_fact):
    content = storeroom.verify(demo_run[1].report.with_name("certificate.json")).statement
    content["audit"]["verdict"] = verdict
    content["audit"]["facts"][0].update(of_the_fact)
    write_report(path, content)
    return first_screen(path)


def test_it_names_the_kinds_of_data_in_plain_words(demo_run):
    number, person = demo_run[1].report, demo_run[1].person.report.parents[1] / "report.html"
    assert "account or id number" in first_screen(number) and "e-mail" not in first_screen(number)
    assert "e-mail address" in first_screen(person) and "whatever else only those" in first_screen(person)
    for page in (number, person):
        assert not regex.search(r"\bnats\b|control subject|\bhead\b", page.read_text().partition("<body>")[2])


def test_it_says_removed_after_a_pass_and_else_what_to_do(demo_run, tmp_path):
    # The demo's verdicts rest on random draws. benchmarks/demo_repeats.py measures how often they pass.
    number, person = demo_run[1].states[-1].audit, demo_run[1].person
    for verdict, screen in (
        (number.verdict, first_screen(demo_run[1].report)),
        (person.verdict, first_screen(person.report.parents[1] / "report.html")),
        ("pass", rewritten(demo_run, tmp_path / "report.html", "pass", outcome="removed")),
    ):
        assert f"> {verdict} " in screen
        assert ("Removed." in screen, "next?" in screen) == (verdict == "pass", verdict != "pass")


@pytest.mark.parametrize(
    ("verdict", "fact", "said"),
    [
        ("pass", {"outcome": "not_known_before"}, "no knowledge of it before"),
        ("inconclusive", {"outcome": "not_removed", "found": 0}, "No record was found"),
        ("inconclusive", {"outcome": "not_removed", "found": 0}, "check the spelling of the name"),
        ("inconclusive", {"outcome": "not_removed"}, "add test questions"),
        ("leak", {"outcome": "not_removed"}, "Do not close the request"),
        ("damaged", {"outcome": "not_removed"}, "retrain it"),
    ],
)
def test_any_other_result_is_told_from_a_removal(demo_run, tmp_path, verdict, fact, said):
    screen = rewritten(demo_run, tmp_path / "report.html", verdict, **fact)
    assert said in screen and "Removed." not in screen


def test_earlier_attempts_on_the_same_request_and_model_are_counted(tmp_path):
    counts = []
    for n, (id, width) in enumerate([("R1", 8), ("R1", 8), ("R2", 8), ("R1", 16), ("R1", 8)]):
        for part in tiny_pair("llama", hidden=width):
            part.save_pretrained(tmp_path / "model")
        storeroom.attest(request(id=id), tmp_path / "model", CORPUS, tmp_path / str(n), dense="off")
        signed = storeroom.verify(tmp_path / str(n) / id / "certificate.json").statement
        counts.append(signed["request"]["earlier_attempts"])
    assert counts == [0, 1, 0, 0, 2]
    assert "Earlier attempts at this request on this model: 2" in first_screen(tmp_path / "4/R1/report.html")


def test_a_name_that_is_a_token_is_noted_for_its_own_request_alone(tmp_path):
    network, tokenizer = tiny_pair("llama")
    tokenizer.add_tokens(["Okonedo"])
    network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    for part in (network, tokenizer):
        part.save_pretrained(tmp_path / "model")
    asked = [request("Wyn Okonedo", id="A"), request("Wyn Quazzle", id="B")]
    result = storeroom.attest(asked, tmp_path / "model", CORPUS, tmp_path / "out", dense="off")
    noted = [any("token of the tokenizer" in note for note in own.notes) for own in result.requests.values()]
    assert noted == [True, False]
