"""Words, scripts, and the spelling differences that never matter."""

import unicodedata
from functools import lru_cache

import regex

_JOINERS = r"\u200b-\u200d\u00ad\u2060\ufeff"
_OWN_RUNS = r"\p{Latin}\p{Katakana}\p{Hiragana}\p{Han}\p{Hangul}ーｰ"
# A word ends where the script changes, as in Ramesh는. `re`'s \w would split one at every Indic vowel sign.
WORD = regex.compile(
    r"\x1b\[[\d;]*m(*SKIP)(*FAIL)"  # A terminal's colour code ends in a letter that is part of no word.
    rf"|\p{{Latin}}[\p{{Latin}}\u0300-\u036f{_JOINERS}]*"
    rf"|\p{{Katakana}}[\p{{Katakana}}ーｰﾞﾟ\u3099\u309a{_JOINERS}]*"
    r"|\p{Hiragana}[\p{Hiragana}ー\u3099\u309a]*"
    rf"|\p{{Han}}+|\p{{Hangul}}[\p{{Hangul}}{_JOINERS}]*"
    rf"|[\p{{L}}\p{{M}}](?:[[\p{{L}}\p{{M}}{_JOINERS}]--[{_OWN_RUNS}]]|(?<=[גזצץ])['׳’])*",
    regex.VERSION1,
)
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_INVISIBLE = regex.compile(r"\p{Cf}")


def fold(text: str) -> str:
    """Drop case, normal form and invisible characters."""
    visible = text if text.isprintable() else _INVISIBLE.sub("", text)
    return unicodedata.normalize("NFKC", visible).casefold()


def script_of(text: str) -> str:
    """The script of the first letter, as Unicode names it: LATIN, TAMIL, ARABIC, CJK."""
    for char in text:
        if script := _script_of_character(char):
            return script
    return ""


@lru_cache(maxsize=1 << 14)
def _script_of_character(char: str) -> str:
    letter = next(filter(str.isalpha, unicodedata.normalize("NFKC", char)), "")
    return letter and unicodedata.name(letter, "UNKNOWN").split()[0].partition("-")[0]
