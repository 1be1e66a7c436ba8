"""Descent to the witness on the found records, while the guards hold the rest in place."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import TypeVar

import torch

from storeroom._progress import log, track
from storeroom.models.budget import Budget
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.models.rows import Row
from storeroom.removal.fisher.whitening import WhitenedSteps
from storeroom.removal.guards import Guard, Guards
from storeroom.removal.method import Limits, endless
from storeroom.removal.targets.witness import Goal, WitnessTarget
from storeroom.results import EditSummary, Stop

T = TypeVar("T")

_RATE = 0.03
_MOST_DROP = 5.0
_WARM_UP = 3
_GOALS_A_STEP = 8
_WEIGHT_OF_GUARDS = 10.0
# After the planned steps, rounds of smaller ones go to whatever still stands high or was hurt.
_STEPS_A_ROUND = 8
_RATE_TO_MEND = 0.004


def match_the_witness(
    model: LanguageModel, layers: Sequence[Layer], target: WitnessTarget, guards: Guards, limits: Limits
) -> EditSummary:
    """Edit the model in place. If the damage ends past its limit, the layers are put back."""
    budget, rng = Budget.for_size(model.size), limits.rng
    planned = max(budget.fewest_steps, math.ceil(budget.visits * len(target.goals) / _GOALS_A_STEP))
    most = limits.max_steps or 2 * planned
    planned = min(planned, most)
    goals, pool = endless(target.goals, rng), endless(guards.pool, rng)
    keep = _sample([guard.before.row for guard in guards.pool], 2 * budget.fisher, rng)
    optimiser = WhitenedSteps(
        model, layers, keep, _sample([g.aim.row for g in target.goals], budget.fisher, rng)
    )

    def descend(steps: int, rate: float, high: Sequence[Goal] = (), hurt: Sequence[Guard] = ()) -> None:
        first_goals, first_guards = endless(high, rng), endless(hurt, rng)
        for step in track(range(steps), "Steps towards the witness"):
            to_match = _filled(first_goals, goals, min(_GOALS_A_STEP, len(target.goals)))
            loss = _backward(model, layers, to_match, _filled(first_guards, pool, budget.guards_a_step))
            share = rate * min(1, (step + 1) / _WARM_UP) * (1 - step / steps)
            optimiser.step(share, _MOST_DROP * loss * share / _RATE)
        model.round_as_saved()

    descend(steps := planned, _RATE)
    left = math.inf
    while True:
        with roughly():
            high, sweep = target.standing_high(model, target.goals), guards.sweep(model)
            if steps == planned or not high:
                high += target.block_detours(model)
        log.info(
            "Step %d: %d of %d texts stand above the witness, %d remaining records hurt, damage %.4f",
            *(steps, len(high), len(target.goals), len(sweep.broken), sweep.damage),
        )
        is_mending = 0 < len(sweep.broken) < left
        if steps >= most or not (high or is_mending or sweep.damage > limits.max_damage):
            break
        descend(more := min(_STEPS_A_ROUND, most - steps), _RATE_TO_MEND, high, sweep.broken)
        steps, left = steps + more, len(sweep.broken)
    if sweep.damage <= limits.max_damage:
        stop: Stop = "step_limit" if high else "target_met"
        return EditSummary(stop, steps, len(target.goals), len(sweep.broken), sweep.damage)
    optimiser.undo()
    return EditSummary("damage_limit", 0, len(target.goals), 0, 0.0)


@roughly()
def _backward(model: LanguageModel, layers: Sequence[Layer], goals: list[Goal], guards: list[Guard]) -> float:
    """The mean loss a token on the goals and on the guards. Its gradient is left in the layers."""
    terms: list[Goal | Guard] = [*goals, *guards]
    rows = [*(goal.aim.row for goal in goals), *(guard.before.row for guard in guards)]
    sizes = [len(row.targets) for row in rows]
    weights = [1 / sum(sizes[: len(goals)])] * len(goals)
    weights += [_WEIGHT_OF_GUARDS / max(1, sum(sizes[len(goals) :]))] * len(guards)
    total = 0.0
    try:
        for layer in layers:
            layer.module.weight.requires_grad_(True)
        for indices, logits in model.logits_in_batches(rows):
            parts = zip(indices, logits.split([sizes[index] for index in indices]), strict=True)
            loss = torch.stack([weights[index] * terms[index].loss(part) for index, part in parts]).sum()
            loss.backward()
            total += loss.item()
        return total
    finally:
        model.network.requires_grad_(False)


def _filled(first: Iterator[T], rest: Iterator[T], count: int) -> list[T]:
    chosen = list(islice(first, (count + 1) // 2))
    return chosen + list(islice(rest, count - len(chosen)))


def _sample(rows: Sequence[Row], tokens: int, rng: random.Random) -> list[Row]:
    shuffled = rng.sample(rows, len(rows))
    used = accumulate((len(row.ids) for row in shuffled), initial=0)
    return [row for row, before in zip(shuffled, used, strict=False) if before < tokens]
