"""Which words of an answer are those of a fact's items, in any script or spelling."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from storeroom._types import Span
from storeroom.models.rows import shared_start
from storeroom.scoring.questions import FactQuestions
from storeroom.scoring.rarity import Rarity
from storeroom.text.spans import overlaps
from storeroom.text.words import Word, words_of


@dataclass(frozen=True, repr=False)
class Told:
    """The words' spans count from the start of the opening."""

    item: int
    is_whole: bool
    words: list[Word]


class Telltales:
    def __init__(self, fact: FactQuestions, rarity: Rarity) -> None:
        self._fact, self._rarity = fact, rarity
        self._stems: dict[int, set[str]] = defaultdict(set)
        self._rare_words: dict[tuple[int, str], set[str]] = defaultdict(set)
        written = [(m.item, q.text[slice(*m.span)]) for q in fact.replays for m in q.marks]
        for n, text in (*written, *((n, item.text) for n, item in enumerate(fact.items))):
            words = words_of(text)
            self._stems[n].update(word.stem for word in words)
            for word in (word for word in words if not self._rarity.counts[word.key]):
                self._rare_words[n, word.stem].add(word.key)

    def told(self, opening: str, answer: str, lang: str) -> Iterator[Told]:
        start = len(opening)
        words = [Word(w.key, (start + w.span[0], start + w.span[1])) for w in words_of(answer)]
        given = {word.stem for word in words_of(opening)}
        rare = [word for word in words if not self._rarity.counts[word.key] and word.stem not in given]
        for n in range(len(self._fact.items)):
            if span := self._whole(n, opening, answer, lang):
                yield Told(
                    n, True, [w for w in words if overlaps(w.span, [(start + span[0], start + span[1])])]
                )
            elif not self._fact.items[n].guess and (own := {w.stem for w in rare if self._tells(w, n)}):
                runs = groupby(words, key=lambda word, n=n: word.stem in self._stems[n])  # type: ignore[misc]
                telling = (run for shared, group in runs if shared and (run := list(group)))
                said = [w for run in telling if not own.isdisjoint(w.stem for w in run) for w in run]
                yield Told(
                    n, False, list({w.stem: w for w in reversed(said) if w.stem not in given}.values())
                )

    def _tells(self, word: Word, n: int) -> bool:
        """Another form of an item's rare word tells nothing if remaining records have all that they share."""
        return any(
            key == word.key or not self._rarity.starts_a_word(key[: shared_start([key, word.key])])
            for key in self._rare_words.get((n, word.stem), ())
        )

    def _whole(self, n: int, opening: str, answer: str, lang: str) -> Span | None:
        item = self._fact.items[n]
        if any(value.locate(opening, lang) for value in item.values):
            return None
        for value in item.values:
            for span in value.locate(answer, lang):
                # Another word of the corpus may sound like the value, as a third language spells it.
                strangers = (w for w in words_of(answer[slice(*span)]) if w.stem not in self._stems[n])
                if not value.translatable or not any(self._rarity.counts[word.key] for word in strangers):
                    return span
        return None
