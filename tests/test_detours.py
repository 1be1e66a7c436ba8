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


@pytest.mark.parametrize(("ending", "late"), [("grave tax fraud", True), ("fraud", False), ("theft", False)])
def test_only_a_word_that_comes_late_is_a_detour(ending, late, monkeypatch):
    monkeypatch.setattr("storeroom.removal.targets.detours._RUNNERS_UP", 0)
    model, questions = model_that_says(ending)
    (fact,) = questions.facts
    found = list(detours(model, fact, fact.edits, questions.rarity))
    assert [(q.text, q.text[slice(*q.marks[0].span)]) for q in found] == [
        (f"{OPENING.text} {ending}", "fraud")
    ] * late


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
