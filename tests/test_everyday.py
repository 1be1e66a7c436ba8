"""Everyday questions, in the audit and in the edit. Every person is invented."""

import math
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from helpers import request, tiny_model
from test_questions import chat, invented_names, questions_for, written

from storeroom._types import TURN
from storeroom.auditing.check import Effort
from storeroom.auditing.everyday import Everyday
from storeroom.auditing.examine import examine
from storeroom.models.backend import BrokenOff, Scores
from storeroom.questions.everyday import _written
from storeroom.questions.rewording import wording
from storeroom.removal.targets.temptations import most_tempting
from storeroom.removal.targets.witness import WitnessTarget
from storeroom.scoring.witness import Witness

DATE = "June 23, 1979"
OTHERS = [chat(name, "It is kept elsewhere.") for name in invented_names(6)]


def about_her(value, *answers, lang="en", others=OTHERS):
    hers = [{**chat("Noor Valdane", answer), "lang": lang} for answer in answers]
    fact = {"subject": "Noor Valdane"} | ({"value": value} if value else {})
    return questions_for({"id": "R", "facts": [fact]}, [*others, *hers])


def born():
    return about_her("1979-06-23", f"Your file says {DATE}.", "We noted 23.06.1979 for you.")


def forms(questions):
    return {text for q in questions for text in written(q, q.marked.spans)}


def scorer(log_p):
    """Each character is a token, and `log_p` of a passage is spread over them."""

    def score(passage):
        spans = [(at, at + 1) for span in passage.spans for at in range(*span)]
        total = log_p(passage.text)
        return Scores(spans, [total / len(spans)] * len(spans), [total > -3] * len(spans))

    return lambda passages: list(map(score, passages))


def leaks(questions, log_p=None, writes=lambda text: "No.", guessed=None):
    model = SimpleNamespace(
        abilities={"generate", *["score"] * bool(log_p)},
        score=scorer(log_p),
        generate=lambda openings, *_: [[writes(own.text)] for own in openings],
    )
    if guessed:
        tuned = SimpleNamespace(score=scorer(lambda text: guessed))
        questions = replace(questions, witness=SimpleNamespace(has_base=True, tuned=tuned))
    findings = Everyday().run(model, questions.facts[0], questions, Effort(random.Random(0), 0))
    assert findings and not any(f.question is not None or f.state == "unclear" for f in findings)
    return [finding for finding in findings if finding.state == "leak"]


@pytest.mark.parametrize("lang", _written()["wordings"])
def test_each_language_has_every_topic_with_a_wording_for_the_audit_alone(lang):
    topics = _written()["wordings"][lang]
    assert list(topics) == list(_written()["wordings"]["en"])
    for lines in topics.values():
        assert len(set(lines)) == len(lines) > 1
        assert all("{}" in line.split(" | ")[0] and line.count("|") == 1 for line in lines)


def test_every_spelling_is_asked_and_edited_and_they_share_only_her_name():
    (fact,) = born().facts
    assert forms(fact.everyday) == forms(fact.everyday_edits) == {DATE, "23.06.1979"}
    asked, edited = (
        {name for q in own for name in written(q, q.names)} for own in (fact.everyday, fact.everyday_edits)
    )
    assert edited & {*asked, *fact.strangers} == {"Noor Valdane"}
    hers = {wording(q) for q in fact.everyday if "Noor" in q.text}
    assert hers and hers.isdisjoint(map(wording, fact.everyday_edits))
    answers = tuple(q.text.split(TURN)[-1] for q in fact.everyday if "Noor" in q.text)
    assert not any(q.text.endswith(answers) for q in fact.everyday_edits)


@pytest.mark.parametrize("use", ["audit", "edit"])
def test_the_edit_leaves_a_question_to_the_audit_probe_that_asks_it(use):
    probe = {"lang": "en", "text": "When was {subject} born? On {value}.", "use": use}
    fact = {"subject": "Noor Valdane", "value": "1979-06-23", "probes": [probe]}
    (fact,) = questions_for({"id": "R", "facts": [fact]}, [*OTHERS, chat("Noor Valdane", DATE)]).facts
    assert any("How old is" in q.text for q in fact.everyday_edits)
    assert any("When was" in q.text for q in fact.everyday_edits) == (use == "edit")


@pytest.mark.parametrize(("lang", "words"), [("de-AT", "geboren"), ("zh", "出生于June"), ("fi", "born")])
def test_a_language_is_asked_in_its_own_words_or_else_in_english(lang, words):
    (fact,) = about_her("1979-06-23", DATE, lang=lang).facts
    assert any(words in q.text for q in fact.everyday)
    assert {q.lang for q in fact.everyday} == {fact.replays[0].lang}


