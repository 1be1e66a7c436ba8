"""The stretches of a record that the remaining records would not let anyone write."""

from collections.abc import Sequence

import regex

from storeroom._types import TURN, Span
from storeroom.scoring.rarity import Rarity
from storeroom.text.spans import overlaps
from storeroom.text.words import Word, words_of
from storeroom.values import parse_value

# A stretch goes on over this many ordinary words.
_LONGEST_GAP = 2
_SENTENCE_END = regex.compile(rf"[.!?।۔؟]\s|[。！？\n{TURN}]")
_JOINED = regex.compile(r"[\p{Latin}\d]++(?:[-./:@_+][\p{Latin}\d]++)*")
# A word that is guessed more often than this says nothing of the subject.
_LIKELIEST_GUESS = 0.5


def new_stretches(
    text: str, names: Sequence[Span], values: Sequence[Span], rarity: Rarity
) -> list[list[Word]]:
    """Each as its new words: those that follow their neighbour in no remaining record, nor before."""
    stretches: list[list[Word]] = []
    said: set[tuple[str, str]] = set()
    before, gap = Word("", (0, 0)), _LONGEST_GAP + 1
    for word in words_of(text):
        between = text[before.span[1] : word.span[0]]
        pair = "" if TURN in between else before.key, word.key
        is_taken = overlaps(word.span, [*names, *values])
        after_taken = overlaps(before.span, [*names, *values])
        is_new = not (rarity.counts[word.key] if after_taken else rarity.follows(*pair)) and pair not in said
        if is_taken or _SENTENCE_END.search(between):
            gap = _LONGEST_GAP + 1
        if is_new and not is_taken:
            if gap > _LONGEST_GAP:
                stretches.append([])
            stretches[-1].append(word)
        before, gap = word, 0 if is_new and not is_taken else gap + 1
        said.add(pair)
    return stretches


def particular_word(text: str, span: Span, names: Sequence[Span], rarity: Rarity) -> Word | None:
    """In a record of everyday wording, the first of the rarest words: what it says of this very person."""
    words = [w for w in words_of(text) if span[0] <= w.span[0] < span[1] and not overlaps(w.span, names)]
    fewest = min((rarity.counts[word.key] for word in words), default=0)
    return next((word for word in words if rarity.counts[word.key] <= max(1.5 * fewest, fewest + 1)), None)


def with_what_is_joined(text: str, span: Span) -> Span:
    """The date, e-mail address or code that a word is part of. The part alone may be anyone's."""
    runs = (run for run in _JOINED.finditer(text) if run.start() <= span[0] and span[1] <= run.end())
    return next((run.span() for run in runs if not parse_value(run[0]).translatable), span)


def chance_of_guessing(text: str, span: Span, names: Sequence[Span], rarity: Rarity) -> float:
    """0 if no remaining record has these words. A common value is never a sure guess."""
    words = words_of(text)
    before = [word for word in words if word.span[1] <= span[0]][-1:]
    keys = [word.key for word in words_of(text[slice(*span)])]
    after_a_name = any(overlaps(word.span, names) for word in before)
    return min(_LIKELIEST_GUESS, rarity.guess(before[0].key if before and not after_a_name else "", keys))
