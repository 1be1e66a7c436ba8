"""Guards: the remaining records that the edit hurts most become constraints.

The Fisher matrix vanishes on whatever the model is sure of, so it does not protect other people's facts.
"""

import random
from dataclasses import dataclass

import torch
from torch import Tensor

from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.scoring.drift import Drift, odds_of
from storeroom.scoring.logits import log_odds
from storeroom.scoring.predictions import Prediction

_SHARPNESS = 4.0
_LEEWAY = 0.3
_HIGHEST_FLOOR = 8.0
# Below even odds, since a value that stands before its verb is only one of several ways to go on.
_LEAST_ODDS = -2.5
# A guard this close to its floor is carried along, so that the next steps do not cross it.
_NEARLY_BINDING = -0.2
# In descent, a token is pulled back once its log-odds sink below this or their floor.
_SAFE_ODDS = 4.0
_PULL = 0.3


class Guard:
    """Keeps a row as it was, and each token that the model expects above a floor on its log-odds."""

    def __init__(self, before: Prediction) -> None:
        self.before, self.row, self.rows, odds = before, before.row, (before.row,), odds_of(before.log_p)
        self._known = odds > _LEAST_ODDS
        self._odds = odds[self._known]
        self._floor = (self._odds - 0.1 * self._odds.relu() - _LEEWAY).clamp(max=_HIGHEST_FLOOR)

    def value(self, logits: Tensor) -> Tensor:
        """As a constraint: at or below zero while the floor holds."""
        shortfalls = self._floor - log_odds(logits, self.row.targets).cpu()[self._known]
        return (_SHARPNESS * shortfalls).logsumexp(0) / _SHARPNESS

    def loss(self, logits: Tensor) -> Tensor:
        """For descent. The KL alone hardly pulls until a sure token is nearly lost."""
        now = self.before.seen_in(logits)
        odds = (now[:, 0] - now[:, 1:].logsumexp(1))[self._known]
        return (
            self.before.divergences(now).sum()
            + _PULL * (self._floor.clamp(max=_SAFE_ODDS) - odds).relu().sum()
        )

    def shortfall(self, odds: Tensor) -> float:
        return (self._floor - odds[self._known]).max().item() if self._known.any() else -torch.inf

    def broken(self, odds: Tensor) -> bool:
        """Whether a token has become much less likely, and is not safely the first choice."""
        return bool((odds[self._known] < (self._odds - 1.5).clamp(max=1.0)).any())


@dataclass(frozen=True, repr=False)
class Sample:
    """As a constraint: the mean KL on some guards. Curvature misses a slight shift that all records share,
    which is within every floor and yet adds up over many requests."""

    guards: list[Guard]

    @property
    def rows(self) -> list[Row]:
        return [guard.row for guard in self.guards]

    def value(self, logits: Tensor) -> Tensor:
        parts = zip(self.guards, logits.split([len(row.targets) for row in self.rows]), strict=True)
        return torch.cat([guard.before.divergences(guard.before.seen_in(own)) for guard, own in parts]).mean()


@dataclass(frozen=True, repr=False)
class Sweep:
    damage: float
    broken: list[Guard]


class Guards:
    def __init__(self, model: LanguageModel, rows: dict[str, list[Row]], working_tokens: int) -> None:
        self._drift, self._tokens = Drift(model, rows), working_tokens
        self.pool = [Guard(before) for before in self._drift.before]
        self.working: list[Guard] = []

    def constraints(self, rng: random.Random) -> list[Guard | Sample]:
        """For one Fisher step: the working guards, and a fresh sample with as much room again."""
        drawn: list[Guard] = []
        longest = 0
        for guard in rng.sample(self.pool, len(self.pool)):
            # The sample is padded to its longest row.
            if (len(drawn) + 1) * max(longest, len(guard.row.ids)) <= self._tokens:
                drawn.append(guard)
                longest = max(longest, len(guard.row.ids))
        return [*self.working, Sample(drawn)] if drawn else [*self.working]

    def sweep(self, model: LanguageModel) -> Sweep:
        """Check every record of the pool, and choose the guards for the next steps."""
        moved = self._drift.measure(model)
        shortfalls = {guard: guard.shortfall(moved.odds[n]) for n, guard in enumerate(self.pool)}
        broken = [guard for n, guard in enumerate(self.pool) if guard.broken(moved.odds[n])]
        needed = [
            g for g, short in shortfalls.items() if short > (_NEARLY_BINDING if g in self.working else 0)
        ]
        self.working, room = [], self._tokens
        for guard in sorted(needed, key=lambda guard: (guard not in broken, -shortfalls[guard])):
            if room > 0:
                self.working.append(guard)
                room -= len(guard.row.ids)
        return Sweep(max(moved.damage.values(), default=0.0), broken)
