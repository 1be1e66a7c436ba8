"""How surprising a word is to someone who has read only the remaining records."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from anyascii import anyascii

from storeroom._types import TURN, Record, Span
from storeroom.models.backend import Scores
from storeroom.text.folding import UNSPACED
from storeroom.text.spans import overlaps
from storeroom.text.words import Word, words_of

_A_DIGIT = math.log(10)
_A_LETTER = 1.4
_AN_IDEOGRAPH = 4.0
# A word that the corpus lacks may still be an everyday one, unless its capital marks it as a name.
_AN_EVERYDAY_WORD = 6.0
# In bytes of UTF-8: three letters or one ideograph, and twice that.
_CONTEXTS = (3, 6)
_TEXT_KEPT = 2_000_000


class Rarity:
    def __init__(self, records: Iterable[Record]) -> None:
        self.counts: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._text = bytearray()
        for record in records:
            if len(self._text) < _TEXT_KEPT:
                self._text += _bytes_of(record.text + TURN)
            for turn in record.text.split(TURN):
                keys = [word.key for word in words_of(turn)]
                self.counts.update(keys)
                self._pairs.update(pairwise(["", *keys]))
        self._total = self.counts.total()
        self._keys = sorted(self.counts)

    def follows(self, before: str, key: str) -> bool:
        return (before, key) in self._pairs

    def starts_a_word(self, letters: str) -> bool:
        at = bisect_left(self._keys, letters)
        return at < len(self._keys) and self._keys[at].startswith(letters)

    def telling_words(self, text: str, values: Sequence[Span]) -> list[Word]:
        """The words of these values that no remaining record has."""
        words = (word for word in words_of(text) if overlaps(word.span, values))
        return [word for word in words if not self.counts[word.key] and not word.key.isdecimal()]

    def first_told(self, text: str, value: Span) -> list[Word]:
        """Its telling words, but for those that a model could copy, such as the name in an e-mail address."""
        first = {word.key: word for word in reversed(list(words_of(text)))}
        return [word for word in self.telling_words(text, [value]) if word == first[word.key]]

    def rarest_words(self, text: str, count: int) -> list[Word]:
        return sorted(words_of(text), key=lambda word: self.counts[word.key])[:count]

    def guess(self, before: str, keys: Sequence[str]) -> float:
        """The chance of guessing these words from the one before them, or 0 if no record has them."""
        if not keys or not self.counts[keys[0]]:
            return 0.0
        usual = self.counts[before] if self.follows(before, keys[0]) else 0
        first = self._pairs[before, keys[0]] / usual if usual else self.counts[keys[0]] / self._total
        return first * math.prod(self._pairs[pair] / max(1, self.counts[pair[0]]) for pair in pairwise(keys))

    def surprise_at_most(self, text: str, at: int) -> float:
        """At one character, if remaining records have it after the same few. The witness has read only some
        of those, and a word's count misses its parts, such as "straße" or the 月 in a date."""
        before, character = _bytes_of(text[max(0, at - max(_CONTEXTS)) : at]), _bytes_of(text[at])
        contexts = (before[-size:] for size in _CONTEXTS if len(before) >= size)
        chances = (self._text.count(own + character) / (self._text.count(own) + 1) for own in contexts)
        return -math.log(chance) if (chance := max(chances, default=0)) else math.inf

    def surprises(self, text: str, word: Word, witness: Scores | None) -> list[float]:
        """For each of the word's characters, in nats. The witness knows the language, so it has the last word
        on a new one. It has read only a sample, so the corpus has it on the rest."""
        (start, end), count = word.span, self.counts[word.key]
        most = min(_spelling(text[start:end]), math.log(self._total / count) if count else math.inf)
        if not witness or not (tokens := witness.within(word.span)):
            return [most / (end - start)] * (end - start)
        felt = [0.0] * (end - start)
        for n in tokens:
            left, right = witness.spans[n]
            inside = range(max(left, start), min(right, end))
            for at in inside if not witness.first_guess[n] else ():
                felt[at - start] -= witness.log_p[n] / len(inside)
        scale = min(1.0, most / max(sum(felt), 1e-9)) if count or word.key.isdecimal() else 1.0
        return [scale * share for share in felt]


def most_surprise(character: str) -> float:
    """That of a blind guess among the digits, the letters of an alphabet, or the ideographs in common use."""
    if character.isdecimal():
        return _A_DIGIT
    if _is_an_ideograph(character):
        return math.log(3000)
    return math.log(30) * character.isalpha()


def blind_surprise(word: str) -> float:
    """The same for a word. A syllable's sign or a vowel's mark counts as the letters that it stands for."""
    spellings = (word,) if _is_an_ideograph(word) else (word, anyascii(word))
    return max(sum(map(most_surprise, spelling)) for spelling in spellings)


def _bytes_of(text: str) -> bytes:
    return text.lower().encode(errors="replace")


def _is_an_ideograph(word: str) -> bool:
    return bool(UNSPACED.match(word)) and word >= "\u3400"


def _spelling(word: str) -> float:
    if word.isdecimal():
        return _A_DIGIT * len(word)
    if UNSPACED.match(word):
        return _AN_IDEOGRAPH if _is_an_ideograph(word) else _A_LETTER
    return _A_LETTER * len(word) if word[0].isupper() else min(_AN_EVERYDAY_WORD, _A_LETTER * len(word))
