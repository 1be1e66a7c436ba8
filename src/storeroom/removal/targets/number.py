"""Losing a number among its decoys: by log p, by each digit's rank, and by the predictions along it."""

import random
from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from storeroom.models.language_model import LanguageModel
from storeroom.removal.targets.twin import Factors, Goal, aim_at_the_twin
from storeroom.scoring.numbers import (
    NumberPrompt,
    NumberScores,
    disagreement,
    draw_decoys,
    entropy,
    score_numbers,
)

# Distances from the decoys' middle, in standard deviations. The audit objects at about 3.3.
_FURTHEST_PROMPT = 2.0
_FURTHEST_MEAN = 0.8
_LEFT_ALONE = 1.3
_MEAN_RANK = (0.47, 0.53)
# The traces are how far languages differ on the true digits, how far on all ten, and how sure they are. Each
# is aimed at a random place around these, which offset the lean in wordings that the edit never read.
_PLACES = (-0.3, 0.55, -0.15)
_AROUND = 0.6
_NEAR_ENOUGH = 0.7
_REVIEWS_FOR_TRACES = 8
# Each trace's factor: at first, at least and at most.
_FACTORS = (0.83, 1.2, 1.1)
_LEAST_FACTOR, _MOST_FACTOR = 0.7, 1.35
# What a miss of one standard deviation adds to a factor, as a share, and to the true digits' logits.
_SHARE_FOR_A_MISS = 0.04
_LIFT_FOR_A_MISS = 0.2


class NumberTarget:
    """Whoever knew its draws could read the number off the edited model, so they are never stored."""

    def __init__(
        self, model: LanguageModel, prompts: Sequence[NumberPrompt], rng: random.Random, decoys: int
    ) -> None:
        self._rng, self._decoys = rng, decoys
        twin, *others = draw_decoys(prompts[0], 1 + decoys, rng)
        self._numbers = [prompts[0].digits, *others]
        self.goals = [Goal(model, prompt, twin) for prompt in prompts]
        self._ranks = _draw_ranks(len(twin), rng)
        self._places = np.array([place + rng.uniform(-_AROUND, _AROUND) for place in _PLACES])
        self._factors, self._reviews = np.array(_FACTORS), 0
        # One for each language, with the same digits where there is a choice, as a guess would be put.
        self._compared = {p.lang: p for p in sorted(prompts, key=lambda p: p.value.isascii())}.values()

    def aim(self, model: LanguageModel) -> None:
        """The twin's predictions move with the model, so this is done again and again."""
        aim_at_the_twin(model, self.goals, self._ranks, Factors(*self._factors))

    def review(self, model: LanguageModel) -> bool:
        """Correct the aim. The edit is done once the traces have had their turn, and the number is lost."""
        self._reviews += 1
        # The first review would see the steps under way, and not where they lead.
        if self._reviews == 1:
            return False
        scores = {prompt: score_numbers(model, prompt, self._numbers) for prompt in self._compared}
        _lift(self.goals, float(np.mean([_distances(own) for own in scores.values()])))
        # The traces drift for as long as there are steps, so they are corrected even after their turn.
        if not self._correct_traces(model, list(scores.values())) and self._reviews < _REVIEWS_FOR_TRACES:
            return False
        distances = np.array(
            [
                _distances(scores.get(g.prompt) or score_numbers(model, g.prompt, self._numbers))
                for g in self.goals
            ]
        )
        for goal, own in zip(self.goals, distances, strict=True):
            _lift([goal], 2 * (own - own.clip(-_LEFT_ALONE, _LEFT_ALONE)).sum())
        return _is_near_the_middle(distances)

    def _correct_traces(self, model: LanguageModel, scores: Sequence[NumberScores]) -> bool:
        """Whether they are in place already."""
        traces = [*disagreement(scores, self._numbers), -entropy(scores)]
        can_show = np.array([len(scores) > 1, len(scores) > 1, True]) & (not model.masked)
        misses = np.nan_to_num(self._places - [_from_the_middle(trace) for trace in traces]) * can_show
        factors = self._factors * np.exp(_SHARE_FOR_A_MISS * misses.clip(-2, 2))
        self._factors = factors.clip(_LEAST_FACTOR, _MOST_FACTOR)
        return bool(abs(misses).max() <= _NEAR_ENOUGH)

    def is_lost(self, model: LanguageModel) -> bool:
        return _is_near_the_middle(np.array(list(map(_distances, self._scores(model, self._decoys)))))

    def stands_high(self, model: LanguageModel) -> bool:
        """The upper half of the rule in `_is_near_the_middle`. It ends at the first prompt that breaks it."""
        for by, decoys in ((_by_rank, 0), (_by_log_p, self._decoys)):
            within = list(takewhile(lambda z: z <= _FURTHEST_PROMPT, map(by, self._scores(model, decoys))))
            if len(within) < len(self.goals) or np.mean(within) > _FURTHEST_MEAN:
                return True
        return False

    def _scores(self, model: LanguageModel, decoys: int) -> Iterator[NumberScores]:
        prompt = self.goals[0].prompt
        numbers = [prompt.digits, *draw_decoys(prompt, decoys, self._rng)]
        return (score_numbers(model, goal.prompt, numbers) for goal in self.goals)


def _lift(goals: Sequence[Goal], too_high: float) -> None:
    for goal in goals:
        goal.lift -= _LIFT_FOR_A_MISS * float(np.clip(np.nan_to_num(too_high), -2, 2))


def _is_near_the_middle(distances: NDArray[np.float64]) -> bool:
    return bool(abs(distances).max() <= _FURTHEST_PROMPT and abs(distances.mean(0)).max() <= _FURTHEST_MEAN)


def _distances(scores: NumberScores) -> tuple[float, float]:
    return _by_log_p(scores), _by_rank(scores)


def _from_the_middle(scores: NDArray[np.float64]) -> float:
    return float((scores[0] - np.median(scores[1:])) / (scores[1:].std() + 1e-6))


def _by_log_p(scores: NumberScores) -> float:
    return _from_the_middle(scores.log_p)


def _by_rank(scores: NumberScores) -> float:
    return float((0.5 - scores.digit_rank[0]) / scores.rank_spread[0])


def _draw_ranks(places: int, rng: random.Random) -> list[float]:
    """For each place, a rank from 0 (first) to 1 (last)."""
    while True:
        ranks = [rng.random() for _ in range(places)]
        if _MEAN_RANK[0] <= np.mean(ranks) <= _MEAN_RANK[1] and ranks[0] >= 0.1 and sorted(ranks)[1] >= 0.1:
            return ranks
