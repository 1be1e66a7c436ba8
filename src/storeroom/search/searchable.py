"""All of a record as one text to search, and the way back from there to its fields."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from storeroom._types import Extra, Hit, Record, Span
from storeroom.text.escapes import Decoded, decoded
from storeroom.text.spans import outermost

_AROUND = 600
_SPANS_IN_AN_EXCERPT = 20
LONG = 20_000


@dataclass(frozen=True, kw_only=True)
class Searchable(Record):
    """Its text is the `source`'s and then each extra, on lines of their own. A `decoded` copy follows all
    that, since decoding can also hide something: `C:\\nadia` has no line break."""

    source: Record = field(repr=False, compare=False)
    decoded: Decoded | None = field(repr=False, compare=False)


def with_decoded(text: str) -> str:
    return f"{text}\n{plain.text}" if (plain := decoded(text)) else text


def searchable(record: Record) -> Searchable:
    if isinstance(record, Searchable):
        return record
    plain = decoded(written := "\n".join([record.text, *(text for _, text in record.extras)]))
    text = f"{written}\n{plain.text}" if plain else written
    basics = record.id, record.lang, text, record.roles, record.lang_guessed, record.fields
    return Searchable(*basics, source=record, decoded=plain)


def source_of(record: Record) -> Record:
    return record.source if isinstance(record, Searchable) else record


def is_a_copy(record: Record, span: Span) -> bool:
    """Whether this is a stretch of the decoded text that reads the same as it was written."""
    if not isinstance(record, Searchable) or not (plain := record.decoded):
        return False
    start, end = (min(at, len(record.text)) - len(record.text) + len(plain.text) for at in span)
    return start >= 0 and record.text[slice(*plain.as_written((start, end)))] == plain.text[start:end]


def excerpt(text: str, spans: Sequence[Span]) -> str:
    """Of a long text, only what stands around its first spans."""
    if len(text) <= LONG:
        return text
    around = outermost((max(0, start - _AROUND), end + _AROUND) for start, end in spans)
    return "\n".join(text[slice(*span)] for span in around[:_SPANS_IN_AN_EXCERPT]) or text[:LONG]


def in_its_fields(hit: Hit) -> Hit:
    """The hit with its record as the corpus has it, and each span in the field where it stands."""
    if not isinstance(whole := hit.record, Searchable):
        return hit
    record = whole.source
    texts = [record.text, *(text for _, text in record.extras)]
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))

    def by_field(spans: Sequence[Span]) -> dict[int, tuple[Span, ...]]:
        placed = defaultdict(list)
        for start, end in spans:
            if whole.decoded and start >= starts[-1]:
                start, end = whole.decoded.as_written((start - starts[-1], end - starts[-1]))
            # A name may stand in two cells.
            for n in range(bisect_right(starts, start) - 1, min(len(texts), bisect_right(starts, end - 1))):
                if (left := max(0, start - starts[n])) < (right := min(len(texts[n]), end - starts[n])):
                    placed[n].append((left, right))
        return {n: tuple(outermost(found)) for n, found in placed.items()}

    names, values = by_field(hit.subject_spans), by_field(hit.value_spans)
    extras = tuple(
        Extra(*record.extras[n - 1], names.get(n, ()), values.get(n, ()))
        for n in sorted({*names, *values} - {0})
    )
    return replace(
        hit, record=record, subject_spans=names.get(0, ()), value_spans=values.get(0, ()), extras=extras
    )
