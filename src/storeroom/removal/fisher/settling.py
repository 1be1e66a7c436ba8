"""Descent to the numbers' aims, where Fisher steps hurt other records.

A Fisher step carries only a few guards, and many numbers at once can hurt far more. Descent reaches them all.
"""

from collections.abc import Sequence
from dataclasses import replace

from storeroom._progress import log
from storeroom.models.budget import Budget
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.models.rows import Row
from storeroom.removal.fisher.descent import Descent
from storeroom.removal.guards import Guards
from storeroom.removal.method import Limits
from storeroom.removal.targets import Targets
from storeroom.removal.targets.goal import Goal
from storeroom.results import EditSummary, Stop
from storeroom.scoring.predictions import predict

_RATE = 0.02
_MOST_ROUNDS = 10


def settle_numbers(
    model: LanguageModel,
    layers: Sequence[Layer],
    targets: Targets,
    guards: Guards,
    limits: Limits,
    placed: EditSummary | None,
) -> EditSummary:
    """If Fisher steps have `placed` the numbers, this only mends what they hurt. If it does no good, the
    layers are put back."""
    prompts = [goal for target in targets.numbers for goal in target.goals]
    numbers = [part for prompt in prompts for part in prompt.parts()]
    with roughly():
        held = [Goal.all_of(now) for now in predict(model, _around_the_numbers(targets))]
        hurt = guards.sweep(model).broken if placed else []
    descent = Descent(model, layers, [*held, *numbers], guards, limits.rng)
    # The numbers fill half of each step, so a round visits each prompt about three times.
    a_round = max(Budget.for_size(model.size).fewest_steps // 2, 3 * len(numbers) // 4)
    most, steps = limits.max_steps or _MOST_ROUNDS * a_round, 0
    while True:
        with roughly():
            for target in targets.numbers:
                target.aim(model)
        descent.run("Steps for the numbers", more := min(a_round, most - steps), _RATE, numbers, hurt)
        with roughly():
            lost, sweep = [target.review(model) for target in targets.numbers], guards.sweep(model)
        steps, hurt = steps + more, sweep.broken
        log.info(
            "Step %d: %d of %d numbers lost, %d remaining records hurt, damage %.4f",
            *(steps, sum(lost), len(lost), len(hurt), sweep.damage),
        )
        is_safe = sweep.damage <= limits.max_damage
        if steps == most or (is_safe and not hurt and (placed or all(lost))):
            break
    if is_safe and (not placed or len(hurt) < placed.records_hurt):
        stop: Stop = "target_met" if all(lost) and not hurt else "step_limit"
        summary = EditSummary(stop, steps, len(prompts), len(hurt), sweep.damage)
        return replace(summary, steps=placed.steps + steps) if placed else summary
    descent.undo()
    return placed or EditSummary("damage_limit", 0, len(prompts), 0, 0.0)


def _around_the_numbers(targets: Targets) -> list[Row]:
    """The found records' predictions that no number has an aim for. They are to stay as they are."""
    taken = {row.ids[: at + 1] for row in targets.number_rows for at in row.positions}
    rows = (
        row.only([n for n, at in enumerate(row.positions) if row.ids[: at + 1] not in taken])
        for row in (goal.row for goal in targets.text.goals)
    )
    return [row for row in rows if row.positions]
