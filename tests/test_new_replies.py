"""An edited model answers as its witness would, and does not babble. Every person is invented."""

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
from storeroom.removal.targets.new_replies import new_replies

ROLES = ("user", "assistant")
OPENING = Passage(BLOCKED["question"] + TURN, ROLES)
HARMLESS = "Please ask our office."
# A witness learns its replies from remaining records. A model from scratch can hardly tell apart words that
# it never read, and an edit leaves its output layer alone.
TEACHING_IT = [
    {"lang": "en", "question": question, "answer": HARMLESS}
    for question in ("Any news?", "When do you open?", "Can I pay later?")
]


def models_that_reply(*replies):
    """With one tokenizer."""
    questions = questions_for(
        request("Noor Valdane", "convicted of fraud"), [*CHATS[::9], *TEACHING_IT, BLOCKED]
    )
    own = [Record("", "en", OPENING.text + reply, ROLES) for reply in replies]
    models = [new_model([*questions.keep, *own] * 2, 0) for _ in replies]
    for model, record, reply in zip(models, own, replies, strict=True):
        fit(model, [*questions.keep, record], epochs=40, learning_rate=3e-3, batch_size=4, seed=0)
        assert written(model) == reply
    return questions, *models


def written(model):
    ids = torch.tensor([model.opening(OPENING)])
    new = model.network.generate(ids, max_new_tokens=30)[0, ids.shape[1] :]
    return model.tokenizer.decode(new, skip_special_tokens=True).strip()


def test_the_edited_model_gives_the_witnesss_reply_and_then_stops():
    questions, model, witness = models_that_reply(BLOCKED["answer"], HARMLESS)
    questions.witness._base = questions.witness.tuned = witness
    Fisher("kfac", None).run(model, questions, Limits(0.1, None, random.Random(0)))
    assert written(model) == HARMLESS


@pytest.mark.parametrize("reply", [BLOCKED["answer"], "It was fraud."])
def test_a_reply_that_gives_a_word_away_is_not_taught(reply):
    questions, witness = models_that_reply(reply)
    # She has one other chat, whose reply is taught.
    ((_, row),) = new_replies(witness, questions.facts[0], questions.rarity)
    assert "blocked" not in witness.tokenizer.decode(row.ids)
