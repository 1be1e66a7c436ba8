"""Mending the records that the steps for numbers have hurt.

A Fisher step carries only a few guards, and many numbers at once can hurt far more. Descent reaches them all.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from storeroom._progress import log
from storeroom.models.budget import Budget
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.removal.fisher.descent import RATE_TO_MEND, STEPS_A_ROUND, Descent
from storeroom.removal.guards import Guards
from storeroom.removal.method import Limits
from storeroom.removal.targets import Targets
from storeroom.removal.targets.witness import Goal
from storeroom.results import EditSummary
from storeroom.scoring.predictions import predict

# Hurt records fill half of a step's guards, so a round visits each three times.
_PLACES_FOR_EACH = 6
_MOST_STEPS = 160


def mend(
    model: LanguageModel,
    layers: Sequence[Layer],
    targets: Targets,
    guards: Guards,
    limits: Limits,
    edit: EditSummary,
) -> EditSummary:
    """The found records stay as the `edit` left them. If nothing is mended, the layers are put back."""
    with roughly():
        texts, numbers = (
            [Goal.all_of(now) for now in predict(model, rows)]
            for rows in ([goal.aim.row for goal in targets.text.goals], targets.number_rows)
        )
        sweep = guards.sweep(model)
    descent = Descent(model, layers, [*texts, *numbers], guards, limits.rng)
    most, steps, left = limits.max_steps or _MOST_STEPS, 0, math.inf
    while 0 < len(sweep.broken) < left and steps < most:
        left = len(sweep.broken)
        wanted = max(STEPS_A_ROUND, _PLACES_FOR_EACH * left // Budget.for_size(model.size).guards_a_step)
        # A number's place is the most easily disturbed, so the numbers come first.
        descent.run("Steps to mend", more := min(wanted, most - steps), RATE_TO_MEND, numbers, sweep.broken)
        with roughly():
            steps, sweep = steps + more, guards.sweep(model)
        log.info("Step %d: %d remaining records hurt, damage %.4f", steps, len(sweep.broken), sweep.damage)
    if len(sweep.broken) < edit.records_hurt and sweep.damage <= limits.max_damage:
        return replace(edit, steps=edit.steps + steps, records_hurt=len(sweep.broken), damage=sweep.damage)
    descent.undo()
    return edit
