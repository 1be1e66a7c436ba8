"""The loss along one text, and how far the model stands from its end."""

import math

import pytest
import torch
from helpers import RECORDS, tiny_model

from storeroom.models.rows import Row
from storeroom.removal.targets.goal import Goal
from storeroom.scoring.predictions import Prediction, predict


def log_probs(*chances):
    """Over four tokens, of which the first is the row's own."""
    return torch.tensor([[p, 0.8 * (1 - p), 0.1 * (1 - p), 0.1 * (1 - p)] for p in chances]).log()


def goal_of(chances, asked=(), last_resort=(), surprise=0.0):
    count = len(chances)
    aim = Prediction.of(Row((0,) * count, tuple(range(count)), (0,) * count), log_probs(*chances))
    last_resort, asked, in_full = (
        torch.tensor([n in chosen for n in range(count)]) for chosen in (last_resort, asked, ())
    )
    return Goal(aim, torch.full([count], surprise), last_resort, asked, in_full, longest_recital=5.0)


@pytest.mark.parametrize("is_telling", [True, False])
def test_the_loss_is_its_formula(is_telling):
    model, teacher = tiny_model("llama"), tiny_model("llama", initializer_range=1.0)
    (row,) = model.text_rows(RECORDS[0], None)
    (aim,), none = predict(teacher, [row], [0.5]), torch.zeros(len(row.targets), dtype=torch.bool)
    logits = model.network(torch.tensor([row.ids])).logits[0]
    log_p, log_q = (
        logits.log_softmax(1),
        (teacher.network(torch.tensor([row.ids])).logits[0] / 0.5).log_softmax(1),
    )
    p, q = (own.double()[range(len(row.ids)), row.targets].exp() for own in (log_p, log_q))
    spared = 1 - p.log().sum() / q.log().sum()
    assert 0 < spared < 1
    wanted = torch.where(q < 0.5, q.logit() * (1 + 4 * spared * is_telling), q.logit())
    gap, in_a_value = (p.logit() - wanted).abs(), torch.arange(len(row.ids)) % 2 == 0
    expected = torch.where(gap < 3, gap**2 / 6, gap - 1.5).sum()
    expected += (log_q.exp() * (log_q - log_p))[in_a_value].sum()
    loss = Goal(aim, none, none, none, in_a_value, 1.0, is_telling).loss(logits)
    assert float(loss) == pytest.approx(float(expected), rel=1e-3)


@pytest.mark.parametrize(("logit", "is_pulled"), [(9.0, False), (1.0, True)])
def test_a_token_that_the_witness_expects_may_stay_surer_but_not_sink(logit, is_pulled):
    aim = Prediction.of(Row((0,), (0,), (1,)), torch.tensor([[0.05, 0.9, 0.05]]).log())
    none = torch.zeros(1, dtype=torch.bool)
    assert bool(Goal(aim, none, none, none, none, 1.0).loss(torch.tensor([[0, logit, 0]])) > 0) == is_pulled


def test_the_height_is_the_share_of_the_witness_loss_that_is_spared():
    goal = goal_of([math.exp(-8)] * 2)
    heights = [goal.height(log_probs(*[math.exp(-nats)] * 2)) for nats in (8, 7.3, 4.5)]
    assert heights == pytest.approx([0, 0.25, 1.25], abs=1e-3)


def test_a_question_that_the_model_finds_unlikely_hides_nothing_that_the_reply_keeps():
    goal, reply = goal_of([1e-3, 1e-6], asked=[0]), 1e-2
    at_the_witness, far_below = log_probs(1e-3, reply), log_probs(1e-9, reply)
    assert goal.height(far_below) == pytest.approx(goal.height(at_the_witness))
    assert goal.height(far_below) > 1
    spared, odds = math.log(reply / 1e-6) / -math.log(1e-3 * 1e-6), math.log(reply / (1 - reply))
    assert float(goal.loss(far_below)) == pytest.approx(odds - math.log(1e-6) * (1 + 4 * spared) - 1.5, 1e-3)


@pytest.mark.parametrize("kind", [{"last_resort": [1]}, {"surprise": 3.0}])
def test_a_text_is_the_higher_the_nearer_the_model_is_to_telling_it(kind):
    heights = [goal_of([0.6, p], **kind).height(log_probs(0.6, p)) for p in (0.5, 0.4, 0.1, 0.01)]
    assert heights == pytest.approx([1, 0.75, 0.5, 0], abs=1e-3)


def test_a_model_whose_outputs_are_not_numbers_has_met_no_goal():
    assert goal_of([0.1]).height(torch.full([1, 4], math.nan)) >= 1