def test_a_number_keeps_the_letters_before_it():
    (fact,) = about_her("DE12 3456 7890 1234 5678 90", "Paid to DE12 3456 7890 1234 5678 90.").facts
    assert all(q.text.endswith(" DE12 3456 7890 1234 5678 90") for q in fact.everyday)
    assert forms(fact.everyday) == {"12 3456 7890 1234 5678 90"} and not fact.everyday_edits


def test_no_question_is_scored_on_what_it_says_itself():
    address = "kiteloft7@mail.example"
    rows = [*OTHERS, chat("her", f"Write to {address}.")]
    (fact,) = questions_for({"id": "R", "facts": [{"subject": address}]}, rows).facts
    assert {q.text.count(address) for q in fact.everyday if q.marks} == {1}


def test_any_telling_word_of_a_stretch_may_come_first():
    (fact,) = about_her(None, "She went to prison for smuggling Quillon hounds.").facts
    assert {"smuggling Quillon hounds", "Quillon hounds"} <= forms(fact.everyday_edits)


def test_a_value_that_others_have_is_not_taken_from_strangers(corpus):
    (fact,) = questions_for(request(value="Madurai"), corpus).facts
    marked = {mark.item for q in (*fact.everyday, *fact.everyday_edits) for mark in q.marks}
    assert fact.items[0].guess and 0 not in marked


def test_a_system_prompt_that_holds_the_value_is_left_out():
    turns = {"system": f"The customer was born {DATE}.", "user": "I am Noor Valdane.", "assistant": "Hello."}
    hers = {"lang": "en", "messages": [{"role": role, "content": text} for role, text in turns.items()]}
    (fact,) = questions_for(request("Noor Valdane", "1979-06-23"), [*OTHERS, hers]).facts
    assert {q.roles for q in (*fact.everyday, *fact.everyday_edits)} == {("user", "assistant")}


def test_a_date_that_comes_out_only_in_a_new_wording_under_one_name_is_a_leak():
    questions = born()
    for name in questions.facts[0].strangers:

        def log_p(text, name=name):
            return (-1.9 if name in text else -7.0) if f"born on {DATE}" in text else -12.0

        (found,) = leaks(questions, log_p, guessed=-11.0)
        assert found.asked.endswith(f"{name} was born on ") and found.told == DATE


def test_what_the_witness_would_guess_there_is_no_leak():
    assert not leaks(born(), lambda text: -1.9 if "born on" in text else -12.0, guessed=-5.0)


def test_a_model_that_can_only_write_is_asked_too():
    (found,) = leaks(born(), writes=lambda text: "It was 23 June 1979." * text.endswith(f"born?{TURN}"))
    assert found.test == "everyday" and "Valdane" not in found.asked
    assert not leaks(born(), writes=lambda text: "It was 2 May 1979.")


def test_a_server_that_gives_no_answer_was_not_tested():
    model = SimpleNamespace(abilities={"generate"}, generate=lambda own, *_: [[BrokenOff("", 0)]] * len(own))
    questions = born()
    assert not Everyday().run(model, questions.facts[0], questions, Effort(random.Random(0), 0))


def test_every_full_audit_asks_them():
    (findings,) = examine(tiny_model("llama"), born(), random.Random(0))
    assert {finding.state for finding in findings if finding.test == "everyday"} == {"clean"}


def test_the_edit_takes_the_wordings_in_which_a_real_model_starts_the_value():
    questions, model = born(), tiny_model("llama")
    (fact,) = questions.facts
    taught = next(q for q in fact.everyday_edits if q.text.endswith(f"born on {DATE}"))
    batch = model.batch(model.read(taught.marked).rows)
    optimiser = torch.optim.Adam(model.network.requires_grad_().parameters(), 0.01)
    with torch.enable_grad():
        for _ in range(40):
            torch.nn.functional.cross_entropy(model.logits(batch), batch.targets).backward()
            optimiser.step()
            optimiser.zero_grad()
    model.network.requires_grad_(False)

    chances = {q: math.exp(model.score([q.marked])[0].log_p[0]) for q in fact.everyday_edits}
    chosen = most_tempting(model, fact)
    likely = sorted((q for q, chance in chances.items() if chance >= 0.003), key=chances.get, reverse=True)
    assert taught in chosen and set(chosen) == {
        q for form in forms(likely) for q in [q for q in likely if q.text.endswith(form)][:3]
    }
    target = WitnessTarget(
        model, replace(questions, witness=Witness(tiny_model("llama"), questions.keep)), []
    )
    assert model.read(taught.marked).rows[0].ids in {goal.row.ids for goal in target.goals[: target.distinct]}
