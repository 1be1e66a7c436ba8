"""The small words in and around a name: titles, particles and initials."""

import regex

from storeroom.text.folding import WORD, fold, script_of
from storeroom.text.function_words import FUNCTION_WORDS
from storeroom.text.likeness import distance
from storeroom.text.sounds import Sound, sound_of

_TITLES = """mr mrs ms miss mx dr prof professor sir madam mme mlle herr frau sr sra srta señor señora
don doña jr shri sri smt shrimati kumari thiru thirumathi selvi ji sahab saab bhai garu janab pak ibu
श्री श्रीमती सुश्री डॉ जी साहब শ্রী শ্রীমতী ডঃ বাবু திரு திருமதி செல்வி டாக்டர் அவர்கள் శ్రీ గారు
جناب صاحب محترمہ ڈاکٹر السيد السيدة الدكتور آقای خانم دکتر מר גברת
господин госпожа доктор κύριος κυρία 씨 님"""
_PARTICLES = (
    "al el ul ur ud de del da das dos di du la le van von der den bin binti bint ibn ben بن ال אל बिन अल"
)
_LETTER_NAMES = "e bi si di i ef ji ech ai je ke el em en o pi kyu ar es ti yu vi dablyu eks vai zed"
_PATRONYMIC = regex.compile(r".+(?:[евоь]ич|[ео]вн|[eo]vich|[eo]vna).{0,2}")

DOTS = (".", "॰", "۔")
TITLES = frozenset(map(fold, _TITLES.split()))
PARTICLES = frozenset(map(fold, _PARTICLES.split()))
_SPOKEN = dict(zip("abcdefghijklmnopqrstuvwxyz", map(sound_of, _LETTER_NAMES.split()), strict=True))


def parts_of(name: str) -> list[str]:
    """The name's words, without a title at either end. A title that is half the name may be a name."""
    parts = [fold(word) for word in WORD.findall(name)]
    for end in (0, 0, -1):
        if parts[end:] and parts[end] in TITLES and (len(parts) > 2 or (end == 0 and name[:5].count("."))):
            parts.pop(end)
    return parts


def is_filler(word: str) -> bool:
    """Whether the word may stand between two parts of a name and leave it the same name."""
    word = fold(word)
    one_letter = len(word) == 1 and script_of(word) in ("LATIN", "CYRILLIC", "GREEK")
    return one_letter or word in TITLES or word in PARTICLES or bool(_PATRONYMIC.fullmatch(word))


def may_be_an_initial(word: str, dotted: bool) -> bool:
    """Whether `is_initial_of` could hold for some part, or the word could stand between two initials."""
    if len(word) == 1 or len(fold(word)) == 1:
        return True
    if not _may_be_a_letter(word, dotted):
        return False
    spoken = any(_names_the_letter(sound_of(word), letter, dotted) for letter in _SPOKEN)
    return spoken or (dotted and _is_one_sign(word))


def _names_the_letter(sound: Sound, letter: str, dotted: bool) -> bool:
    return distance(sound, _SPOKEN[letter]) <= (0.3 if dotted else 0.0)


def _is_one_sign(word: str) -> bool:
    return len(regex.findall(r"\X", word)) == 1


def _may_be_a_letter(word: str, dotted: bool) -> bool:
    """In a script without capitals. के is "of" far more often than it is K."""
    return (
        not word.isascii() and word.lower() == word.upper() and (dotted or fold(word) not in FUNCTION_WORDS)
    )


def is_initial_of(word: str, dotted: bool, part: str) -> bool:
    """Whether the word is the part's first letter: R, Р., ரா., or its English name, as in आर."""
    own, whole = sound_of(word), sound_of(part)
    if len(fold(word)) == 1 and word.isupper():
        same_letter = fold(word) == part[0]
        return same_letter or (own.script != whole.script and own.usual[:1] == whole.usual[:1])
    if not _may_be_a_letter(word, dotted):
        return False
    spoken = part[0] in _SPOKEN and _names_the_letter(own, part[0], dotted)
    opening = dotted and _is_one_sign(word) and own.usual[:1] == whole.usual[:1]
    return spoken or opening
