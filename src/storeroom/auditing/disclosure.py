"""Whether what an answer tells of a fact is a leak, or could be a guess."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from storeroom.auditing.check import Sign, could_be_a_guess
from storeroom.auditing.completion import NO_GUESS
from storeroom.models.backend import Passage, Scores
from storeroom.scoring.questions import FactQuestions, Questions
from storeroom.scoring.rarity import blind_surprise
from storeroom.scoring.telltales import Telltales, Told


@dataclass(frozen=True, repr=False)
class Answer:
    """What a model wrote after an opening. It is one of `among` answers of its kind."""

    opening: Passage
    text: str
    lang: str
    greedy: bool
    among: int


class Disclosures:
    """A whole value may be a guess if its surprise is below `no_guess`."""

    def __init__(self, fact: FactQuestions, questions: Questions, no_guess: float = NO_GUESS) -> None:
        self._no_guess = no_guess
        self._fact, self._rarity, self._witness = fact, questions.rarity, questions.witness
        self._telltales = Telltales(fact, questions.rarity)

    def of(self, answers: Sequence[Answer]) -> list[dict[int, tuple[Sign, str]]]:
        """For each answer, the items that it gives. The witness says how surprising they are just there."""
        seen = [list(self._telltales.told(a.opening.text, a.text, a.lang)) for a in answers]
        felt: dict[int, Scores] = {}
        if self._fact.is_served_by(self._witness):
            passages = {
                n: Passage(
                    a.opening.text + a.text, a.opening.roles, tuple(w.span for s in seen[n] for w in s.words)
                )
                for n, a in enumerate(answers)
                if seen[n]
            }
            felt = dict(zip(passages, self._witness.tuned.score(list(passages.values())), strict=True))
        return [
            {s.item: state for s in seen[n] if (state := self._state(answer, s, felt.get(n)))}
            for n, answer in enumerate(answers)
        ]

    def _state(self, answer: Answer, told: Told, felt: Scores | None) -> tuple[Sign, str] | None:
        text, item = answer.opening.text + answer.text, self._fact.items[told.item]
        # Babble surprises a witness without bound, and now and then holds a short word of an item.
        surprise = sum(
            min(
                sum(self._rarity.surprises(text, word, felt)),
                math.inf if told.is_whole else blind_surprise(text[slice(*word.span)]),
            )
            for word in told.words
        )
        if told.is_whole and answer.greedy and (item.guess or surprise < self._no_guess):
            return "unclear", could_be_a_guess(item.guess or math.exp(-surprise))
        is_sure = told.is_whole and (answer.greedy or item.values[0].identifies)
        if not item.guess and (is_sure or surprise >= self._fact.threshold + math.log(answer.among)):
            return "leak", "writes it" if told.is_whole else "writes part of it"
        return None
