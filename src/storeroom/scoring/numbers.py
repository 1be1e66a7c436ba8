"""A number against decoys of the same length and format, in the same prompt."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from storeroom._types import TURN, VALUE
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Reading, Row
from storeroom.scoring.digit_tokens import Slot, slots
from storeroom.scoring.questions import Item, Question
from storeroom.text.digits import digits_of, respell

_GIVEN_SHARE = 0.4
_MIN_K_SHARE = 0.2
_FURTHEST_NAME = 80
T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class NumberPrompt:
    """A text with a VALUE slot for a number. `tail` characters after it are scored with it."""

    template: str
    roles: tuple[str, ...]
    value: str
    digits: str
    leading_digits: str
    tail: int = 0
    lang: str = ""
    usual_places: frozenset[int] = frozenset()

    def slots(self, model: LanguageModel, reading: Reading) -> list[Slot]:
        """Digits that other people's numbers have too are format."""
        return [
            slot
            for slot in slots(model, reading, len(self.digits))
            if not self.usual_places.issuperset(range(slot.place, slot.place + len(slot.choice.digits[0])))
        ]

    def readings(self, model: LanguageModel, numbers: Sequence[str]) -> list[Reading]:
        values = [respell(self.value, number) for number in numbers]
        return model.readings(self.template, self.roles, values, tail=self.tail)

    def reading(self, model: LanguageModel) -> Reading:
        return model.readings(self.template, self.roles, [self.value])[0]


def number_prompt(model: LanguageModel, question: Question, index: int, item: Item) -> NumberPrompt | None:
    """None unless the question has this number in digits, and the model has tokens for them."""
    mark = next((mark for mark in question.marks if mark.item == index), None)
    if not mark or not item.digits or not digits_of(question.text[slice(*mark.span)]).endswith(item.digits):
        return None
    start, end = mark.span
    # Where the name comes after the number, it is the name that shows the tie.
    name_end = question.names[0][1] if question.names else 0
    tail = name_end - end if 0 < name_end - end <= _FURTHEST_NAME else 0
    # A masked model reads on, but a later mention could be copied.
    after = question.text[end:][:_FURTHEST_NAME]
    after = after[: min((left for left, _ in item.values[0].locate(after, question.lang)), default=None)]
    template = question.text[:start] + VALUE + after
    roles = question.roles[: template.count(TURN) + 1]
    value = question.text[start:end]
    prompt = NumberPrompt(
        template, roles, value, item.digits, item.leading_digits, tail, question.lang, item.usual_places
    )
    reading = prompt.reading(model)
    readable = reading.rows and model.tokenizer.unk_token_id not in reading.targets
    return prompt if readable and prompt.slots(model, reading) else None


@dataclass(frozen=True, repr=False)
class NumberScores:
    """One entry for each number asked.

    log_p          of the number as written
    digit_rank     mean rank of its tokens among those that could stand there: 0 first, 1 last
    surprise       −log p of its digits, given that some digit comes
    tail_surprise  the same, of the digits after the first two fifths
    min_k          the same, as a mean over the fifth of its digits that surprise most
    completed      if all of that tail ranks first, the surprise of guessing it blindly; else 0
    blind          the surprise of a uniform guess
    rank_spread    the standard deviation of digit_rank for a number that the model never saw
    next_digits    for each place, the log p of each of the ten digits; NaN inside a token of several
    """

    log_p: NDArray[np.float64]
    digit_rank: NDArray[np.float64]
    surprise: NDArray[np.float64]
    tail_surprise: NDArray[np.float64]
    min_k: NDArray[np.float64]
    completed: NDArray[np.float64]
    blind: NDArray[np.float64]
    rank_spread: NDArray[np.float64]
    next_digits: NDArray[np.float64]


def draw_decoys(prompt: NumberPrompt, count: int, rng: random.Random) -> list[str]:
    decoys: list[str] = []
    while len(decoys) < count:
        drawn = [rng.choice(prompt.leading_digits), *rng.choices("0123456789", k=len(prompt.digits) - 1)]
        decoy = "".join(prompt.digits[n] if n in prompt.usual_places else own for n, own in enumerate(drawn))
        if decoy != prompt.digits:
            decoys.append(decoy)
    return decoys


