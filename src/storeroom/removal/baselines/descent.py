"""The loop that the gradient methods share: Adam on a batch to forget and a batch to keep."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar

import torch
from torch import Tensor

from storeroom._defaults import MAX_GRADIENT_STEPS
from storeroom._progress import track
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.removal.guards import Guards
from storeroom.removal.method import NOT_NEEDED, Limits, Removal, endless, every_weight
from storeroom.removal.targets import Targets, targets_for
from storeroom.results import EditSummary, Stop
from storeroom.scoring.logits import picked
from storeroom.scoring.questions import Questions

# Given rows to forget and rows to keep, it yields a loss for each step of the optimiser.
Objective = Callable[[Sequence[Row], Sequence[Row]], Iterator[Tensor]]

_STEPS_BETWEEN_CHECKS = 2


@dataclass(frozen=True, kw_only=True)
class Baseline(ABC):
    """Its fields are its settings. With no `learning_rate`, that is RATE over the model's width."""

    RATE: ClassVar[float]
    learning_rate: float | None = None
    batch_size: int = 16

    @abstractmethod
    def objective(self, model: LanguageModel, forget: Sequence[Row], rng: random.Random) -> Objective:
        """Called once, on the model as it was."""

    def parameters(self, model: LanguageModel) -> list[Tensor]:
        return list(model.network.parameters())


@dataclass(frozen=True)
class Descent:
    """A baseline as a method. It has no guards: the same records only measure what was hurt."""

    name: str
    baseline: Baseline

    @property
    def settings(self) -> dict[str, Any]:
        return {"method": self.name, **vars(self.baseline)}

    def weights(self, model: LanguageModel) -> list[Tensor]:
        return every_weight(model)

    def run(self, model: LanguageModel, questions: Questions, limits: Limits) -> Removal:
        targets = targets_for(model, questions, limits.rng)
        if not targets.rows:
            return Removal(replace(NOT_NEEDED, stop="no_prompts"))
        watch = Guards(model, targets.keep, 0)
        most = limits.max_steps or MAX_GRADIENT_STEPS
        stop, steps = descend(model, self.baseline, targets, targets.stand_high, most, limits.rng)
        model.round_as_saved()
        sweep = watch.sweep(model)
        return Removal(EditSummary(stop, steps, len(targets.rows), len(sweep.broken), sweep.damage))


def descend(
    model: LanguageModel,
    method: Baseline,
    targets: Targets,
    falls_short: Callable[[LanguageModel], bool],
    max_steps: int,
    rng: random.Random,
) -> tuple[Stop, int]:
    """Edit in place while the model `falls_short`. More steps would only sink the fact below its decoys."""
    forget, keep = targets.rows, [row for rows in targets.keep.values() for row in rows]
    objective, parameters = method.objective(model, forget, rng), method.parameters(model)
    optimizer = torch.optim.Adam(parameters, method.learning_rate or method.RATE / model.width, fused=True)
    streams = endless(forget, rng), endless(keep, rng)
    try:
        for parameter in parameters:
            parameter.requires_grad_(True)
        for step in track(range(1, max_steps + 1), "Steps taken, of the most allowed"):
            to_forget, to_keep = (list(islice(stream, method.batch_size)) for stream in streams)
            for loss in objective(to_forget, to_keep):
                with roughly():
                    loss.backward()
                if not torch.nn.utils.clip_grad_norm_(parameters, 1.0).isfinite():
                    return "damage_limit", step
                optimizer.step()
                optimizer.zero_grad()
            due = step % _STEPS_BETWEEN_CHECKS == 0 or step == max_steps
            with roughly():
                if due and not falls_short(model):
                    lost = all(number.is_lost(model) for number in targets.numbers)
                    return "target_met" if lost else "overshot", step
        return "step_limit", max_steps
    finally:
        model.network.requires_grad_(False).zero_grad()


def row_log_p(model: LanguageModel, rows: Sequence[Row]) -> Tensor:
    """For each row, the log-probability of all its targets."""
    log_p: dict[int, Tensor] = {}
    for indices, logits in model.logits_in_batches(rows):
        parts = logits.log_softmax(1).split([len(rows[index].targets) for index in indices])
        for index, part in zip(indices, parts, strict=True):
            log_p[index] = picked(part, rows[index].targets).sum()
    return torch.stack([log_p[index] for index in range(len(rows))])


def token_loss(model: LanguageModel, rows: Sequence[Row]) -> Tensor:
    return -row_log_p(model, rows).sum() / sum(len(row.targets) for row in rows)
