"""Reading records closely. Of a long one, only the overlapping windows that could add something."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from storeroom._progress import track
from storeroom._types import Fact, Record, Span
from storeroom.search.searchable import LONG, is_a_copy, searchable
from storeroom.search.sightings import NEARBY, Hinted, Names, Sighting, Watch
from storeroom.text.mentions import Mention
from storeroom.text.spans import outermost, overlaps

_WINDOW = 6000
# A name at a window's edge may be cut, so it is left to the next.
_EDGE = 100
_OVERLAP = NEARBY + 4 * _EDGE
_WINDOWS_AT_ONCE = 20
_RECORDS_AT_ONCE = 2000
_ENOUGH = 20
_ENOUGH_PARTS = 1000


@dataclass(repr=False)
class _SoFar:
    """`settled` once the value identifies the subject, or stands near the whole name."""

    mentions: dict[Span, Mention] = field(default_factory=dict)
    values: list[Span] = field(default_factory=list)
    embedded: list[Span] = field(default_factory=list)
    exact_names: int = 0
    identifies: bool = False
    in_pieces: bool = False
    settled: bool = False

    def needs(self, number: int, hinted: Hinted) -> bool:
        named, in_full, valued, by_itself = (number in facts for facts in hinted[:-1])
        return (
            (named and self.exact_names < _ENOUGH and (len(self.mentions) < _ENOUGH_PARTS or in_full))
            or (valued and len(self.values) < _ENOUGH)
            or (valued and (named or by_itself) and not self.settled)
        )

    def add(self, seen: Sighting, start: int, inside: range) -> None:
        def kept(span: Span) -> list[Span]:
            return [(start + span[0], start + span[1])] * (span[0] in inside and span[1] in inside)

        mentions = [mention._replace(span=span) for mention in seen.mentions for span in kept(mention.span)]
        values = [span for value in seen.values for span in kept(value)]
        exact = [m.span for m in mentions if m.kind == "full" and m.is_exact]
        self.mentions.update((mention.span, mention) for mention in mentions)
        self.values += values
        self.embedded += [span for number in seen.embedded for span in kept(number)]
        self.exact_names += len(exact)
        self.identifies |= seen.identifies and bool(values)
        self.in_pieces |= seen.in_pieces
        self.settled |= self.identifies or any(overlaps((a - NEARBY, b + NEARBY), exact) for a, b in values)


def sight(facts: Sequence[Fact], records: Sequence[Record]) -> list[list[Sighting]]:
    """Each fact's sightings, from one pass over the records."""
    watch = Watch(facts)
    sightings: list[list[Sighting]] = [[] for _ in facts]
    batches = [records[at : at + _RECORDS_AT_ONCE] for at in range(0, len(records), _RECORDS_AT_ONCE)]
    for batch in track(batches, "Searching records"):
        for number, sighting in chain.from_iterable(sight_each(watch, list(map(searchable, batch)))):
            sightings[number].append(sighting)
    return sightings


def sight_each(
    watch: Watch, records: Sequence[Record], known: Mapping[str, Names] | None = None
) -> Iterator[list[tuple[int, Sighting]]]:
    """For each record, each fact's number with its sighting."""
    short = watch.sight([record for record in records if len(record.text) <= LONG], known or {})
    return (list(_in_windows(watch, own)) if len(own.text) > LONG else next(short) for own in records)


def _windows(watch: Watch, record: Record, facts: Mapping[int, _SoFar]) -> Iterator[tuple[int, str, Hinted]]:
    every = range(0, len(record.text) - _OVERLAP, _WINDOW - _OVERLAP)
    starts = [start for start in every if not is_a_copy(record, (start, start + _WINDOW))]
    for some in (starts[at : at + _WINDOWS_AT_ONCE] for at in range(0, len(starts), _WINDOWS_AT_ONCE)):
        texts = [record.text[start : start + _WINDOW] for start in some]
        lacks_names = sum(found.exact_names >= _ENOUGH for found in facts.values()) < len(watch)
        yield from zip(some, texts, watch.hinted(texts, record.lang, lacks_names), strict=True)


def _in_windows(watch: Watch, record: Record) -> Iterator[tuple[int, Sighting]]:
    facts: dict[int, _SoFar] = {}
    for start, text, hinted in _windows(watch, record, facts):
        wanted = {n for n in hinted.named | hinted.valued if facts.setdefault(n, _SoFar()).needs(n, hinted)}
        is_last = start + _WINDOW >= len(record.text)
        inside = range(_EDGE if start else 0, len(text) + 1 - (0 if is_last else _EDGE))
        for n, seen in (
            watch.read(Record(record.id, record.lang, text), wanted, hinted.digits) if wanted else ()
        ):
            facts[n].add(seen, start, inside)
    for n in sorted({*facts, *watch.owners(record.fields)}):
        found = facts.get(n, _SoFar())
        spans = (tuple(outermost(spans)) for spans in (found.values, found.embedded))
        mentions, owned = tuple(found.mentions.values()), watch.owned(n, record)
        sighting = Sighting(
            record, mentions, owned, next(spans), found.identifies, next(spans), found.in_pieces
        )
        if sighting.shows_something:
            yield n, sighting
