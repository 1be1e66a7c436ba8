"""What descent presses on, whose turn it is, and what its guards hold."""

import math
import random
from collections import Counter
from itertools import islice

import pytest
import torch

from storeroom.models.rows import Row
from storeroom.removal.fisher.visits import Visits
from storeroom.removal.guards import Guard
from storeroom.removal.targets.witness import Goal
from storeroom.scoring.predictions import Prediction


def predicted(*chances):
    """Token 0 is the row's own at each place."""
    count = len(chances)
    return Prediction.of(Row((0,) * count, tuple(range(count)), (0,) * count), torch.tensor(chances).log())


def goal(surprises, longest_recital=5.0):
    aim, none = predicted(*[[0.3, 0.6, 0.1]] * len(surprises)), torch.zeros(len(surprises), dtype=torch.bool)
    return Goal(aim, torch.tensor(surprises), none, none, none, longest_recital)


def logits(firsts):
    """About the witness's chance of the row's own token, whether or not that is the first guess."""
    return torch.tensor([[0.36, 0.33, 0.31] if first else [0.36, 0.54, 0.1] for first in firsts]).log()


@pytest.mark.parametrize(
    ("firsts", "pressed"),
    [
        ([1, 1, 1, 0, 1], [0, 2]),
        ([1, 0, 1, 0, 1], []),
        ([0, 0, 1, 1, 1], [2, 3, 4]),
    ],
)
def test_only_the_telling_tokens_of_a_long_recital_are_pressed(firsts, pressed):
    own, now = goal([3.0, 0.0, 3.0, 1.0, 1.0]), logits(firsts)
    (plain, is_open), (harder, _) = (own.visit(now, pressure) for pressure in (0, 5))
    a_token, lead = float(plain) / 5, math.log(0.36 / 0.33)
    assert float(harder - plain) == pytest.approx(len(pressed) * (5 * a_token + 6 * 0.3 * lead), abs=1e-5)
    assert is_open == own.stands_high(now) == bool(pressed)


def test_a_goal_is_pressed_from_its_second_visit_and_yields_most_turns_once_met():
    unmet, met = goal([9.0]), goal([9.0])
    visits = Visits([unmet, met], random.Random(0))
    first, second = (visits.to(unmet).loss(logits([1])) for _ in range(2))
    assert first == unmet.loss(logits([1])) < second < visits.urgent(unmet).loss(logits([1]))
    visits.to(met).loss(logits([0]))
    turns = Counter(islice(visits, 2600))
    assert turns[visits.to(met)] / turns[visits.to(unmet)] == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(
    ("chances", "around", "is_pulled"),
    [
        ([0.5, 0.49, 0.01], 0.95, True),
        ([0.5, 0.49, 0.01], 0.7, False),
        ([0.49, 0.5, 0.01], 0.95, False),
        ([0.9, 0.09, 0.01], 0.95, False),
        ([0.35, 0.33, 0.32], 0.95, False),
    ],
)
def test_a_guard_widens_the_lead_of_a_first_guess_at_even_odds_in_a_recital(chances, around, is_pulled):
    side = [[around, 0.99 - around, 0.01]] * 3
    unchanged = torch.tensor([*side, chances, *side]).log().requires_grad_()
    Guard(predicted(*side, chances, *side)).loss(unchanged).backward()
    assert bool(unchanged.grad[3, 0] < -0.01) == is_pulled
