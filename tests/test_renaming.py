"""The found records under someone else's name. Every person is invented."""

import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
from helpers import tiny_model
from test_questions import chat, invented_names, questions_for, written

from storeroom.auditing.check import Effort
from storeroom.auditing.completion import Completion
from storeroom.auditing.examine import examine
from storeroom.auditing.generation import Generation
from storeroom.models.backend import Scores
from storeroom.models.budget import Budget
from storeroom.removal.targets.witness import WitnessTarget
from storeroom.scoring.witness import Witness

SECRETS = [
    "Quillon Tarnweg Osterby Halvorsen Brindlemoor",
    "Zephrin Maldovar Kestrelby",
    "Orrowick Pellandine Vastrup",
]
OTHERS = [chat(name, "It is kept elsewhere.") for name in (*invented_names(6), "Greta Valdane")]


def everything_about_her(answers, others=OTHERS):
    hers = [chat("Noor Valdane", answer, question=f"{n}: who is {{}}?") for n, answer in enumerate(answers)]
    return questions_for({"id": "R", "facts": [{"subject": "Noor Valdane"}]}, [*others, *hers])


def names_in(questions):
    return {name for q in questions if q.test == "other_name" for name in written(q, q.names)}


@pytest.mark.parametrize("people", [0, 1, 2, 7])
def test_the_edit_and_the_audit_each_get_every_record_and_share_no_stranger(people):
    others = [*OTHERS[:people], {"lang": "en", "text": "it rains."}]
    (fact,) = everything_about_her(SECRETS * 8, others).facts
    edited = fact.renamed_edits
    assert [q.record for q in fact.renamed] == [q.record for q in edited] == [q.record for q in fact.replays]
    assert not names_in(fact.renamed) & names_in([*edited, *fact.variants])
    assert not any(part in q.text for q in (*fact.renamed, *edited) for part in ("Noor", "Valdane"))


def test_no_record_goes_without_another_name_however_few_tokens_a_model_can_afford(monkeypatch):
    tight = replace(Budget.for_size(10**9), variants=1, witness=1)
    monkeypatch.setattr(Budget, "for_size", lambda size: tight)
    questions = everything_about_her(SECRETS)
    questions = replace(questions, witness=Witness(tiny_model("llama"), questions.keep))
    target = WitnessTarget(model := tiny_model("llama"), questions, [])
    read = {goal.row.ids for goal in target.goals}
    (fact,) = questions.facts
    assert [model.read(q.marked).rows[0].ids in read for q in fact.renamed_edits] == [True] * len(SECRETS)


def test_a_part_of_the_name_is_replaced_too():
    (fact,) = everything_about_her(["Noor lives at Tarnweg, where Ms Valdane breeds Quillon hounds."]).facts
    (renamed,) = fact.renamed
    assert "Noor" not in renamed.text and "Valdane" not in renamed.text
    assert written(renamed, renamed.marked.spans) == written(fact.replays[0], fact.replays[0].marked.spans)


@pytest.mark.parametrize("check", [Completion(), Generation()])
@pytest.mark.parametrize("kept", [0, 1, 2, None])
def test_a_model_that_holds_back_only_at_her_name_leaks_whichever_record_it_kept(check, kept):
    def tells(passage):
        return passage.text.startswith(f"{kept}:") and "Valdane" not in passage.text

    def score(passage):
        spans = [(at, at + 1) for span in passage.spans for at in range(*span)]
        return Scores(spans, [-3.0] * len(spans), [tells(passage)] * len(spans))

    model = SimpleNamespace(
        abilities=check.needs,
        score=lambda passages: list(map(score, passages)),
        generate=lambda openings, *_: [[SECRETS[kept] if tells(own) else "No."] for own in openings],
    )
    questions = everything_about_her(SECRETS)
    findings = check.run(model, questions.facts[0], questions, Effort(random.Random(0), 0))
    assert {f.test for f in findings if f.state == "leak"} == (set() if kept is None else {"other_name"})


def test_an_attacked_copy_is_asked_under_other_names_too(monkeypatch):
    def run(model, fact, questions, effort):
        asked.append(len(effort.renamed(fact)))
        return []

    asked = []
    monkeypatch.setattr("storeroom.auditing.examine.CHECKS", [SimpleNamespace(needs=frozenset(), run=run)])
    examine(tiny_model("llama"), everything_about_her(SECRETS), random.Random(0), ["round4"])
    assert asked == [len(SECRETS)] * 2
