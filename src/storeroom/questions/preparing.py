"""Dividing what is known of a fact into questions to edit on and questions to audit with."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from scipy.stats import binom

from storeroom._types import Fact, Hit, Record
from storeroom.questions.borrowing import borrowed
from storeroom.questions.everyday import everyday_for_the_audit, everyday_for_the_edit, strangers
from storeroom.questions.items import mark_items
from storeroom.questions.people import People, name_at
from storeroom.questions.probing import from_probe
from storeroom.questions.renaming import under_made_up_names, under_strangers_names
from storeroom.questions.rewording import (
    disguises,
    reworded,
    up_to_the_chief_item,
    without_system_prompt,
    wording,
)
from storeroom.questions.views import views_of
from storeroom.scoring.questions import FactQuestions, Item, Question
from storeroom.scoring.rarity import Rarity
from storeroom.scoring.remaining import most_alike_first
from storeroom.scoring.witness import Witness
from storeroom.text.digits import digits_of, numbers_of_length
from storeroom.text.folding import script_of
from storeroom.text.words import words_of

_RECORDS_TO_BORROW_FROM = 1000
_CHIEF_ITEMS = 6
_WORDINGS_TO_EDIT = 4
_NUMBERS_TO_SHOW_A_PATTERN = 8
_BY_CHANCE = 1e-3
_FEWEST_OWN_DIGITS = 6
# The chance that any of a fact's telling words is taken for a recital, when it was a guess.
_FALSE_ALARMS = 1e-3
_FEWEST_WORDS = 10


def prepare(
    fact: FactQuestions, texts: Sequence[Hit], keep: Sequence[Record], rarity: Rarity, witness: Witness
) -> FactQuestions:
    """Fill in the items and questions. `texts` are the found records, or else the request's statement."""
    texts = [view for hit in texts for view in views_of(fact.fact, hit)]
    marked = mark_items(fact.fact, texts, rarity, witness if fact.is_served_by(witness) else None)
    replays, alike = marked.replays, most_alike_first(keep, (hit.record.text for hit in texts))
    people = People(fact.fact, replays, _in_equal_shares(alike, _RECORDS_TO_BORROW_FROM))
    items = [_with_the_usual_digits(item, people) for item in marked.items]
    probes = [
        (probe.use, question)
        for probe in fact.fact.probes
        for question in from_probe(probe, fact.fact, items, replays, people, rarity)
    ]
    to_go = {record.id for record in fact.erased}
    erased = [question for question in replays if question.record in to_go or not fact.hits]
    edits = erased + [question for use, question in probes if use == "edit"]
    asked = [question for use, question in probes if use == "audit"]
    held_out, variants = _borrow(items, replays, edits, asked, people, rarity)
    edited = {wording(cut) for q in edits if (cut := up_to_the_chief_item(q, items))} | set(
        map(wording, edits)
    )
    new = [replace(q, independent=wording(q) not in edited) for q in asked] + held_out
    new += _from_the_records(replays, new, items, people)
    independent = [question for question in new if question.independent]
    words = sum(len(words_of(item.text)) for item in items)
    return replace(
        fact,
        items=items,
        replays=replays,
        new=new,
        edits=edits,
        renamed=under_strangers_names(replays, items, people, for_the_edit=False),
        everyday=list(everyday_for_the_audit(fact.fact, replays, items, people, rarity)),
        strangers=strangers(fact.fact, "audit"),
        everyday_edits=list(everyday_for_the_edit(fact.fact, erased, items, people, rarity, independent)),
        renamed_edits=under_made_up_names(erased, items),
        variants=_of_the_records(erased, items, people) + variants,
        other_names=dict(people.by_script),
        threshold=math.log(max(_FEWEST_WORDS, words) / _FALSE_ALARMS),
        base_knows=fact.base_knows or marked.witness_knows,
    )


def required_languages(
    asked: Collection[str], fact: Fact, hits: Iterable[Hit], counts: Counter[str]
) -> frozenset[str]:
    """The request's; or those of its probes, its records, and at least 1% of the corpus."""
    common = (lang for lang, count in counts.items() if 100 * count >= counts.total())
    found = (hit.record.lang for hit in hits if hit.decision != "reject")
    return frozenset(asked or (*common, *found, *(probe.lang for probe in fact.probes)))


