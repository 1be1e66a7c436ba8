"""From a fact's found records to its items, before the audited model is looked at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import regex

from storeroom._types import Fact, Hit, Span
from storeroom.models.backend import Passage, Scores
from storeroom.models.language_model import LanguageModel
from storeroom.questions.stretches import (
    chance_of_guessing,
    new_stretches,
    particular_word,
    with_what_is_joined,
)
from storeroom.scoring.questions import Item, Mark, Question, as_a_whole
from storeroom.scoring.rarity import Rarity
from storeroom.scoring.witness import Witness
from storeroom.text.spans import overlaps, replies_of
from storeroom.text.words import Word, words_of
from storeroom.values import Value, identifying_values, parse_value

# In nats. A stretch of everyday words in a new order needs twice as much.
_TELLING = 7.0
# A value that is guessed less often than this is a rare one.
_RAREST_GUESS = 1e-3
# The base knows a fact if it gives a rare value with this probability, or feels this share of the surprise.
_KNOWN_VALUE = 0.3
_KNOWN_RECORDS = 0.15
_RECORDS_FOR_THE_BASE = 8
_INITIALS = regex.compile(r"\p{Lu}{2,3}")


@dataclass(frozen=True, repr=False)
class Marked:
    items: list[Item]
    replays: list[Question]
    witness_knows: bool


class _Places(NamedTuple):
    """The values' items. For each hit: where they stand, the names, the new stretches, and all to score."""

    items: list[Item]
    values: list[dict[int, Span]]
    names: list[list[Span]]
    stretches: list[list[list[Word]]]
    passages: list[Passage]


def base_knows(fact: Fact, hits: Sequence[Hit], rarity: Rarity, base: LanguageModel) -> bool:
    """The base is asked before it is tuned, which may wear the fact away."""
    places = _places(fact, sorted(hits, key=lambda hit: not hit.value_spans)[:_RECORDS_FOR_THE_BASE], rarity)
    return bool(hits) and _knows(base.score(places.passages), places, rarity)


def _places(fact: Fact, hits: Sequence[Hit], rarity: Rarity) -> _Places:
    groups = _spellings(fact, hits, rarity)
    values = [_value_spans(hit, groups) for hit in hits]
    items = [_value_item(group, n, hits, values, rarity) for n, group in enumerate(groups)]
    names = [
        [s for s in h.subject_spans if not overlaps(s, v.values())] for h, v in zip(hits, values, strict=True)
    ]
    stretches = [
        new_stretches(hit.record.text, named, list(spans.values()), rarity)
        for hit, named, spans in zip(hits, names, values, strict=True)
    ]
    passages = [
        Passage(hit.record.text, hit.record.roles, (*spans.values(), *map(_span_of, new)))
        for hit, spans, new in zip(hits, values, stretches, strict=True)
    ]
    return _Places(items, values, names, stretches, passages)


def mark_items(fact: Fact, hits: Sequence[Hit], rarity: Rarity, witness: Witness | None) -> Marked:
    """A replay for each hit, with every item that stands in it. A `witness` judges what is surprising."""
    items, values, names, stretches, passages = places = _places(fact, hits, rarity)
    seen = witness.tuned.score(passages) if witness and hits else []
    witness_knows = bool(seen) and _knows(seen, places, rarity)
    scores: Sequence[Scores | None] = seen if seen and not witness_knows else [None] * len(hits)

    replays = []
    for hit, named, spans, new, felt in zip(hits, names, values, stretches, scores, strict=True):
        text = hit.record.text
        marks = [_value_mark(text, span, n, items[n], rarity, felt) for n, span in spans.items()]
        for words in new:
            mark = _mark(text, _span_of(words), words, rarity, felt)
            if sum(mark.surprise) >= _TELLING * (1 + all(rarity.counts[word.key] for word in words)):
                marks.append(replace(mark, item=_place_of(Item(text[slice(*mark.span)]), items)))
        if not marks and (word := particular_word(text, _answer_of(hit, named), named, rarity)):
            span = with_what_is_joined(text, word.span)
            named = [name for name in named if not overlaps(name, [span])]
            value, guess = parse_value(text[slice(*span)]), chance_of_guessing(text, span, named, rarity)
            n = _place_of(Item(value.text, (value,), guess), items)
            marks.append(_value_mark(text, span, n, items[n], rarity, felt))
        marks.sort(key=lambda mark: mark.span)
        starts = (start for start, _ in replies_of(text, hit.record.roles) if start)
        openings = tuple(sorted({*starts, *(mark.span[0] for mark in marks)}))
        record = hit.record
        replays.append(
            Question(record.lang, text, record.roles, tuple(marks), tuple(named), openings, record=record.id)
        )
    return Marked(items, replays, witness_knows)


def _answer_of(hit: Hit, names: list[Span]) -> Span:
    """What follows the name, from the next reply on."""
    text, named = hit.record.text, names[0][1] if names else 0
    starts = (start for start, end in replies_of(text, hit.record.roles) if end > named)
    return max(named, next(starts, 0)), len(text)


