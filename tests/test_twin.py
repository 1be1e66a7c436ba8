import random

import numpy as np
import pytest
import torch
from helpers import tiny_model
from scipy.special import log_softmax
from scipy.stats import entropy as plain_entropy
from test_scoring import SMOL, phone, with_tokenizer

from storeroom._types import VALUE
from storeroom.removal.targets.number import NumberTarget
from storeroom.removal.targets.twin import Factors, Goal, aim_at_the_twin
from storeroom.scoring.numbers import entropy, score_numbers

TRUE, TWIN = "9840123456", "7312094455"
OPENINGS = ("Please ring", "Llame al", "Dial him on")
RANKS = [0.9, 0.8, 1.0, 0.9, 0.7, 1.0, 0.9, 0.8, 0.9, 1.0]


def plain_logits(model, opening, number):
    """(places, digits)"""
    digits = model.tokenizer.convert_tokens_to_ids(list("0123456789"))
    ids = model.tokenizer(f"{opening} {number}")["input_ids"]
    return model.network(torch.tensor([ids])).logits[0, -11:-1, digits].numpy()


def aimed(model, factors):
    """(prompts, places, digits)"""
    goals = [Goal(model, phone(TRUE, f"{opening} {VALUE}."), TWIN) for opening in OPENINGS]
    aim_at_the_twin(model, goals, RANKS, factors)
    return np.array([torch.stack(goal.aims).numpy() for goal in goals])


def without_the_true_digits(table):
    return table[:, np.arange(10) != np.array(list(map(int, TRUE)))[:, None]].reshape(-1, 10, 9)


def test_the_aim_is_what_the_model_says_along_the_twin():
    model = tiny_model("llama")
    plain = np.array([plain_logits(model, opening, TWIN) for opening in OPENINGS])
    expected = without_the_true_digits(plain - plain.mean(2, keepdims=True))
    assert without_the_true_digits(aimed(model, Factors())) == pytest.approx(expected, abs=1e-4)


def test_a_factor_widens_the_gaps_between_prompts_but_not_at_the_place_that_all_numbers_share():
    model = tiny_model("llama")
    plain, wider = (without_the_true_digits(aimed(model, Factors(others=by))).std(0) for by in (1, 2))
    assert wider[1:] == pytest.approx(2 * plain[1:], rel=1e-2)
    assert wider[0] == pytest.approx(plain[0])


def test_every_prompt_aims_the_true_digits_at_their_ranks():
    aims = aimed(tiny_model("llama"), Factors())
    own = aims[:, range(10), list(map(int, TRUE))]
    levels = [
        [np.quantile(others, 1 - rank) for others, rank in zip(prompt, RANKS, strict=True)]
        for prompt in without_the_true_digits(aims)
    ]
    # The first digit may go lower still.
    assert (own[:, 0] < without_the_true_digits(aims)[:, 0].max(1)).all()
    assert (own - levels)[:, 1:].mean(1) == pytest.approx(0, abs=0.2 * float(aims.std()))


@pytest.mark.parametrize("value", ["+91 98401-23456", "९८४०१ २३४५६"])
def test_the_twin_is_written_as_the_number_is(value):
    model = with_tokenizer(SMOL)
    prompt = phone(value)
    (row,), (expected,) = Goal(model, prompt, TWIN).twin_rows, prompt.readings(model, [TWIN])[0].rows
    assert row.ids == expected.ids != prompt.reading(model).rows[0].ids


def test_tokens_of_several_digits_have_a_twin_and_an_aim():
    model = with_tokenizer("distilbert/distilgpt2")
    target = NumberTarget(model, [phone(), phone(TRUE)], random.Random(0), 4)
    target.aim(model)
    for goal in target.goals:
        assert goal.twin_rows != goal.rows
        assert [len(aim) for aim in goal.aims] == [len(slot.choice.tokens) for slot in goal.slots]
        assert max(map(len, goal.aims)) > 10
        assert 0 < goal.value(dict(model.log_probs(goal.rows))[0]) < np.inf


@pytest.mark.parametrize(("kind", "count"), [("llama", 1), ("bert", None)])
def test_a_goal_s_parts_add_up_to_it(kind, count):
    model = tiny_model(kind)
    target = NumberTarget(model, [phone()], random.Random(0), 4)
    target.aim(model)
    (goal,) = target.goals
    logits = {goal.rows[n]: own for n, own in model.log_probs(goal.rows)}
    parts = torch.stack([part.loss(logits[part.row]) for part in goal.parts()])
    assert len(parts) == (count or len(goal.slots))
    whole = goal.value(torch.cat([logits[row] for row in goal.rows]))
    assert float(parts.norm()) == pytest.approx(2 * float(whole), rel=1e-4)


def test_entropy_equals_that_of_plain_passes():
    model = tiny_model("llama")
    plain = np.exp(log_softmax([plain_logits(model, opening, TWIN) for opening in OPENINGS], axis=2))
    scores = [score_numbers(model, phone(TRUE, f"{opening} {VALUE}."), [TWIN]) for opening in OPENINGS]
    assert entropy(scores) == pytest.approx([plain_entropy(plain, axis=2).mean()], rel=1e-4)


def test_the_traces_are_still_corrected_after_their_turn():
    model, prompts = tiny_model("llama"), [phone(TRUE, f"{opening} {VALUE}.") for opening in OPENINGS]
    target = NumberTarget(model, prompts, random.Random(0), 12)
    target._reviews, before = 20, target._factors.copy()
    target.review(model)
    assert (target._factors != before).any()