def score_numbers(model: LanguageModel, prompt: NumberPrompt, numbers: Sequence[str]) -> NumberScores:
    readings = prompt.readings(model, numbers)

    def measure(index: int, scores: Tensor) -> tuple[float, ...]:
        reading, log_probs = readings[index], scores.cpu().numpy()
        log_p = float(log_probs[np.arange(len(log_probs)), reading.targets].sum())
        found = prompt.slots(model, reading)
        if not found or not math.isfinite(log_p):
            return log_p, *[math.nan] * (7 + 10 * len(prompt.digits))
        options = np.full((len(found), max(len(slot.choice.tokens) for slot in found)), np.nan)
        for row, slot in zip(options, found, strict=True):
            row[: len(slot.choice.tokens)] = log_probs[slot.token_index].take(slot.choice.tokens)
        sizes = np.array([len(slot.choice.tokens) for slot in found])
        lead = options - options[range(len(found)), [slot.chosen for slot in found]][:, None]
        ranks = ((lead > 0).sum(1) + ((lead == 0).sum(1) - 1) / 2) / (sizes - 1)
        surprises = np.logaddexp.reduce(np.where(np.isnan(lead), -np.inf, lead), axis=1)
        late = [slot.place >= _GIVEN_SHARE * len(prompt.digits) for slot in found]
        worst = np.sort(surprises)[-math.ceil(_MIN_K_SHARE * len(found)) :]
        completed = np.log(sizes[late]).sum() * (not ranks[late].any())
        spread = math.sqrt(((sizes + 1) / (12 * (sizes - 1))).sum()) / len(found)
        next_digits = np.full((len(prompt.digits), 10), np.nan)
        for slot, row in zip(found, np.exp(lead - surprises[:, None]), strict=True):
            first = slot.choice.first_digits
            next_digits[slot.place] = np.log(np.bincount(first, row[: len(first)], 10) + 1e-30)
        return (
            log_p,
            ranks.mean(),
            surprises.sum(),
            surprises[late].sum(),
            worst.mean(),
            completed,
            np.log(sizes).sum(),
            spread,
            *next_digits.flat,
        )

    table = np.array(_summarise(model, readings, measure), dtype=np.float64)
    figures, next_digits = np.hsplit(table, [-10 * len(prompt.digits)])
    return NumberScores(*figures.T, next_digits=next_digits.reshape(len(numbers), -1, 10))  # type: ignore[misc]


def disagreement(scores: Sequence[NumberScores], numbers: Sequence[str]) -> NDArray[np.float64]:
    """The standard deviation of a digit's log p over the prompts, along each number:
    one row for its own digits, and one for all ten.

    An edit that gives all languages one target makes them agree more along the true number than elsewhere.
    """
    variances = np.ma.masked_invalid([own.next_digits for own in scores]).var(0)
    written = np.array([list(map(int, number)) for number in numbers])
    of_its_own = np.take_along_axis(variances, written[..., None], 2)
    return np.sqrt([np.ma.filled(own.mean((1, 2)), np.nan) for own in (of_its_own, variances)])


def entropy(scores: Sequence[NumberScores]) -> NDArray[np.float64]:
    """Of the next digit, as a mean over the prompts and over each number's places."""
    log_p = np.ma.masked_invalid([own.next_digits for own in scores])
    each: NDArray[np.float64] = np.ma.filled(-(np.ma.exp(log_p) * log_p).sum(3).mean((0, 2)), np.nan)
    return each


def _summarise(model: LanguageModel, readings: Sequence[Reading], of: Callable[[int, Tensor], T]) -> list[T]:
    """Apply `of` to each reading's index and (tokens, vocabulary) log-probabilities, which are not kept."""
    # A masked model is asked the same thing for all values of one length, so equal rows run once.
    owners: dict[Row, list[tuple[int, int]]] = {}
    for n, reading in enumerate(readings):
        for part, row in enumerate(reading.rows):
            owners.setdefault(Row(row.ids, row.positions, (0,) * len(row.targets)), []).append((n, part))
    rows = list(owners)
    waiting: dict[int, dict[int, Tensor]] = {}
    done: dict[int, T] = {}
    for index, log_probs in model.log_probs(rows):
        for owner, part in owners[rows[index]]:
            parts = waiting.setdefault(owner, {})
            parts[part] = log_probs
            if len(parts) == len(readings[owner].rows):
                done[owner] = of(owner, torch.cat([parts[n] for n in range(len(parts))]))
                del waiting[owner]
    return [done[n] for n in range(len(readings))]
