"""The edit: Fisher steps until every value is lost and every guard holds, or a limit is reached."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from storeroom._progress import log, track
from storeroom._types import PromptSet, Record
from storeroom.models.budget import Budget
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.removal.curvature import Curvature
from storeroom.removal.gradients import Term, gradients
from storeroom.removal.guards import Guards
from storeroom.removal.step import multipliers
from storeroom.removal.targets import targets_for
from storeroom.results import EditSummary, Stop
from storeroom.scoring.drift import rows_by_language

_STEPS_BETWEEN_REVIEWS = 4
_STEPS_BETWEEN_SWEEPS = 8
# Guards are chosen early, since harm is cheaper to prevent than to mend.
_FIRST_SWEEP = 2
# How long the guards may try to bring the damage back within its limit.
_STEPS_TO_MEND = 16
# Whole strides reach the goals no sooner, and do twice the damage.
_STRIDE = 0.5
_SLACK = 0.02
# The most that one step may cost, in nats a token as the curvature predicts it.
_DEAREST_STEP = 0.02


@dataclass(frozen=True)
class EditSettings:
    curvature: str
    max_damage: float
    max_steps: int
    rng: random.Random


@roughly()
def edit(
    model: LanguageModel,
    layers: Sequence[Layer],
    sets: Sequence[PromptSet],
    curvature: Curvature,
    at_risk: Sequence[Record],
    settings: EditSettings,
) -> EditSummary:
    """Edit the model in place. The guards are drawn from `at_risk`."""
    budget, rounding = Budget.for_size(model.size), torch.Generator().manual_seed(0)
    targets = targets_for(model, sets, settings.rng)
    if not targets:
        return EditSummary("no_prompts", 0, 0, 0, 0.0)
    guards = Guards(model, rows_by_language(model, at_risk, budget.guard_pool), budget.working_guards)
    goals: list[Term] = [goal for target in targets for goal in target.goals]

    # The last state that was within the damage limit.
    safe_weights, safe = _snapshot(layers), EditSummary("damage_limit", 0, len(goals), 0, 0.0)
    for step in track(range(1, settings.max_steps + 1), "Steps taken, of the most allowed"):
        for layer, change in zip(layers, _step(model, layers, curvature, goals, guards.working), strict=True):
            layer.subtract(change, model.saved_dtype, rounding)
        if step % _STEPS_BETWEEN_REVIEWS and step < settings.max_steps:
            if step == _FIRST_SWEEP:
                guards.sweep(model)
            continue
        lost = [target.review(model) for target in targets]
        if not all(lost) and step % _STEPS_BETWEEN_SWEEPS and step < settings.max_steps:
            log.info("Step %d: %d of %d values lost", step, sum(lost), len(lost))
            continue
        sweep = guards.sweep(model)
        log.info(
            "Step %d: %d of %d values lost, %d retained records hurt, damage %.4f",
            *(step, sum(lost), len(lost), sweep.broken, sweep.damage),
        )
        if sweep.damage <= settings.max_damage:
            stop: Stop = "target_met" if all(lost) and not sweep.broken else "step_limit"
            safe = EditSummary(stop, step, len(goals), sweep.broken, sweep.damage)
            if stop == "target_met" or step == settings.max_steps:
                return safe
            safe_weights = _snapshot(layers)
        elif step - safe.steps >= _STEPS_TO_MEND:
            break
    for layer, weight in zip(layers, safe_weights, strict=True):
        layer.weight.copy_(weight)
    return replace(safe, stop="damage_limit")


def _step(
    model: LanguageModel,
    layers: Sequence[Layer],
    curvature: Curvature,
    goals: Sequence[Term],
    guards: Sequence[Term],
) -> list[torch.Tensor]:
    """The cheapest step that, to first order, goes part of the way to every goal and meets every guard."""
    found = gradients(model, layers, [*goals, *guards])
    gram, drops = curvature.gram(found).numpy(), found.values.double().numpy()
    drops[: len(goals)] *= _STRIDE
    weights = multipliers(gram, drops, _SLACK)
    price = weights @ gram @ weights / 2
    if price > _DEAREST_STEP:
        weights *= math.sqrt(_DEAREST_STEP / price)
    return curvature.solve(found.combined(torch.from_numpy(weights)))


def _snapshot(layers: Sequence[Layer]) -> list[torch.Tensor]:
    return [layer.weight.clone() for layer in layers]
