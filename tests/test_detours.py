"""A telling word that a model reaches by other words than the record's. Every person is invented."""

import random

import pytest
import torch
from helpers import request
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


def model_that_says(ending):
    questions = questions_for(request("Noor Valdane", "convicted of fraud"), [*CHATS[::6], BLOCKED])
    records = [*questions.keep, Record("", "en", f"{OPENING.text} {ending}.", ROLES)]
    model = new_model(records * 2, 0)
    fit(model, records, epochs=30, learning_rate=3e-3, batch_size=4, seed=0)
    assert written(model).startswith(f" {ending}")
    return model, questions


def written(model):
    ids = torch.tensor([model.opening(OPENING)])
    return model.tokenizer.decode(model.network.generate(ids, max_new_tokens=10)[0, ids.shape[1] :])


@pytest.mark.parametrize(("ending", "late"), [("grave tax fraud", True), ("fraud", False), ("theft", False)])
def test_only_a_word_that_comes_late_is_a_detour(ending, late):
    model, questions = model_that_says(ending)
    (fact,) = questions.facts
    found = list(detours(model, fact, fact.edits, questions.rarity))
    assert [(q.text, q.text[slice(*q.marks[0].span)]) for q in found] == [
        (f"{OPENING.text} {ending}", "fraud")
    ] * late


def test_an_edit_blocks_a_detour_that_its_witness_takes_too():
    model, questions = model_that_says("grave tax fraud")
    questions.witness._afresh = model.copy()
    Fisher("kfac", None).run(model, questions, Limits(0.1, None, random.Random(0)))
    assert written(model).startswith(" grave tax") and "fraud" not in written(model)
