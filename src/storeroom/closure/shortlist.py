"""The sightings of a corpus that is too large to hold.

Whether a mention counts is known only once the whole corpus has been seen, and most turn out to be
someone else's. So they wait in a temporary file, and only those that count come back into memory.
"""

import contextlib
import json
import tempfile
from collections.abc import Sequence

from storeroom._types import Record
from storeroom.closure.identity import Identity
from storeroom.closure.sightings import Sighting
from storeroom.text.mentions import Mention

_IN_MEMORY = 1 << 24


def packed(record: Record, sightings: Sequence[tuple[int, Sighting]] = ()) -> str:
    """A line of JSON, with each fact's number beside its sighting."""
    seen = [
        (number, own.mentions, own.owned, own.values, own.identifies, own.embedded, own.in_pieces)
        for number, own in sightings
    ]
    plain = record.id, record.lang, record.text, record.roles, record.lang_guessed, record.fields
    return json.dumps([*plain, seen]) + "\n"


def unpacked(line: str | bytes) -> tuple[Record, list[tuple[int, Sighting]]]:
    record_id, lang, text, roles, guessed, fields, seen = json.loads(line)
    record, sightings = Record(record_id, lang, text, tuple(roles), guessed, fields), []
    for number, mentions, owned, values, identifies, embedded, in_pieces in seen:
        names = tuple(
            Mention(tuple(span), kind, tuple(map(tuple, own)), *rest) for span, kind, own, *rest in mentions
        )
        values, embedded = tuple(map(tuple, values)), tuple(map(tuple, embedded))
        sightings.append((number, Sighting(record, names, owned, values, identifies, embedded, in_pieces)))
    return record, sightings


class Shortlist(contextlib.ExitStack):
    def __init__(self, facts: int) -> None:
        super().__init__()
        self._waiting = self.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
        self.identities = [Identity() for _ in range(facts)]

    def add(self, lines: str) -> None:
        self._waiting.write(lines.encode())
        for line in lines.splitlines():
            for number, sighting in unpacked(line)[1]:
                self.identities[number].add(sighting.mentions)

    def sightings(self) -> list[list[Sighting]]:
        kept: list[list[Sighting]] = [[] for _ in self.identities]
        self._waiting.seek(0)
        for line in self._waiting:
            for number, sighting in unpacked(line)[1]:
                if self.identities[number].counts(sighting):
                    kept[number].append(sighting)
        return kept
