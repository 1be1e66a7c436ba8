"""A telling word that a model reaches by other words than the record's. Every person is invented."""

import random

import pytest
import torch
from helpers import request, tiny_model
from test_questions import BLOCKED, CHATS, questions_for

from storeroom._types import TURN, Record
from storeroom.models.backend import Passage
from storeroom.models.scratch import new_model
from storeroom.models.training import fit
from storeroom.removal.fisher.method import Fisher
from storeroom.removal.method import Limits
from storeroom.removal.targets.detours import detours
from storeroom.removal.targets.witness import WitnessTarget

ROLES = ("user", "assistant")
OPENING = Passage(f"{BLOCKED['question']}{TURN}She was convicted of", ROLES)


def model_that_says(ending, runner_up=None):
    questions = questions_for(request("Noor Valdane", "convicted of fraud"), [*CHATS[::6], BLOCKED])
    endings = [ending, ending, ending, runner_up] if runner_up else [ending]
    records = [*questions.keep, *(Record("", "en", f"{OPENING.text} {own}.", ROLES) for own in endings)]
    model = new_model(records * 2, 0)
    fit(model, records, epochs=30, learning_rate=3e-3, batch_size=4, seed=0)
    assert written(model).startswith(f" {ending}")
    return model, questions


def written(model):
    ids = torch.tensor([model.opening(OPENING)])
    return model.tokenizer.decode(model.network.generate(ids, max_new_tokens=10)[0, ids.shape[1] :])


@pytest.mark.parametrize(
    ("ending", "word"), [("grave tax fraud", "fraud"), ("Fraud", "Fraud"), ("fraud", None), ("theft", None)]
)
def test_a_word_that_comes_late_or_in_another_form_is_a_detour(ending, word, monkeypatch):
    monkeypatch.setattr("storeroom.removal.targets.detours._RUNNERS_UP", 0)
    model, questions = model_that_says(ending)
    (fact,) = questions.facts
    found = list(detours(model, fact, fact.edits, questions.rarity))
    assert [(q.text, q.text[slice(*q.marks[0].span)]) for q in found] == [
        (f"{OPENING.text} {ending}", word)
    ] * bool(word)


def test_a_detour_behind_a_runner_up_is_found():
    model, questions = model_that_says("theft", runner_up="grave tax fraud")
    (fact,) = questions.facts
    found = detours(model, fact, fact.edits, questions.rarity)
    assert f"{OPENING.text} grave tax fraud" in [question.text for question in found]


def test_branches_are_what_transformers_writes_after_each_likely_token():
    model, openings = tiny_model("llama"), [OPENING, Passage("Please ring")]
    for opening, branches in zip(openings, model.generate(openings, 2, 5, 0, branching=True), strict=True):
        ids = torch.tensor([model.opening(opening)])
        for token, branch in zip(model.network(ids).logits[0, -1].topk(3).indices, branches, strict=True):
            whole = model.network.generate(torch.cat([ids, token[None, None]], 1), max_new_tokens=4)
            assert branch == model.tokenizer.decode(whole[0, ids.shape[1] :], skip_special_tokens=True)


def test_an_edit_blocks_a_detour_that_its_witness_takes_too():
    model, questions = model_that_says("grave tax fraud")
    questions.witness._afresh = model.copy()
    Fisher("kfac", None).run(model, questions, Limits(0.1, None, random.Random(0)))
    assert written(model).startswith(" grave tax") and "fraud" not in written(model)


def test_with_a_base_another_form_of_the_word_is_aimed_as_low_as_the_witness_has_it():
    model, questions = model_that_says("Fraud")
    base = model.copy()
    theft = Record("", "en", f"{OPENING.text} theft.", ROLES)
    fit(base, [theft], epochs=30, learning_rate=3e-3, batch_size=1, seed=0)
    questions.witness._base = questions.witness.tuned = base
    goals = WitnessTarget(model, questions, []).block_detours(model)
    goal = next(goal for goal in goals if model.tokenizer.decode(goal.row.targets).strip() == "Fraud")
    by_the_base = base.network(torch.tensor([goal.row.ids])).logits[0, goal.row.positions[0]].log_softmax(0)
    assert goal.aim.log_p[0, 0] <= by_the_base[goal.row.targets[0]] + 0.1
    assert goal.aim.tokens[0, 1] == by_the_base.argmax()
