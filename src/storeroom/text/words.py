"""A text as the words by which two texts are compared."""

from typing import NamedTuple

import regex

from storeroom._types import Span
from storeroom.text.digits import digits_of
from storeroom.text.folding import UNSPACED, WORD, fold

# A script without spaces is taken a character at a time.
_WORD = regex.compile(rf"\d+|{UNSPACED.pattern}|{WORD.pattern}", regex.VERSION1)
_STEM = 6


class Word(NamedTuple):
    """The `key` is the same in any case, normal form or digits."""

    key: str
    span: Span

    @property
    def stem(self) -> str:
        """Words are the same if they start alike for this long, which takes in endings and abbreviations."""
        return self.key if self.key.isdecimal() else self.key[:_STEM]


def words_of(text: str) -> list[Word]:
    return [
        Word(digits_of(word[0]) if word[0].isdecimal() else fold(word[0]), word.span())
        for word in _WORD.finditer(text)
    ]
