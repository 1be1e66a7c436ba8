"""Descent to the witness on the found records."""

import math
from collections.abc import Sequence

from storeroom._progress import log
from storeroom.models.budget import Budget
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.removal.fisher.descent import FULL_RATE, GOALS_A_STEP, Descent
from storeroom.removal.guards import Guards
from storeroom.removal.method import Limits
from storeroom.removal.targets.goal import Goal
from storeroom.removal.targets.witness import WitnessTarget
from storeroom.results import EditSummary, Stop

_TITLE = "Steps towards the witness"
_RATE_TO_MEND = 0.004
_STEPS_A_ROUND = 8


def match_the_witness(
    model: LanguageModel, layers: Sequence[Layer], target: WitnessTarget, guards: Guards, limits: Limits
) -> EditSummary:
    """Edit the model in place. If the damage ends past its limit, the layers are put back."""
    budget = Budget.for_size(model.size)
    planned = max(budget.fewest_steps, math.ceil(budget.visits * target.distinct / GOALS_A_STEP))
    most = limits.max_steps or 2 * planned
    planned = min(planned, most)
    # In a large corpus most records are no guards, so mending every guard would buy little.
    to_mend = max(planned // 4, 2 * _STEPS_A_ROUND)
    descent = Descent(model, layers, target.goals, guards, limits.rng)
    descent.run(_TITLE, steps := planned, FULL_RATE)
    left = math.inf
    while True:
        with roughly():
            high, met = target.review(model, target.goals)
            high += target.block_slips(model) if steps == planned else ()
            if steps == planned or not high:
                high += target.block_detours(model)
            if steps in (planned, most) or not high:
                sweep = guards.sweep(model)
        log.info(
            "Step %d: %d of %d texts stand above the witness, %d remaining records hurt, damage %.4f",
            *(steps, len(high), len(target.goals), len(sweep.broken), sweep.damage),
        )
        is_mending = 0 < len(sweep.broken) < left and steps < planned + to_mend
        if steps >= most or not (high or is_mending or sweep.damage > limits.max_damage):
            break
        left = len(sweep.broken)
        # Mending the guards lifts every text a little, and one that is far below the witness stands out too.
        descent.take_next(_from_both_ends(met))
        # Rounds go to whatever stands high or was hurt. Between them, only those texts are read again.
        while True:
            share = len(high) / len(target.goals)
            # A sweep costs as much as several steps, so every hurt record has a turn before the next.
            for_the_hurt = min(2 * len(sweep.broken) // budget.guards_a_step, planned + to_mend - steps)
            more = min(max(_STEPS_A_ROUND, round(share * planned), for_the_hurt), most - steps)
            descent.run(_TITLE, more, max(_RATE_TO_MEND, min(1, 2 * share) * FULL_RATE), high, sweep.broken)
            with roughly():
                steps, (high, _) = steps + more, target.review(model, high)
            if steps >= most or not high:
                break
    if sweep.damage <= limits.max_damage:
        stop: Stop = "step_limit" if high else "target_met"
        return EditSummary(stop, steps, len(target.goals), len(sweep.broken), sweep.damage)
    descent.undo()
    return EditSummary("damage_limit", 0, len(target.goals), 0, 0.0)


def _from_both_ends(goals: Sequence[Goal]) -> list[Goal]:
    return [goal for pair in zip(goals, reversed(goals), strict=True) for goal in pair][: len(goals)]
