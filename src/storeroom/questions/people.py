"""The other people of a corpus: their names, and where these stand in their records."""

import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex
from anyascii import anyascii

from storeroom._types import TURN, Fact, Record, Span
from storeroom.scoring.questions import Question
from storeroom.text.affixes import detach
from storeroom.text.folding import script_of
from storeroom.text.names import NameIndex

_MOST_NAMES = 32
_CAPITALISED_PAIR = regex.compile(r"(?<!\p{Latin})\p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+(?!\p{Latin}| \p{Lu})")
# Two words that stand in more of a language's records are the firm's name, or a greeting.
_COMMONEST_NAME = 0.35
_FEW_RECORDS = 8
_NEXT_WORD = regex.compile(r"\S*\s*\S*")
_LEAD_IN = 24


@dataclass(frozen=True, repr=False)
class Peer:
    """A record about someone else."""

    record: Record
    person: str
    names: tuple[Span, ...]


class People:
    """`records` have those that are most like the subject's first."""

    def __init__(self, fact: Fact, replays: Sequence[Question], records: Sequence[Record]) -> None:
        self._subjects = [name for name in fact.subjects if not regex.search(r"[\d@]", name)] or fact.subjects
        self._spellings = [(q.lang, name_at(q.text, span)) for q in replays for span in q.names]
        subject = NameIndex(self._subjects)
        own_names = dict([*_in_the_names_place(replays, records), *_capitalised(records)])
        candidates = dict.fromkeys(own_names[record.id] for record in records if record.id in own_names)
        theirs = dict(zip(candidates, subject.find_in_each(list(candidates)), strict=True))
        others = [name for name in candidates if not theirs[name]][:_MOST_NAMES]
        index, self.peers = NameIndex([*others, *self._subjects]), []
        for record, found in zip(records, index.find_in_each([own.text for own in records]), strict=True):
            if mine := [span for name in self._subjects for span in found.get(name, ())]:
                # A record about anything else still shows how its language writes the name.
                self._spellings += [(record.lang, name_at(record.text, span)) for span in mine]
            elif found:
                person = min(found, key=lambda name: (found[name][0], others.index(name)))
                self.peers.append(Peer(record, person, tuple(found[person])))
            elif (name := own_names.get(record.id)) and name in record.text and not theirs[name]:
                # Only the first names are sought by sound. The rest serve in the record that shows them.
                spans = (match.span() for match in regex.finditer(regex.escape(name), record.text))
                self.peers.append(Peer(record, name, tuple(spans)))
        self.by_script: dict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys(name_at(peer.record.text, peer.names[0]) for peer in self.peers):
            self.by_script[script_of(name)].append(name)
        for name in (*self._subjects, *(name for _, name in self._spellings)):
            self.by_script[script_of(name)] = self.by_script[script_of(name)] or _some_made_up(name, seed=0)

    def subject_like(self, lang: str, sample: str) -> str:
        """The subject's commonest whole spelling in the sample's script, by this language if it has one."""
        whole = [(tag, name) for tag, name in self._spellings if script_of(name) == script_of(sample)]
        longest = max((len(name.split()) for _, name in whole), default=0)
        whole = [(tag, name) for tag, name in whole if len(name.split()) >= min(longest, 2)]
        names = [name for tag, name in whole if tag == lang] or [name for _, name in whole]
        names = names or [name for name in self._subjects if script_of(name) == script_of(sample)]
        return Counter(names or self._subjects).most_common(1)[0][0]

    def subject_in_another_script(self, sample: str) -> str | None:
        names = (*self._subjects, *(name for _, name in self._spellings))
        return next((name for name in names if script_of(name) != script_of(sample)), None)

    def strangers_like(self, sample: str) -> list[str]:
        """At least two names that are nobody's in the corpus, so that no record has a say in what follows.
        None shares a part with the subject's, which an edit may act on."""
        own = (*self._subjects, *(name for _, name in self._spellings))
        parts, taken = set(" ".join(own).casefold().split()), self.by_script[script_of(sample)]
        names = [name for name in taken[:_MOST_NAMES] if parts.isdisjoint(name.casefold().split())]
        mixed = (f"{one.split()[0]} {other.split()[-1]}" for one in names for other in names if one != other)
        strangers = list(dict.fromkeys(name for name in mixed if name not in taken))
        return strangers if len(strangers) > 1 else _some_made_up(sample, seed=1)


def name_at(text: str, span: Span) -> str:
    return detach(text[slice(*span)], text[span[1] :])


def _capitalised(records: Sequence[Record]) -> Iterator[tuple[str, str]]:
    """A record's id, and the name in it."""
    pairs = [dict.fromkeys(_CAPITALISED_PAIR.findall(record.text)) for record in records]
    sizes = Counter(record.lang for record in records)
    counts = Counter(
        (record.lang, pair) for record, found in zip(records, pairs, strict=True) for pair in found
    )
    for record, found in zip(records, pairs, strict=True):
        most = max(_FEW_RECORDS, _COMMONEST_NAME * sizes[record.lang])
        yield from [(record.id, pair) for pair in found if counts[record.lang, pair] <= most][:1]


def _in_the_names_place(replays: Sequence[Question], records: Sequence[Record]) -> Iterator[tuple[str, str]]:
    """Where a script has no capitals, a name shows by standing between the same words as the subject's."""
    patterns = defaultdict(set)
    for replay in (replay for replay in replays if replay.names):
        start, end = replay.names[0]
        before, following = replay.text[:start].rpartition(TURN)[2], _NEXT_WORD.findall(replay.text[end:])[0]
        if (before + following).strip():
            word = r"\p{Lu}[\p{L}\p{M}]+" if replay.text[start].isupper() else r"[\p{L}\p{M}]+"
            name = " ".join([word] * len(replay.text[start:end].split()))
            lead_in = f"(?:^|{TURN})" * (len(before) <= _LEAD_IN) + regex.escape(before[-_LEAD_IN:])
            patterns[replay.lang].add(f"{lead_in}(?P<name>{name}){regex.escape(following)}")
    compiled = {lang: regex.compile("|".join(sorted(group))) for lang, group in patterns.items()}
    for record in records:
        if record.lang in compiled and (match := compiled[record.lang].search(record.text)):
            yield record.id, name_at(record.text, match.span("name"))


def made_up(name: str, rng: random.Random) -> str:
    """A name of the same script and shape: each letter swapped for another of its kind."""
    return "".join(rng.choice(_letters_like(char)) for char in name)


def _some_made_up(name: str, seed: int) -> list[str]:
    rng = random.Random(seed)
    return [made_up(name, rng) for _ in range(_FEW_RECORDS)]


def _letters_like(char: str) -> list[str]:
    if not char.isalpha():
        return [char]
    block = 0 if script_of(char) == "LATIN" else ord(char) // 128 * 128
    return [chr(code) for code in range(block, block + 128) if _kind(chr(code)) == _kind(char)] or [char]


def _kind(char: str) -> tuple[str, str, bool]:
    return unicodedata.category(char), script_of(char), anyascii(char)[:1].lower() in "aeiou"
