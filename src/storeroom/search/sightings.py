"""What each record shows of a fact's subject and value, before anything is made of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

from storeroom._types import Fact, Record, Span
from storeroom.inputs.rows import without_point
from storeroom.search.record_numbers import RecordNumbers
from storeroom.search.sieve import Sieve
from storeroom.text.digits import is_part_of_something_else
from storeroom.text.mentions import Mention
from storeroom.text.names import NameIndex, spans_in_full
from storeroom.text.noise import without_noise
from storeroom.text.spans import outermost
from storeroom.values import parse_value
from storeroom.values.number import DIGITS_THAT_IDENTIFY

# In a document, a name and a value with more characters than this between them may have no tie.
NEARBY = 600
# In these a name is neither respelled nor inflected: Paula Martins is another person than Paul Martin.
KEEP_NAMES = ("en", "es", "fr", "it", "pt", "id", "ms")

# The document or chat that a record is one line of, and the line's number.
Place = tuple[str, int]
NOWHERE: Place = ("", 0)
Names = Mapping[str, list[Mention]]
# A record's mentions, with each fact's number.
Mentions = tuple[tuple[int, tuple[Mention, ...]], ...]


@dataclass(frozen=True, repr=False)
class Sighting:
    """`owned` is whether the record's fields are the subject's, and None if it has none of them.

    `values` stand by themselves, and `embedded` among other digits. `in_pieces` is a number that is
    broken up by other text.
    """

    record: Record
    mentions: tuple[Mention, ...]
    owned: bool | None
    values: tuple[Span, ...]
    identifies: bool
    embedded: tuple[Span, ...]
    in_pieces: bool
    place: Place = NOWHERE

    @property
    def shows_something(self) -> bool:
        return bool(self.mentions or self.owned or self.identifies or self.embedded or self.in_pieces)


class Hinted(NamedTuple):
    """The facts that a text may name, those that it may name in full, those whose value it may hold, and
    those of them that the value may identify by itself."""

    named: set[int]
    in_full: set[int]
    valued: set[int]
    by_itself: set[int]
    digits: Sequence[str]


def word_spellings(fact: Fact) -> list[str]:
    """The known spellings of a value that is not a number. A probe's `value` is one of them."""
    spellings = (*fact.values, *(probe.value for probe in fact.probes)) if fact.values else ()
    return [value for value in dict.fromkeys(spellings) if value and not parse_value(value).digits]


def numbers_of(fact: Fact) -> list[str]:
    return list(dict.fromkeys(filter(None, (parse_value(value).digits for value in fact.values))))