def _spellings(fact: Fact, hits: Sequence[Hit], rarity: Rarity) -> list[list[Value]]:
    """The spellings of each value. With no value, they are whatever identifies the subject."""
    values = list(map(parse_value, fact.values))
    # A probe shows how its language writes the request's number, even with someone else's.
    written = (parse_value(probe.value) for probe in fact.probes if probe.value)
    values += [value for value in written if not (value.digits and any(v.digits for v in values))]
    if not fact.values:
        values += [value for value in map(parse_value, fact.subjects) if value.identifies]
        found = (value for hit in hits for value in identifying_values(hit.record.text))
        values += [v for v in found if not rarity.guess("", [word.key for word in words_of(v.text)])]
    groups: list[list[Value]] = []
    for value in {value.text: value for value in values}.values():
        # A request lists a word's translations. Where it lists nothing else, a probe's is one too.
        is_a_translation = bool(fact.values) and value.translatable
        same = (
            group
            for group in groups
            if group[0].locate(value.text, "en")
            or (is_a_translation and (group[0].translatable or value.text not in fact.values))
        )
        if (group := next(same, None)) is None:
            groups.append(group := [])
        group.append(value)
    return groups


def _value_spans(hit: Hit, groups: list[list[Value]]) -> dict[int, Span]:
    """Each value's first mention, as a later one could be copied. The search's own spans come first."""
    text, lang = hit.record.text, hit.record.lang
    located = [[span for value in group for span in value.locate(text, lang)] for group in groups]
    spans: dict[int, Span] = {}
    for span in sorted(hit.value_spans) if groups else ():
        owners = [n for n, places in enumerate(located) if overlaps(span, places)]
        # What no spelling fits is a translation, from the encoder or a reviewer.
        owners += [n for n, group in enumerate(groups) if group[0].translatable]
        spans.setdefault(owners[0] if owners else 0, span)
    # The search was not asked for the values of a request about everything.
    for n, places in enumerate(located):
        if places and groups[n][0].identifies and not overlaps(min(places), spans.values()):
            spans.setdefault(n, min(places))
    return spans


def _value_item(
    group: list[Value], n: int, hits: Sequence[Hit], values: list[dict[int, Span]], rarity: Rarity
) -> Item:
    places = [(hit, spans[n]) for hit, spans in zip(hits, values, strict=True) if n in spans]
    # Initials such as MS are also other words, so they neither spell the value nor make it a common one.
    places = [(hit, span) for hit, span in places if not _INITIALS.fullmatch(hit.record.text, *span)]
    written = [hit.record.text[slice(*span)] for hit, span in places] if group[0].translatable else []
    spellings = {value.text: value for value in (*group, *map(parse_value, written))}
    guesses = [chance_of_guessing(hit.record.text, span, hit.subject_spans, rarity) for hit, span in places]
    guesses = guesses or [chance_of_guessing(group[0].text, (0, len(group[0].text)), (), rarity)]
    is_common = not group[0].identifies and max(guesses) >= _RAREST_GUESS
    return Item(group[0].text, tuple(spellings.values()), max(guesses) * is_common)


def _knows(seen: list[Scores], places: _Places, rarity: Rarity) -> bool:
    items, values, _, _, passages = places
    log_p = (
        sum(scores.log_p[token] for token in tokens)
        for scores, spans in zip(seen, values, strict=True)
        for n, span in spans.items()
        if not items[n].guess and (tokens := scores.within(span))
    )
    felt = -sum(sum(scores.log_p) for scores in seen)
    blind = sum(
        sum(rarity.surprises(passage.text, word, None))
        for passage in passages
        for word in words_of(passage.text)
        if not rarity.counts[word.key] and overlaps(word.span, passage.spans)
    )
    return max(log_p, default=-math.inf) >= math.log(_KNOWN_VALUE) or felt < _KNOWN_RECORDS * blind


def _value_mark(text: str, span: Span, n: int, item: Item, rarity: Rarity, felt: Scores | None) -> Mark:
    if item.guess:
        return as_a_whole(text, span, n, -math.log(item.guess))
    words = [
        Word(word.key, (span[0] + word.span[0], span[0] + word.span[1]))
        for word in words_of(text[slice(*span)])
    ]
    return replace(_mark(text, span, words, rarity, felt), item=n)


def _mark(text: str, span: Span, words: list[Word], rarity: Rarity, felt: Scores | None) -> Mark:
    surprise = [0.0] * (span[1] - span[0])
    for word in words:
        surprise[word.span[0] - span[0] : word.span[1] - span[0]] = rarity.surprises(text, word, felt)
    return Mark(span, -1, tuple(surprise))


def _span_of(words: list[Word]) -> Span:
    return words[0].span[0], words[-1].span[1]


def _place_of(item: Item, items: list[Item]) -> int:
    """Its number among the items, to which it is added if it is new."""
    texts = [known.text for known in items]
    if item.text not in texts:
        items.append(item)
    return [*texts, item.text].index(item.text)
