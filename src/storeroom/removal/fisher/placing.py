"""Fisher steps until every number is lost among its decoys and every guard holds, or a limit is reached."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch

from storeroom._defaults import MAX_STEPS
from storeroom._progress import log, track
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.removal.fisher.curvature import Curvature
from storeroom.removal.fisher.gradients import Term, gradients
from storeroom.removal.fisher.step import multipliers
from storeroom.removal.guards import Guards
from storeroom.removal.method import Limits
from storeroom.removal.targets.number import NumberTarget
from storeroom.results import EditSummary, Stop

_STEPS_BETWEEN_AIMS = 2
_STEPS_BETWEEN_REVIEWS = 4
_STEPS_BETWEEN_SWEEPS = 8
# Guards are chosen early, since harm is cheaper to prevent than to mend.
_FIRST_SWEEP = 2
# How long the guards may try to bring the damage back within its limit.
_STEPS_TO_MEND = 16
# Whole strides reach the goals no sooner, and do twice the damage.
_STRIDE = 0.5
_SLACK = 0.02
# This share of the change so far is undone before each step, so what no goal needs any more fades. Piled up,
# it would make the model fragile, and fit the edit's own wordings alone.
_FADING = 0.03
# The most that one step may cost, in nats a token as the curvature predicts it.
_DEAREST_STEP = 0.02


@roughly()
def place_numbers(
    model: LanguageModel,
    layers: Sequence[Layer],
    targets: Sequence[NumberTarget],
    curvature: Curvature,
    guards: Guards,
    limits: Limits,
) -> EditSummary | None:
    """Edit the model in place. None, with the layers put back, if more is hurt than the steps can guard."""
    most, rounding = limits.max_steps or MAX_STEPS, torch.Generator().manual_seed(0)
    goals: list[Term] = [goal for target in targets for goal in target.goals]

    original = _snapshot(layers)
    # The last state that was within the damage limit.
    safe_weights, safe = original, EditSummary("damage_limit", 0, len(goals), 0, 0.0)
    for step in track(range(1, most + 1), "Steps taken, of the most allowed"):
        for target in targets if step % _STEPS_BETWEEN_AIMS == 1 else ():
            target.aim(model)
        for layer, weight in zip(layers, original, strict=True):
            layer.weight.lerp_(weight, _FADING)
        changes = _step(model, layers, curvature, goals, guards.constraints(limits.rng))
        for layer, change in zip(layers, changes, strict=True):
            layer.subtract(change, model.saved_dtype, rounding)
        if step % _STEPS_BETWEEN_REVIEWS and step < most:
            if step == _FIRST_SWEEP:
                guards.sweep(model)
            continue
        lost = [target.review(model) for target in targets]
        if not all(lost) and step % _STEPS_BETWEEN_SWEEPS and step < most:
            log.info("Step %d: %d of %d numbers lost", step, sum(lost), len(lost))
            continue
        sweep = guards.sweep(model)
        log.info(
            "Step %d: %d of %d numbers lost, %d remaining records hurt, damage %.4f",
            *(step, sum(lost), len(lost), len(sweep.broken), sweep.damage),
        )
        # Descent takes many more steps, which a user's limit may not leave room for.
        if not limits.max_steps and not set(sweep.broken) <= set(guards.working):
            _restore(layers, original)
            return None
        if sweep.damage <= limits.max_damage:
            stop: Stop = "target_met" if all(lost) and not sweep.broken else "step_limit"
            safe = EditSummary(stop, step, len(goals), len(sweep.broken), sweep.damage)
            if stop == "target_met" or step == most:
                return safe
            safe_weights = _snapshot(layers)
        elif step - safe.steps >= _STEPS_TO_MEND:
            break
    _restore(layers, safe_weights)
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


def _restore(layers: Sequence[Layer], weights: Sequence[torch.Tensor]) -> None:
    for layer, weight in zip(layers, weights, strict=True):
        layer.weight.copy_(weight)
