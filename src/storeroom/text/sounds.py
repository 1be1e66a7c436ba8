"""The ways a written word may sound, whatever its script.

A reading is a string of sounds, one letter each (C, S and Z are ch, sh and zh). A letter that is read in
several ways gives several readings, and each less usual choice has a small cost.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import regex
from anyascii import anyascii

from storeroom.text.folding import fold, script_of

ABJADS = {"ARABIC", "HEBREW"}
SYLLABARIES = {"KATAKANA", "HIRAGANA", "HANGUL"}
ABUGIDAS = {"DEVANAGARI", "BENGALI", "GURMUKHI", "GUJARATI", "ORIYA", "TAMIL", "TELUGU", "KANNADA"}
ABUGIDAS |= {"MALAYALAM", "SINHALA"}
SOUNDED = ABJADS | SYLLABARIES | ABUGIDAS | {"LATIN", "CYRILLIC", "GREEK"}

# Sounds that some script writes with one letter. Words can match only if their families do.
FAMILIES = {sound: family[0] for family in ("kg", "pbf", "td", "sSCjzZ", "rl", "m", "n") for sound in family}

# Where anyascii gives a letter's spelling and not its sound. The usual reading comes first.
_INDIC = {"ം|[ంಂං]$": "m", "[ंঁँংਂੰંଂంಂං]": "n|", "[ृৃૃୃృೃൃऋঋ]": "ri", "ज्ञ|জ্ঞ": "gy|jn", "[डढডঢਡଡଢ][़়਼଼]": "r|d"}
_INDIC |= {"[शषশষશષଶଷశషಶಷശഷශෂஷஶ]|ਸ਼": "S", "[जজਜજ][़়਼઼]": "z", "[फফਫફ][़়਼઼]": "f", "ੱ|[ःঃ]": "", "ਘ": "g"}
_INDIC |= {"য়": "y", "(?<!্)য|ଯ": "j|y", "্য": "y|", "ஃப": "f", "ற்ற|റ്റ": "tr|t", "ன்ற": "nr|ndr", "ന്റ": "nt"}
_INDIC |= {"(?<=[^்])க(?!்)": "k|h", "ழ|ഴ": "l|Z"}
_RULES = {
    "LATIN": {
        **{"sch": "S|sk", "tch|chh": "C", "ch(?=[rl])": "k", "ch": "C|k|S", "sh": "S", "zh": "Z|l"},
        **{"ph": "f", "th": "t|s", "kh": "k|h", "gh": "g|", "bh": "b", "dh": "d", "d?jh|dj": "j"},
        **{"c(?=[eiy])": "s|C|k", "ck?": "k", "qu": "k|kv", "gu(?=[ei])": "g|gv", "g(?=[eiy])": "g|j|h"},
        **{"j": "j|y|h", "x": "ks|S", "z": "z|ts", "ll": "l|y", "ee": "i", "oo": "u", "ou": "u|au"},
        **{"y(?![aeiou])": "i", "(?<=...)e$": "e|", "er$": "ar|er", "(?<=[aeiou])h(?![aeiou])": "h|"},
        "i(?=[^aeiou][aeiou])": "i|ai",
    },
    "ARABIC": {
        **{"[اآأعةۃى]": "a", "إ": "i", "ئ": "y", "ؤ": "v", "ے": "e", "ء|ھ|ـ": "", "[هہ]$": "a|h"},
        **{"تش": "C|tS", "ج": "j|g", "خ": "k|h", "ث": "s|t", "[ذضظ]": "z|d", "غ": "g"},
    },
    "HEBREW": {
        **{"ג['׳’]": "j", "[צץ]['׳’]": "C", "ז['׳’]": "Z", "[אע]|ה$": "a", "ו": "v", "ב": "b"},
        **{"[כךח]": "k|h", "[צץ]": "ts|s", "ש": "S", "[פף]": "p"},
    },
    "CYRILLIC": {"дж": "j", "х": "k|h", "щ": "S", "ц": "ts|s", "г": "g|h", "[ьъ]": "", "ё": "yo|e"},
    "GREEK": {
        **{"μπ": "b|nb|np", "ντ": "d|nd|nt", "γ[κγ]": "g|ng|nk", "τζ": "j", "τσ": "ts|C", "ο[υύ]": "u"},
        **{"(?<=[αε])[υύ]": "v|f", "[εο][ιί]|[υύ]": "i", "α[ιί]": "e", "χ": "k|h", "θ": "t|s", "γ": "g|y"},
    },
    **dict.fromkeys(ABUGIDAS, _INDIC),
}
_PATTERNS = {
    script: (re.compile("|".join([*(f"({rule})" for rule in rules), "(.)"])), [*rules.values(), None])
    for script, rules in _RULES.items()
}
_ACCENTED = str.maketrans(
    {"š": "sh", "ś": "sh", "ş": "sh", "ș": "sh", "č": "ch", "ć": "ch", "ž": "zh", "ç": "s"}
)
_DIGRAPHS = [("t?ch*", "C"), ("sh", "S"), ("zh", "Z"), ("ph", "f"), ("(?<=[kgjtdb])h", ""), ("x", "ks")]
_AS_N = re.compile("m(?=[bp])|ng(?=k)")
_DOUBLED = re.compile(r"(.)(?=\1)")
_SILENT_R = re.compile("(?<=[aeiou])r(?![aeiouy])")
_NOT_A_TO_Z = re.compile("[^a-z]")
_TO_FAMILIES = {code: FAMILIES.get(chr(code)) for code in range(128)}
# The families that a letter's sound may end up in, where its neighbours or `skeletons` can change it.
_SHIFTING = {"m": ("m", "n"), "q": ("k",), "r": ("r", ""), "v": ("p", ""), "w": ("p", "")}
_KANA = regex.compile("(.)([ァィゥェォャュョ]?)")
_VIRAMA = "-"
# Without a virama, a consonant that is written twice is said twice.
_UNWRITTEN_VOWEL = re.compile(r"(?<=([^aeiouvy-]))(?=\1)")
_UNUSUAL = 0.12
_MOST_READINGS = 24


@dataclass(frozen=True)
class Sound:
    """`readings` pairs each string of sounds with its cost. The usual one comes first."""

    script: str
    readings: tuple[tuple[str, float], ...]

    @property
    def usual(self) -> str:
        return self.readings[0][0]

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(key for sounds, _ in self.readings for key in skeletons(sounds))


@lru_cache(maxsize=1 << 16)
def skeletons(sounds: str) -> frozenset[str]:
    """Consonant families for look-up. Elsewhere a `v` may be a vowel or a `b`, and an `r` may be silent."""
    forms = {sounds, sounds.replace("v", "b"), sounds.replace("v", "b", 1)}
    if "r" in sounds:
        forms |= {_SILENT_R.sub("", form) for form in forms}
    return frozenset(_DOUBLED.sub("", form.translate(_TO_FAMILIES)) for form in forms)


def possible_families(letter: str) -> set[str]:
    """Every string of families that one of `letters` can add to a key, whatever stands around it."""
    found: set[str] = set()
    for sounds in letter.split("|"):
        options = (_SHIFTING.get(sound, (FAMILIES.get(sound, ""),)) for sound in sounds)
        found.update(map("".join, product(*options)))
    return found


@lru_cache(maxsize=1 << 15)
def sound_of(word: str) -> Sound:
    script = script_of(word)
    readings = [("", 0.0)]
    certain = ""
    for letter in letters(word):
        if "|" not in letter:
            certain += letter
            continue
        choices = list(enumerate(letter.split("|")))
        longer = (
            (own + certain + sound, cost + n * _UNUSUAL) for own, cost in readings for n, sound in choices
        )
        readings, certain = sorted(longer, key=lambda reading: reading[1])[:_MOST_READINGS], ""
    distinct: dict[str, float] = {}
    for sounds, cost in readings:
        sounds += certain
        if script in ABUGIDAS or script in ABJADS:
            sounds = _UNWRITTEN_VOWEL.sub("a", sounds).replace(_VIRAMA, "")
        sounds = _DOUBLED.sub("", _AS_N.sub("n", sounds.replace("q", "k").replace("w", "v")))
        distinct.setdefault(sounds, cost)
    return Sound(script, tuple(distinct.items()))


def letters(word: str) -> Iterable[str]:
    """The readings of each letter or group of letters, parted by |."""
    script, word = script_of(word), fold(word)
    if script in ("KATAKANA", "HIRAGANA"):
        katakana = regex.sub(r"[ぁ-ゖ]", lambda kana: chr(ord(kana[0]) + 0x60), word)
        return [_kana(*pair) for pair in _KANA.findall(regex.sub("[ッー]", "", katakana))]
    if script == "HANGUL":
        syllables = [_plain(c).replace("eu", "u").replace("eo", "o").replace("ae", "e") for c in word]
        # Korean drops an `l` that opens a word, and Latin spellings keep it: Lee, Lim.
        return ["|l" * word.startswith(("이", "임", "유")), *syllables]
    if script not in _PATTERNS:
        return [_plain(char) for char in word]
    if script == "LATIN" and not (word.isascii() and word.isalpha()):
        word = _NOT_A_TO_Z.sub("", anyascii(word.translate(_ACCENTED)).lower())
    pattern, readings = _PATTERNS[script]
    return (
        _plain(match[0]) if (reading := readings[(match.lastindex or 0) - 1]) is None else reading
        for match in pattern.finditer(word)
    )


@lru_cache(maxsize=1 << 14)
def _plain(letter: str) -> str:
    if unicodedata.combining(letter) == 9:
        return _VIRAMA
    sounds = _NOT_A_TO_Z.sub("", anyascii(unicodedata.normalize("NFC", letter)).lower())
    for pattern, sound in _DIGRAPHS:
        sounds = regex.sub(pattern, sound, sounds)
    return sounds


@lru_cache(maxsize=1 << 10)
def _kana(full: str, small: str) -> str:
    """A small kana takes the place of the vowel before it: ティ is ti, and ショ is sho."""
    sounds = _plain(full)
    if not small:
        return {"fu": "fu|hu", "Ci": "Ci|ti", "tsu": "tsu|tu", "ji": "ji|di"}.get(sounds, sounds)
    opening = {"u": "v", "i": "y"}.get(sounds, sounds[:-1])
    return opening + (_plain(small)[-1] if opening in ("S", "C", "j") else _plain(small))
