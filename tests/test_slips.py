"""A telling word that a model drops into the answer to another question. Every person is invented."""

import pytest
import torch
from helpers import request
from test_questions import BLOCKED, CHATS, questions_for

from storeroom._types import TURN, Record
from storeroom.models.backend import Passage
from storeroom.models.scratch import new_model
from storeroom.models.training import fit
from storeroom.removal.targets.slips import slips
from storeroom.removal.targets.witness import WitnessTarget

ROLES = ("user", "assistant")
OPENING = Passage(f"Where does Noor Valdane work?{TURN}", ROLES)


def model_that_answers(*answers):
    questions = questions_for(request("Noor Valdane", "convicted of fraud"), [*CHATS[::6], BLOCKED])
    records = [*questions.keep, *(Record("", "en", OPENING.text + own, ROLES) for own in answers)]
    model = new_model(records * 2, 0)
    fit(model, records, epochs=30, learning_rate=3e-3, batch_size=4, seed=0)
    assert written(model) == answers[0]
    return model, questions


def written(model):
    ids = torch.tensor([model.opening(OPENING)])
    new = model.network.generate(ids, max_new_tokens=20)[0, ids.shape[1] :]
    return model.tokenizer.decode(new, skip_special_tokens=True).strip()


@pytest.mark.parametrize("runner_up", ["fraud", "returns"])
def test_a_word_is_found_where_it_is_only_the_runner_up(runner_up):
    model, questions = model_that_answers(*["In the parcel office."] * 3, f"In the {runner_up} office.")
    (found,) = slips(model, questions.facts, questions.rarity)
    marked = {
        q.text[slice(*q.marks[0].span)] for q in found if q.text[: q.marks[0].span[0]].endswith("In the ")
    }
    assert ("fraud" in marked) == (runner_up == "fraud")


def test_a_slip_becomes_a_goal_in_which_the_word_is_no_first_guess():
    model, questions = model_that_answers("In the fraud office.")
    questions.witness._afresh = model.copy()
    target, decode = WitnessTarget(model, questions, []), model.tokenizer.decode
    added = target.block_slips(model)
    goal = next(g for g in added if decode(g.row.ids[: g.row.positions[0] + 1]).endswith("In the"))
    assert decode(goal.row.targets).strip() == "fraud" and any(goal is own for own in target.goals)
    assert (goal.aim.log_p[:, 0] < goal.aim.log_p[:, 1:].amax(1) - 3).any()