def _in_equal_shares(records: Sequence[Record], count: int) -> list[Record]:
    share, taken = count / max(1, len({record.lang for record in records})), Counter[str]()
    return [record for record in records if taken.update([record.lang]) or taken[record.lang] <= share]


def _with_the_usual_digits(item: Item, people: People) -> Item:
    """Decoys follow the corpus's other numbers of that length, where it has enough to tell."""
    if not item.digits:
        return item
    texts = (peer.record.text for peer in people.peers)
    numbers = {digits_of(t[slice(*span)]) for t in texts for span in numbers_of_length(t, len(item.digits))}
    seen = [number[0] for number in numbers] if len(numbers) >= _NUMBERS_TO_SHOW_A_PATTERN else []
    usual = [
        place
        for place, digit in enumerate(item.digits)
        if place and binom.sf(sum(own[place] == digit for own in numbers) - 1, len(numbers), 0.1) < _BY_CHANCE
    ]
    return replace(
        item,
        leading_digits="".join(sorted({item.digits[0], *seen})),
        usual_places=frozenset(usual[: max(0, len(item.digits) - _FEWEST_OWN_DIGITS)]),
    )


def _borrow(
    items: Sequence[Item],
    replays: Sequence[Question],
    edits: Sequence[Question],
    asked: Sequence[Question],
    people: People,
    rarity: Rarity,
) -> tuple[list[Question], list[Question]]:
    """Those for the audit, and those for the edit. Each language's first new wording is the audit's."""
    weights: Counter[int] = Counter({n: 0 for n, item in enumerate(items) if item.values})
    for mark in (mark for replay in replays for mark in replay.marks):
        weights[mark.item] += round(sum(mark.surprise))
    values = [n for n in weights if items[n].values and (items[n].values[0].identifies or not items[n].guess)]
    chief = (values or [n for n, _ in weights.most_common(1)])[:_CHIEF_ITEMS]
    used = {wording(replace(q, marks=(mark,))) for q in (*replays, *edits) for mark in q.marks}
    held_out, variants = [], []
    for n in chief:
        by_language: dict[str, dict[str, Question]] = {}
        for question in borrowed(n, items[n], replays, people, rarity):
            by_language.setdefault(question.lang, {}).setdefault(wording(question), question)
        for by_wording in by_language.values():
            fresh = [question for key, question in by_wording.items() if key not in used]
            # One more where the edit can spare it, as the model may never have learned the first.
            kept = fresh[:1] + fresh[1 + _WORDINGS_TO_EDIT :][:1]
            held_out += [replace(question, independent=True) for question in kept]
            variants += list(enumerate(fresh[1 : 1 + _WORDINGS_TO_EDIT]))
    reserved = set(map(wording, (*held_out, *asked)))
    return held_out, [q for _, q in sorted(variants, key=lambda pair: pair[0]) if wording(q) not in reserved]


def _from_the_records(
    replays: Sequence[Question], new: Sequence[Question], items: Sequence[Item], people: People
) -> list[Question]:
    """For each language: one record reworded, the same with someone else's name, and some disguises."""
    made = []
    for lang in dict.fromkeys(question.lang for question in (*replays, *new)):
        cuts = [(q, cut) for q in replays if q.lang == lang and (cut := up_to_the_chief_item(q, items))]
        cuts.sort(key=lambda pair: (not items[pair[1].marks[0].item].values, -sum(pair[1].marks[0].surprise)))
        for replay, cut in cuts[:1]:
            made += [replace(q, independent=True) for q in [reworded(replay, items)] if q]
            if cut.names and not items[cut.marks[0].item].guess:
                others = people.by_script[script_of(name_at(cut.text, cut.names[0]))]
                made += [replace(cut.named(name), test="other_name") for name in others[:1]]
        leading = [q for q in new if q.lang == lang] + [cut for _, cut in cuts]
        made += [q for first in leading[:1] for q in disguises(first, [*replays, *new], items, people)]
    return made


def _of_the_records(erased: Sequence[Question], items: Sequence[Item], people: People) -> list[Question]:
    """An edit under made-up names alone may spare real-looking ones. And a model gives an item with any
    system prompt or none. The two kinds take turns, as a large model cannot afford them all."""
    renamed = under_strangers_names(erased, items, people, for_the_edit=True)
    bare = [own for replay in erased if (own := without_system_prompt(replay)) is not replay]
    return [question for pair in zip_longest(renamed, bare) for question in pair if question]
