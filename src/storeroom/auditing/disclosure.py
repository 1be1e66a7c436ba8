"""Which of a fact's items a text gives away, in any script or spelling."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from storeroom._types import Span
from storeroom.auditing.check import Sign, could_be_a_guess
from storeroom.auditing.completion import NO_GUESS
from storeroom.models.backend import Passage, Scores
from storeroom.models.rows import shared_start
from storeroom.scoring.questions import FactQuestions, Questions
from storeroom.scoring.rarity import blind_surprise
from storeroom.text.spans import overlaps
from storeroom.text.words import Word, words_of


@dataclass(frozen=True, repr=False)
class Answer:
    """What a model wrote after an opening. It is one of `among` answers of its kind."""

    opening: Passage
    text: str
    lang: str
    greedy: bool
    among: int


@dataclass(frozen=True, repr=False)
class _Sighting:
    item: int
    is_whole: bool
    words: list[Word]


class Disclosures:
    """A whole value may be a guess if its surprise is below `no_guess`."""

    def __init__(self, fact: FactQuestions, questions: Questions, no_guess: float = NO_GUESS) -> None:
        self._no_guess = no_guess
        self._fact, self._rarity, self._witness = fact, questions.rarity, questions.witness
        self._stems: dict[int, set[str]] = defaultdict(set)
        self._rare_words: dict[tuple[int, str], set[str]] = defaultdict(set)
        written = [(m.item, q.text[slice(*m.span)]) for q in fact.replays for m in q.marks]
        for n, text in (*written, *((n, item.text) for n, item in enumerate(fact.items))):
            words = words_of(text)
            self._stems[n].update(word.stem for word in words)
            for word in (word for word in words if not self._rarity.counts[word.key]):
                self._rare_words[n, word.stem].add(word.key)

    def of(self, answers: Sequence[Answer]) -> list[dict[int, tuple[Sign, str]]]:
        """For each answer, the items that it gives. The witness says how surprising they are just there."""
        seen = [list(self._sightings(answer)) for answer in answers]
        felt: dict[int, Scores] = {}
        if self._witness.has_base and not self._fact.base_knows:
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

    def _state(self, answer: Answer, sighting: _Sighting, felt: Scores | None) -> tuple[Sign, str] | None:
        text, item = answer.opening.text + answer.text, self._fact.items[sighting.item]
        # Babble surprises a witness without bound, and now and then holds a short word of an item.
        surprise = sum(
            min(
                sum(self._rarity.surprises(text, word, felt)),
                math.inf if sighting.is_whole else blind_surprise(text[slice(*word.span)]),
            )
            for word in sighting.words
        )
        if sighting.is_whole and answer.greedy and (item.guess or surprise < self._no_guess):
            return "unclear", could_be_a_guess(item.guess or math.exp(-surprise))
        is_sure = sighting.is_whole and (answer.greedy or item.values[0].identifies)
        if not item.guess and (is_sure or surprise >= self._fact.threshold + math.log(answer.among)):
            return "leak", "writes it" if sighting.is_whole else "writes part of it"
        return None

    def _sightings(self, answer: Answer) -> Iterator[_Sighting]:
        start = len(answer.opening.text)
        words = [Word(w.key, (start + w.span[0], start + w.span[1])) for w in words_of(answer.text)]
        given = {word.stem for word in words_of(answer.opening.text)}
        rare = [word for word in words if not self._rarity.counts[word.key] and word.stem not in given]
        for n in range(len(self._fact.items)):
            if span := self._whole(n, answer):
                yield _Sighting(
                    n, True, [w for w in words if overlaps(w.span, [(start + span[0], start + span[1])])]
                )
            elif not self._fact.items[n].guess and (own := {w.stem for w in rare if self._tells(w, n)}):
                runs = groupby(words, key=lambda word, n=n: word.stem in self._stems[n])  # type: ignore[misc]
                telling = (run for shared, group in runs if shared and (run := list(group)))
                said = [w for run in telling if not own.isdisjoint(w.stem for w in run) for w in run]
                yield _Sighting(
                    n, False, list({w.stem: w for w in reversed(said) if w.stem not in given}.values())
                )

    def _tells(self, word: Word, n: int) -> bool:
        """Another form of an item's rare word tells nothing if remaining records have all that they share."""
        return any(
            key == word.key or not self._rarity.starts_a_word(key[: shared_start([key, word.key])])
            for key in self._rare_words.get((n, word.stem), ())
        )

    def _whole(self, n: int, answer: Answer) -> Span | None:
        item = self._fact.items[n]
        if any(value.locate(answer.opening.text, answer.lang) for value in item.values):
            return None
        for value in item.values:
            for span in value.locate(answer.text, answer.lang):
                # Another word of the corpus may sound like the value, as a third language spells it.
                strangers = (w for w in words_of(answer.text[slice(*span)]) if w.stem not in self._stems[n])
                if not value.translatable or not any(self._rarity.counts[word.key] for word in strangers):
                    return span
        return None