class Watch:
    """Looks for all the facts at once. A record is read closely only for those that it may be about."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._lookouts = [_Lookout(fact) for fact in facts]
        self._by_name: dict[str, set[int]] = defaultdict(set)
        self._by_digits: dict[str, set[int]] = defaultdict(set)
        self._by_field: dict[tuple[str, str], set[int]] = defaultdict(set)
        for number, lookout in enumerate(self._lookouts):
            for name in (*lookout.fact.subjects, *lookout.codes):
                self._by_name[name].add(number)
            for digits in lookout.numbers:
                self._by_digits[digits].add(number)
            for key, value in lookout.fact.where[:1]:
                self._by_field[key, _plain(value)].add(number)
        self._names = NameIndex(self._by_name)
        self._words = NameIndex((word for own in self._lookouts for word in own.words), of_people=False)
        self.fields = {key for fact in facts for key, _ in fact.where}
        self.sieve = Sieve(self._by_digits)
        self._codes = {code for lookout in self._lookouts for code in lookout.codes}
        values = ((n, value) for n, lookout in enumerate(self._lookouts) for value in lookout.values)
        self._clued = [(number, value) for number, value in values if value.has_clues]

    def __len__(self) -> int:
        return len(self._lookouts)

    def owners(self, fields: Mapping[str, str]) -> set[int]:
        """The facts whose first `where` field is among these."""
        return {n for key in self.fields for n in self._by_field.get((key, _plain(fields.get(key, ""))), ())}

    def by_clue(self, text: str) -> set[int]:
        """The facts whose value may identify the subject here, though the sieve does not look for it."""
        return {number for number, value in self._clued if value.may_identify(text)}

    def owned(self, number: int, record: Record) -> bool | None:
        return self._lookouts[number].owned(record)

    def names_in_each(self, texts: Sequence[str]) -> Sequence[Names]:
        return self._names.mentions_in_each(texts)

    def lone_parts(self, names: Names, with_spans: bool) -> Mentions | None:
        """Each fact's number with its mentions, or None if any is more than one part of a name.

        Without spans, many records have the same, and are weighed once.
        """
        parts: dict[int, tuple[Mention, ...]] = {}
        for name, mentions in names.items():
            for mention in mentions:
                if mention.kind != "part" or name in self._codes:
                    return None
                own = mention if with_spans else mention.anywhere()
                for number in self._by_name[name]:
                    parts[number] = (*parts.get(number, ()), own)
        return tuple(parts.items())

    def sight(
        self, records: Sequence[Record], known: Mapping[str, Names]
    ) -> Iterator[list[tuple[int, Sighting]]]:
        """For each record, each fact's number with its sighting. Some texts' names are `known` already."""
        new = [record.text for record in records if record.text not in known]
        known = {**known, **dict(zip(new, self.names_in_each(new), strict=True))}
        names = [known[record.text] for record in records]
        digits = [self.sieve.sift(record.text, record.lang) for record in records]
        concerned = [
            self.owners(record.fields).union(
                self.by_clue(record.text), _facts_of(named, self._by_name), _facts_of(held, self._by_digits)
            )
            for record, named, held in zip(records, names, digits, strict=True)
        ]
        texts = [
            record.text * self._has_words(facts) for record, facts in zip(records, concerned, strict=True)
        ]
        for own in zip(records, concerned, names, self._words.mentions_in_each(texts), digits, strict=True):
            yield [pair for pair in self._read(*own) if pair[1].shows_something]

    def hinted(self, texts: Sequence[str], lang: str, names_alone: bool) -> Iterator[Hinted]:
        """Quickly, for each text. Without `names_alone`, names are sought only beside a value."""
        values = list(map(self._values_hinted, texts, repeat(lang), self._words.hints_in_each(texts)))
        to_read = [text * bool(names_alone or own[0]) for text, own in zip(texts, values, strict=True)]
        for names, own in zip(self._names.hints_in_each(to_read), values, strict=True):
            in_full = _facts_of(filter(names.get, names), self._by_name)
            yield Hinted(_facts_of(names, self._by_name), in_full, *own)

    def _values_hinted(
        self, text: str, lang: str, words: Collection[str]
    ) -> tuple[set[int], set[int], Sequence[str]]:
        digits, prose = self.sieve.sift(text, lang), without_noise(text)
        codes = _facts_of(self._codes.intersection(words), self._by_name)
        by_itself = codes | _facts_of(digits, self._by_digits) | self.by_clue(text)
        valued = {n for n, own in enumerate(self._lookouts) if own.may_hold_a_value(prose, lang, words)}
        return valued | by_itself, by_itself, digits

    def read(
        self, record: Record, facts: set[int], digits: Collection[str]
    ) -> Iterator[tuple[int, Sighting]]:
        """For these facts, even if nothing is seen."""
        words = self._words.mentions(record.text) if self._has_words(facts) else {}
        return self._read(record, facts, self._names.mentions(record.text), words, digits)

    def _has_words(self, facts: set[int]) -> bool:
        return any(self._lookouts[number].words for number in facts)

    def _read(
        self, record: Record, facts: set[int], names: Names, words: Names, digits: Collection[str]
    ) -> Iterator[tuple[int, Sighting]]:
        spans, numbers = spans_in_full(words, record.lang not in KEEP_NAMES), RecordNumbers(record)
        for number in sorted(facts):
            yield number, self._lookouts[number].sight(record, names, spans, numbers, digits)


def _facts_of(keys: Iterable[str], facts: Mapping[str, set[int]]) -> set[int]:
    return {number for key in keys for number in facts[key]}


class _Lookout:
    def __init__(self, fact: Fact) -> None:
        self.fact = fact
        self.words = [word for word in word_spellings(fact) if parse_value(word).indexed]
        self.numbers = numbers_of(fact)
        self.codes = [word for word in self.words if parse_value(word).identifies]
        self.values = list(map(parse_value, fact.values))
        self._has_letters = any(value.digits and value.text.lower().islower() for value in self.values)

    def mentions(self, names: Names) -> tuple[Mention, ...]:
        return tuple(mention for name in self.fact.subjects for mention in names.get(name, ()))

    def may_hold_a_value(self, text: str, lang: str, words: Collection[str]) -> bool:
        return any(word in words for word in self.words) or any(
            value.variants(text, lang) for value in self.values
        )

    def sight(
        self,
        record: Record,
        names: Names,
        words: Mapping[str, list[Span]],
        numbers: RecordNumbers,
        possible: Collection[str],
    ) -> Sighting:
        values = [span for word in self.words for span in words.get(word, ())]
        values += [span for value in self.values for span in value.variants(record.text, record.lang)]
        identifies = any(code in words for code in self.codes)
        identifies |= any(value.identifies_in(record.text) for value in self.values)
        embedded: list[Span] = []
        sought = [digits for digits in self.numbers if digits in possible]
        for digits in sought:
            for span, alone in numbers.locate(digits):
                if self._has_letters or not is_part_of_something_else(record.text, span):
                    (values if alone else embedded).append(span)
                    identifies |= alone and len(digits) >= DIGITS_THAT_IDENTIFY
        in_pieces, owned = any(map(numbers.holds_in_pieces, sought)), self.owned(record)
        return Sighting(
            record,
            self.mentions(names),
            owned,
            tuple(outermost(values)),
            identifies,
            tuple(embedded),
            in_pieces,
        )

    def owned(self, record: Record) -> bool | None:
        own = [(_plain(record.fields.get(key, "")), _plain(value)) for key, value in self.fact.where]
        if any(field and field != value for field, value in own):
            return False
        return True if own and all(field for field, _ in own) else None


def _plain(field: str) -> str:
    return without_point(field).casefold()
