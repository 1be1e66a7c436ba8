"""Whose turn it is among the goals. Most are met early, so the later steps go to those that are not."""

import random
from collections.abc import Iterator, Sequence

from torch import Tensor

from storeroom.removal.method import endless
from storeroom.removal.targets.witness import Goal

# A goal that was met keeps this share of its turns, as steps for the others can bring it back.
_TURNS_ONCE_MET = 0.3


class Visited:
    """A goal, and how it stood at its last visit. It is pressed from the second on."""

    def __init__(self, goal: Goal) -> None:
        self._goal, self.row = goal, goal.row
        self._is_new, self.is_open = True, True

    def loss(self, logits: Tensor) -> Tensor:
        loss, self.is_open = self._goal.visit(logits, pressing=not self._is_new)
        self._is_new = False
        return loss


class Visits:
    """Endless turns among `goals`, which may grow meanwhile."""

    def __init__(self, goals: Sequence[Goal], rng: random.Random) -> None:
        self._goals, self._rng = goals, rng
        self._visited: dict[int, Visited] = {}

    def to(self, goal: Goal) -> Visited:
        return self._visited.setdefault(id(goal), Visited(goal))

    def __iter__(self) -> Iterator[Visited]:
        for visited in map(self.to, endless(self._goals, self._rng)):
            if visited.is_open or self._rng.random() < _TURNS_ONCE_MET:
                yield visited
