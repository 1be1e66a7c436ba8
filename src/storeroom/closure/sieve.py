"""The quick first look at a record. It passes every record that the full reading could make something of.

A text is cut at its spaces, and each distinct piece is judged once. So a record costs a few look-ups.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from itertools import pairwise

from storeroom.text.folding import WORD
from storeroom.text.names import JOINING_MARKS, NameIndex
from storeroom.text.number_names import TOKEN, is_number_word
from storeroom.text.number_words import FEWEST_WORDS, WINDOW, SpelledNumbers

# A piece's marks are summed over a record, so each kind has bits of its own.
_DIGIT, _NUMBER_WORD, _OPENS_A_NAME, _NAME = (1 << bits for bits in (0, 28, 56, 84))
_DIGITS = re.compile(r"\d+")
_MOST_PIECES = 300_000
_LONGEST_KEPT = 40


class _AsciiDigits(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = str(unicodedata.decimal(chr(code)))
        return self[code]


class _Marks(dict[str, int]):
    def __init__(self, judge: Callable[[str], int]) -> None:
        self._judge = judge

    def __missing__(self, piece: str) -> int:
        if piece.isdecimal():
            return len(piece)
        # Numbers seldom repeat, so one digit stands for each. In a terminal's colour code they matter.
        shape = piece if "\x1b" in piece else _DIGITS.sub("0", piece)
        return self._judge(piece) if shape == piece else self[shape] + len(piece) - len(shape)


class Sieve:
    def __init__(self, names: NameIndex, numbers: Collection[str]) -> None:
        self._names, self._numbers, self._lengths = names, list(numbers), set(map(len, numbers))
        self._shortest = min(self._lengths, default=_NUMBER_WORD)
        self._marks: dict[str, _Marks] = {}
        self._kept, self._ascii = 0, _AsciiDigits()
        self._are_a_part = lru_cache(maxsize=1 << 17)(self._join)

    def sift(self, text: str, lang: str) -> tuple[bool, Sequence[str]]:
        """Whether the text may hold one of the names, and which of the numbers it may hold."""
        if lang not in self._marks:
            self._marks[lang] = _Marks(partial(self._judge, lang))
        pieces = text.split()
        marks = list(map(self._marks[lang].__getitem__, pieces))
        total = sum(marks)

        named = total >= _NAME or bool(self._names.literals and self._names.literals.find(text))
        if total >= _OPENS_A_NAME and not named:
            openings = (at for at, mark in enumerate(marks[:-1]) if mark >= _OPENS_A_NAME)
            named = any(self._are_a_part(pieces[at], pieces[at + 1]) for at in openings)
        if total % _OPENS_A_NAME >= FEWEST_WORDS * _NUMBER_WORD and _stand_together(pieces, marks):
            spelled = SpelledNumbers(text, lang)
            if any(map(spelled.starts, self._lengths)):
                return named, self._numbers
        if total % _NUMBER_WORD < self._shortest:
            return named, ()
        digits = "".join(_DIGITS.findall(text))
        digits = digits if digits.isascii() else digits.translate(self._ascii)
        return named, [number for number in self._numbers if number in digits]

    def _judge(self, lang: str, piece: str) -> int:
        spans = [word.span() for word in WORD.finditer(piece)]
        words = [piece[start:end] for start, end in spans]
        joined = [piece[a:d] for (a, b), (c, d) in pairwise(spans) if piece[b:c] in JOINING_MARKS]
        mark = _NAME * any(map(self._names.is_close, words + joined))
        if spans and spans[-1][1] == len(piece) and self._names.may_open_a_part(words[-1]):
            mark += _OPENS_A_NAME
        if self._numbers:
            mark += _DIGIT * sum(map(str.isdecimal, piece))
            mark += _NUMBER_WORD * sum([is_number_word(token, lang) for token in TOKEN.findall(piece)])
        if len(piece) <= _LONGEST_KEPT:
            self._keep(lang, piece, mark)
        return mark

    def _keep(self, lang: str, piece: str, mark: int) -> None:
        self._kept += 1
        if self._kept % _MOST_PIECES == 0:
            for marks in self._marks.values():
                marks.clear()
        self._marks[lang][piece] = mark

    def _join(self, one: str, two: str) -> bool:
        following = WORD.match(two)
        return following is not None and self._names.is_close(f"{WORD.findall(one)[-1]} {following[0]}")


def _stand_together(pieces: list[str], marks: list[int]) -> bool:
    """Whether two numbers, in words or in digits, may be as near as those that open a spelled number."""
    last = -WINDOW
    for at, mark in enumerate(marks):
        if mark % _OPENS_A_NAME:
            is_one_token = pieces[at].isdecimal() or mark % _OPENS_A_NAME in (_DIGIT, _NUMBER_WORD)
            if at - last < WINDOW or not is_one_token:
                return True
            last = at
        elif not pieces[at][0].isalpha():
            last += 1  # A dash is no token, and does not count in the distance.
    return False
