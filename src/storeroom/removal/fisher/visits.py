"""Whose turn it is among the goals. Most are met early, so the later steps go to those that are not."""

import random
from collections.abc import Iterator, Sequence

from torch import Tensor

from storeroom.removal.method import endless
from storeroom.removal.targets.witness import Goal

# A goal that was met keeps this share of its turns, as steps for the others can bring it back.
_TURNS_ONCE_MET = 0.3
_PRESSURE, _URGENT_PRESSURE = 3.0, 7.0


class Visited:
    """A goal, and how it stood at its last visit. It is pressed from the second on."""

    def __init__(self, goal: Goal) -> None:
        self._goal, self.row = goal, goal.row
        self.pressure, self.is_open = 0.0, True

    def loss(self, logits: Tensor) -> Tensor:
        loss, self.is_open = self._goal.visit(logits, self.pressure)
        self.pressure = max(self.pressure, _PRESSURE)
        return loss


class Visits:
    """Endless turns among `goals`, which may grow meanwhile."""

    def __init__(self, goals: Sequence[Goal], rng: random.Random) -> None:
        self._goals, self._rng = goals, rng
        self._visited: dict[int, Visited] = {}

    def to(self, goal: Goal) -> Visited:
        return self._visited.setdefault(id(goal), Visited(goal))

    def urgent(self, goal: Goal) -> Visited:
        visited = self.to(goal)
        visited.pressure = _URGENT_PRESSURE
        return visited

    def __iter__(self) -> Iterator[Visited]:
        for visited in map(self.to, endless(self._goals, self._rng)):
            if visited.is_open or self._rng.random() < _TURNS_ONCE_MET:
                yield visited
