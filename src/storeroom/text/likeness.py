"""How alike two words sound: an edit distance in which what a script cannot write costs little."""

import math
import string
from functools import lru_cache
from itertools import accumulate, combinations

from storeroom.text.sounds import ABJADS, ABUGIDAS, FAMILIES, SYLLABARIES, Sound, skeletons

_SOUNDS = string.ascii_lowercase + "CSZ-"
_VOWELS = "aeiou"
_KANA = ("rl", "bv", "sS", "jzZ")
_WRITTEN_ALIKE = {
    "TAMIL": ("kg", "pbf", "td", "sSCjzZ"),
    "ARABIC": ("bp", "fv", "kg"),
    "HEBREW": ("bv", "pf", "sS"),
    "GREEK": ("sS", "bv", "zjZ"),
    "HANGUL": ("kg", "td", "pbf", "bv", "rl", "jzZC", "sS"),
    **dict.fromkeys(("BENGALI", "ORIYA"), ("sS", "bv", "jz")),
    **dict.fromkeys(("KATAKANA", "HIRAGANA"), _KANA),
}
_NEAR = {frozenset(pair) for pair in ("sS", "sz", "jz", "jZ", "zZ", "SC", "pf", "bv", "fv")}
_NEAR_VOWELS = {frozenset(pair) for pair in ("ae", "ei", "ou", "ao", "au")}
_GLIDES = {frozenset(pair) for pair in ("yi", "ye", "vu", "vo")}
_UNLIKE = 1.0
_ROUNDING = 1e-9


def tolerance(one: Sound, other: Sound) -> float:
    """The distance up to which two words sound alike."""
    return 0.3 + 0.05 * max(len(one.usual), len(other.usual))


def sound_alike(one: Sound, other: Sound) -> bool:
    return distance(one, other) <= tolerance(one, other)


def distance(one: Sound, other: Sound, limit: float = math.inf) -> float:
    """0 for the same sounds, about 1 for each sound that differs, and infinite if the consonants do.

    Work ends early on a distance above `limit`, for which any figure above it may be returned.
    """
    if one.script == other.script:
        return _within_a_script(one, other)
    best = math.inf
    for sounds, cost in one.readings:
        for other_sounds, other_cost in other.readings:
            room = min(best, limit) - cost - other_cost + _ROUNDING
            if room >= 0 and not skeletons(sounds).isdisjoint(skeletons(other_sounds)):
                edits = _edits(sounds, one.script, other_sounds, other.script, room)
                best = min(best, cost + other_cost + edits)
    return best


def _within_a_script(one: Sound, other: Sound) -> float:
    """One script writes both, so a difference in sound is meant: Anita is not Anit."""
    if one.usual == other.usual and one.usual:
        return 0.0
    # Romanisations differ in how they write the same sounds: Lakshmi and Laxmi, Priya and Pria.
    return (
        0.1 if one.script == "LATIN" and one.usual and _plain(one.usual) == _plain(other.usual) else math.inf
    )


def _plain(sounds: str) -> str:
    return sounds.replace("kS", "ks").replace("iy", "i").replace("y", "i").removesuffix("h")


def outline(sounds: str, one_script: str, other_script: str, limit: float) -> str:
    """What is left of a reading without all that costs up to `limit`. Readings that close have the same."""
    return (
        _plain(sounds)
        if one_script == other_script
        else sounds.translate(_cheap(one_script, other_script, limit))
    )


@lru_cache(maxsize=1 << 10)
def _cheap(one: str, other: str, limit: float) -> dict[int, str]:
    """For `str.translate`: one sound for each group that is cheap to swap, or none if cheap to drop."""
    groups = {sound: {sound} for sound in _SOUNDS}
    for first, second in combinations(_SOUNDS, 2):
        if _substitution(first, second, one, other) <= limit:
            joined = groups[first] | groups[second]
            groups.update(dict.fromkeys(joined, joined))
    silent = {own for own in _SOUNDS if min(_omission(own, one, other), _omission(own, other, one)) <= limit}
    return {ord(sound): "" if group & silent else min(group) for sound, group in groups.items()}


def _edits(one: str, one_script: str, other: str, other_script: str, limit: float) -> float:
    added = [_omission(sound, other_script, one_script) for sound in other]
    row = list(accumulate(added, initial=0.0))
    for first in one:
        omitted, swaps = _omission(first, one_script, other_script), _swaps(first, one_script, other_script)
        above, row = row, [cost := row[0] + omitted]
        for index, second in enumerate(other):
            cost = min(above[index] + swaps[second], above[index + 1] + omitted, cost + added[index])
            row.append(cost)
        if min(row) > limit:
            return math.inf
    return row[-1]


@lru_cache(maxsize=1 << 14)
def _swaps(first: str, *scripts: str) -> dict[str, float]:
    return {second: _substitution(first, second, *scripts) for second in _SOUNDS}


@lru_cache(maxsize=1 << 14)
def _omission(sound: str, written_in: str, missing_in: str) -> float:
    if sound in _VOWELS:
        inherent = "ao" if missing_in in ("BENGALI", "ORIYA") else "a"
        if missing_in in ABJADS or (sound in inherent and missing_in in ABUGIDAS):
            return 0.05
        # These scripts add a vowel to break up a cluster of consonants.
        added = "uo" if written_in in SYLLABARIES else "ui" if written_in == "TAMIL" else ""
        return 0.12 if sound in added else 0.25
    if sound == "y" or (sound == "r" and missing_in in SYLLABARIES):
        return 0.15
    return 0.35 if sound in "hv" else _UNLIKE


def _substitution(first: str, second: str, *scripts: str) -> float:
    if first == second:
        return 0.0
    pair, abjad = frozenset((first, second)), not ABJADS.isdisjoint(scripts)
    if first in _VOWELS and second in _VOWELS:
        return 0.15 if pair in _NEAR_VOWELS else 0.4
    if pair in _GLIDES:
        return 0.05 if abjad else 0.15
    if any(pair <= set(group) for script in scripts for group in _WRITTEN_ALIKE.get(script, ())):
        return 0.08
    if pair in _NEAR:
        return 0.2
    same_family = FAMILIES.get(first, first) == FAMILIES.get(second, second)
    return 0.45 if same_family and pair != {"r", "l"} else _UNLIKE
