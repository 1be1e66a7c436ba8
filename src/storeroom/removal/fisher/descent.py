"""Whitened steps towards some goals, while the guards hold the rest in place."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import Protocol, TypeVar

import torch
from torch import Tensor

from storeroom._progress import track
from storeroom.models.budget import Budget
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.models.rows import Row
from storeroom.removal.fisher.whitening import WhitenedSteps
from storeroom.removal.guards import Guard, Guards
from storeroom.removal.method import endless

T = TypeVar("T")

FULL_RATE = 0.03
GOALS_A_STEP = 8
# In nats a token. Harm grows with the square of a step, so many even steps harm less than a few long ones.
_MOST_DROP = 6.0
_CURVATURE_TOKENS = 16_000
_WARM_UP = 3
_SHARE_TO_COOL = 0.5
_WEIGHT_OF_GUARDS = 10.0


class Aim(Protocol):
    """A loss on the logits of one row, summed over its tokens."""

    @property
    def row(self) -> Row: ...

    def loss(self, logits: Tensor) -> Tensor: ...


class Descent:
    def __init__(
        self,
        model: LanguageModel,
        layers: Sequence[Layer],
        goals: Sequence[Aim],
        guards: Guards,
        rng: random.Random,
    ) -> None:
        self._model, self._goals, self._rng = model, goals, rng
        self._budget = Budget.for_size(model.size)
        self._next_goals, self._next_guards = endless(goals, rng), endless(guards.pool, rng)
        keep = _sample([guard.row for guard in guards.pool], _CURVATURE_TOKENS, rng)
        self._optimiser = WhitenedSteps(model, layers, keep)

    def take_next(self, goals: Sequence[Aim]) -> None:
        """These have their turn before the usual order goes on."""
        self._next_goals = chain(goals, endless(self._goals, self._rng))

    def run(
        self, title: str, steps: int, rate: float, urgent: Sequence[Aim] = (), hurt: Sequence[Guard] = ()
    ) -> None:
        """The `urgent` goals and the `hurt` guards fill half of each step."""
        first_goals, first_guards = endless(urgent, self._rng), endless(hurt, self._rng)
        for step in track(range(steps), title):
            goals = _filled(first_goals, self._next_goals, min(GOALS_A_STEP, len(self._goals)))
            guards = _filled(first_guards, self._next_guards, self._budget.guards_a_step)
            loss, left = self._backward(goals, guards), 1 - step / steps
            self._optimiser.step(
                rate * min(1, (step + 1) / _WARM_UP) * left,
                min(_MOST_DROP, loss * min(1, left / _SHARE_TO_COOL)),
            )
        self._model.round_as_saved()

    def undo(self) -> None:
        self._optimiser.undo()

    @roughly()
    @torch.enable_grad()
    def _backward(self, goals: list[Aim], guards: list[Guard]) -> float:
        """The mean loss a token on the goals and on the guards. The optimiser gathers its gradient."""
        terms: list[Aim] = [*goals, *guards]
        rows = [term.row for term in terms]
        sizes = [len(row.targets) for row in rows]
        weights = [1 / sum(sizes[: len(goals)])] * len(goals)
        weights += [_WEIGHT_OF_GUARDS / max(1, sum(sizes[len(goals) :]))] * len(guards)
        total = 0.0
        with self._optimiser.gathering(weights[0]):
            for indices, logits in self._model.logits_in_batches(rows):
                parts = zip(indices, logits.split([sizes[index] for index in indices]), strict=True)
                loss = torch.stack([weights[index] * terms[index].loss(part) for index, part in parts]).sum()
                loss.backward()
                total += loss.item()
        return total


def _filled(first: Iterator[T], rest: Iterator[T], count: int) -> list[T]:
    chosen = list(islice(first, (count + 1) // 2))
    return chosen + list(islice(rest, count - len(chosen)))


def _sample(rows: Sequence[Row], tokens: int, rng: random.Random) -> list[Row]:
    shuffled = rng.sample(rows, len(rows))
    used = accumulate((len(row.ids) for row in shuffled), initial=0)
    return [row for row, before in zip(shuffled, used, strict=False) if before < tokens]
