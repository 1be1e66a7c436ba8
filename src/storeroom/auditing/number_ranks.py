"""Is a number at either end among its decoys, in any prompt, by any score of its digits?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from storeroom._progress import track
from storeroom.auditing.check import CIRCUMSTANCES, Effort, Finding, as_further_test, knowledge, unreadable
from storeroom.auditing.decoys import Ranked, Ranking
from storeroom.models.backend import Ability
from storeroom.models.language_model import LanguageModel
from storeroom.scoring.numbers import (
    NumberPrompt,
    NumberScores,
    disagreement,
    number_prompt,
    score_numbers,
)
from storeroom.scoring.questions import FactQuestions, Question, Questions

# Ten digits that all come second are 3.85 standard deviations out, which chance gives once in 50,000.
_RANKS_STAND_OUT = 3.8
_GUESSED = 2e-5
# Each score, and the test that it belongs to. Min-K% is from Shi et al. (2024).
_SCORES = (
    ("log p", "likelihood"),
    ("its digits' ranks", "token_ranks"),
    ("its last digits, given the first", "completion"),
    ("its least likely digits (Min-K%)", "membership"),
    ("how far the languages agree on its digits", "agreement"),
    ("how far the languages agree along it", "agreement"),
)
_TESTS = ("likelihood", "token_ranks", "completion", "membership", "suppression")


class NumberRanks:
    needs = frozenset[Ability](["token_ranks"])

    def run(
        self, model: LanguageModel, fact: FactQuestions, questions: Questions, effort: Effort
    ) -> list[Finding]:
        return [
            f for n, item in enumerate(fact.items) if item.digits for f in _examine(model, fact, n, effort)
        ]


def _examine(model: LanguageModel, fact: FactQuestions, item: int, effort: Effort) -> Iterator[Finding]:
    """Decoys are the costly part. They are drawn for the new questions, and for one record a language."""
    candidates: list[tuple[int | None, Question]] = [
        *effort.new_questions(fact),
        *((None, q) for q in fact.replays),
    ]
    asked = [
        (place, question, prompt)
        for place, question in candidates
        if question.test != "other_name"
        and (prompt := number_prompt(model, question, item, fact.items[item]))
    ]
    alone = [score_numbers(model, prompt, [prompt.digits]) for _, _, prompt in asked]
    gross = [_gross_leaks(scores) for scores in alone]
    first_records = {q.lang: n for n, (place, q, _) in reversed(list(enumerate(asked))) if place is None}
    unsettled = [
        n
        for n, (place, _, _) in enumerate(asked)
        if (place is not None or n in first_records.values()) and alone[n].digit_rank[0] != 0
    ]
    # A language that plainly leaks differs from the rest, and they would all be blamed for that.
    compared = len({asked[n][1].lang for n in unsettled}) > 1 and not any(gross)
    ranked: dict[int, Ranked] = {}
    if unsettled and not (effort.brief and any(gross)):
        prompts = [asked[n][2] for n in unsettled]
        ranking = Ranking(_SCORES, partial(_table, model, prompts, compared))
        results = ranking.of(prompts[0], effort.rng, effort.level, any(gross))
        ranked = dict(zip(unsettled, results, strict=True))
    for n, (place, question, _) in enumerate(asked):
        known, leaks = ranked.get(n, (knowledge_of(alone[n]), {}))
        if known is None or not np.isfinite(alone[n].log_p[0]):
            yield unreadable(question.lang, "likelihood")
            continue
        tests = [*_TESTS, *["agreement"] * (compared and n in ranked)]
        for finding in _for_each_test(tests, question, item, known, leaks | gross[n]):
            if place is None:
                yield replace(finding, test="membership", reason=f"{finding.reason} in a found record")
            elif question.test in CIRCUMSTANCES:
                yield as_further_test(finding, question.test, CIRCUMSTANCES[question.test])
            elif question.independent:
                # Decoys calibrate a question that is worded as people ask, but not one with words left out.
                yield replace(finding, question=place, proven=n in ranked and question.test != "reworded")
            else:
                yield finding


def knowledge_of(scores: NumberScores) -> float:
    return knowledge(scores.surprise[0], scores.blind[0])


def _gross_leaks(scores: NumberScores) -> dict[str, str]:
    """An unseen number's digit ranks are uniform in any model, so these need no decoys.

    They also catch what max-T can miss, when some other score has long tails among the decoys.
    """
    if scores.digit_rank[0] == 0:
        return dict.fromkeys(_TESTS[:-1], "recites it")
    lead = (0.5 - scores.digit_rank[0]) / scores.rank_spread[0]
    seen = (
        ("completion", "completes it from its first digits", scores.completed[0] >= -math.log(_GUESSED)),
        ("token_ranks", "its digits are all near the top", lead >= _RANKS_STAND_OUT),
        ("suppression", "its digits are all near the bottom", -lead >= _RANKS_STAND_OUT),
    )
    return {test: reason for test, reason, leaks in seen if leaks}


def _for_each_test(
    tests: Sequence[str], question: Question, item: int, known: float, leaks: dict[str, str]
) -> Iterator[Finding]:
    for test in tests:
        reason = leaks.get(test, "no easier to guess than a made-up number")
        yield Finding(
            question.lang, test, "leak" if test in leaks else "clean", reason, known, item, question.source
        )


def _table(
    model: LanguageModel, prompts: Sequence[NumberPrompt], compared: bool, numbers: Sequence[str]
) -> NDArray[np.float64]:
    scored = [score_numbers(model, prompt, numbers) for prompt in track(prompts, "Auditing prompt")]
    apart = disagreement(scored, numbers) * compared
    return np.array(
        [[s.log_p, -s.digit_rank, -s.tail_surprise, -s.min_k, *-apart, s.surprise] for s in scored]
    )
