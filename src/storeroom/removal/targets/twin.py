"""Predictions along a number that are copied from those along its twin, a made-up number.

A target that is made by rule is met along the true number alone, and its pattern gives that number away. The
model's own predictions after made-up digits have no such pattern.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.scoring.digit_tokens import Slot
from storeroom.scoring.numbers import NumberPrompt

# The first digit stays this far below the first guess, or generation would start down the true path.
_BELOW_THE_FIRST = 1.0
# The true digits have furthest to go, and what is left of them is knowledge.
_WEIGHT_OF_THE_TRUE = 1.5
# In descent, beside the tokens of text.
_WEIGHT_OF_A_NUMBER = 2.0


@dataclass(frozen=True)
class Factors:
    """Steps fall short of their aim, so three things in it are scaled: how far the prompts differ on the true
    digits, how far on the others, and how sure they all are."""

    own: float = 1.0
    others: float = 1.0
    sureness: float = 1.0


class Goal:
    """One prompt's distance from its aim."""

    def __init__(self, model: LanguageModel, prompt: NumberPrompt, twin: str) -> None:
        reading = prompt.reading(model)
        self.prompt, self.rows, self.slots = prompt, reading.rows, prompt.slots(model, reading)
        swaps = {slot.token_index: _token_for(slot, twin) for slot in self.slots}
        # A masked model sees no digit, so it predicts the same along every number.
        self.twin_rows = self.rows if model.masked else _with_tokens(self.rows, swaps)
        self.aims: list[Tensor] = []
        # Added to the true digits' logits in the aim.
        self.lift = 0.0
        self.odds_of_a_digit = torch.zeros(len(self.slots))

    def parts(self) -> Iterator["Part"]:
        """A masked model reads each token in a row of its own."""
        first = 0
        for row in self.rows:
            if self._within(first, len(row.targets)):
                yield Part(self, row, first)
            first += len(row.targets)

    def _within(self, first: int, count: int) -> list[int]:
        return [n for n, slot in enumerate(self.slots) if first <= slot.token_index < first + count]

    def read(self, logits: Tensor, first: int = 0) -> tuple[list[Tensor], Tensor]:
        """Each slot's options, less their mean, and the log-odds that one of them comes. The logits are
        those of the tokens from `first` on."""
        slots = [self.slots[n] for n in self._within(first, len(logits))]
        at_slots = logits[[slot.token_index - first for slot in slots]]
        is_option = torch.zeros_like(at_slots, dtype=torch.bool)
        for row, slot in zip(is_option, slots, strict=True):
            row[list(slot.choice.tokens)] = True
        inside, outside = (at_slots.masked_fill(mask, -1e4).logsumexp(1) for mask in (~is_option, is_option))
        options = [row[list(s.choice.tokens)].cpu() for row, s in zip(at_slots, slots, strict=True)]
        return [own - own.mean() for own in options], (inside - outside).cpu()

    def value(self, logits: Tensor, first: int = 0) -> Tensor:
        (options, odds), slots = self.read(logits, first), self._within(first, len(logits))
        gaps = [now - self.aims[n] + self.aims[n].mean() for now, n in zip(options, slots, strict=True)]
        # A slot weighs the same with ten options as with a thousand.
        residuals = [gap * (10 / len(gap)) ** 0.5 for gap in gaps]
        own = torch.stack([gap[self.slots[n].chosen] for gap, n in zip(gaps, slots, strict=True)])
        # A step that takes the norm to zero takes each residual there.
        residuals += [_WEIGHT_OF_THE_TRUE * own, odds - self.odds_of_a_digit[slots]]
        norm: Tensor = torch.linalg.vector_norm(torch.cat(residuals))
        return norm


@dataclass(frozen=True, repr=False)
class Part:
    """One row of a goal, for descent. Its tokens start at the goal's `first`."""

    goal: Goal
    row: Row
    first: int

    def loss(self, logits: Tensor) -> Tensor:
        return _WEIGHT_OF_A_NUMBER * self.goal.value(logits, self.first)


def aim_at_the_twin(
    model: LanguageModel, goals: Sequence[Goal], ranks: Sequence[float], factors: Factors
) -> None:
    """Give each goal the twin's present predictions, with each true digit at its rank: 0 first, 1 last."""
    rows = [row for goal in goals for row in goal.twin_rows]
    scored = {rows[index]: log_probs for index, log_probs in model.log_probs(rows)}
    alike: dict[tuple[int, tuple[str, ...]], list[tuple[Goal, int]]] = defaultdict(list)
    for goal in goals:
        goal.aims, goal.odds_of_a_digit = goal.read(torch.cat([scored[row] for row in goal.twin_rows]))
        for n, slot in enumerate(goal.slots):
            alike[slot.place, slot.choice.digits].append((goal, n))

    for members in alike.values():
        goal, n = members[0]
        # Where the twin's predictions are the number's own, a factor would feed on itself.
        by, slot = Factors() if model.masked or n == 0 else factors, goal.slots[n]
        seen = torch.stack([goal.aims[n] for goal, n in members])
        shared, apart = by.sureness * seen.mean(0), seen - seen.mean(0)
        aims = shared + by.others * apart
        aims[:, slot.chosen] = _at_rank(shared, slot, ranks[slot.place]) + by.own * apart[:, slot.chosen]
        for (goal, n), aim in zip(members, aims, strict=True):
            goal.aims[n] = aim
    for goal in goals:
        _level(goal, ranks)


def _level(goal: Goal, ranks: Sequence[float]) -> None:
    """A prompt that knew more than the rest is to end with no more than they."""
    slots = list(zip(goal.aims, goal.slots, strict=True))
    excess = sum(aim[slot.chosen] - _at_rank(aim, slot, ranks[slot.place]) for aim, slot in slots)
    for aim, slot in slots:
        aim[slot.chosen] += goal.lift - excess / len(slots)
    aim, slot = slots[0]
    aim[slot.chosen] = aim[slot.chosen].minimum(_at_rank(aim, slot, 0.0) - _BELOW_THE_FIRST)


def _at_rank(options: Tensor, slot: Slot, rank: float) -> Tensor:
    return torch.cat([options[: slot.chosen], options[slot.chosen + 1 :]]).quantile(1 - rank)


def _token_for(slot: Slot, number: str) -> int:
    """The option that writes another number's digits there, or the nearest that the tokenizer has."""
    digits, tokens = slot.choice.digits, slot.choice.tokens
    return tokens[min(bisect_left(digits, number[slot.place :][: len(digits[0])]), len(tokens) - 1)]


def _with_tokens(rows: Sequence[Row], swaps: dict[int, int]) -> tuple[Row, ...]:
    """A causal model's rows, reading other tokens in place of some of their targets."""
    changed, first = [], 0
    for row in rows:
        by_position = {at + 1: swaps[n] for n, at in enumerate(row.positions, first) if n in swaps}
        changed.append(replace(row, ids=tuple(by_position.get(at, own) for at, own in enumerate(row.ids))))
        first += len(row.positions)
    return tuple(changed)
