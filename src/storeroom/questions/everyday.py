"""The questions that anyone would ask about a person, such as when they were born.

A model learns what a record means. Kept from a date after "your birth date is", it still gives it after
"was born on", and other people's records may hold no such wording.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import cycle
from typing import Any, Literal, NamedTuple

import regex
import yaml

from storeroom._types import SUBJECT, TURN, Fact
from storeroom.questions.people import People, name_at
from storeroom.questions.rewording import wording
from storeroom.scoring.questions import Item, Mark, Question
from storeroom.scoring.rarity import Rarity
from storeroom.text.folding import UNSPACED

_IN_WORDS = ("home", "work", "health", "conduct", "anything")
_TOPICS = {
    "date": ("birth",),
    "address": ("home",),
    "number": ("contact", "papers"),
    "code": ("contact", "papers"),
    "term": _IN_WORDS,
    "statement": _IN_WORDS,
    "stretch": ("birth", *_IN_WORDS),
}
# In each language, the most surprising first.
_MOST_VALUES = 6
_MOST_ENDINGS = 48
_LONGEST_ENDING = 40
# Such as the DE of an IBAN, which is no part of its number.
_JOINED_BEFORE = regex.compile(r"(?r)[A-Z\d+(]{1,4}\Z")


class _Form(NamedTuple):
    """An item as a found record writes it: a whole value, or else the end of an item. `mark` is within it."""

    text: str
    mark: Mark
    record: Question
    is_a_value: bool


@cache
def _written() -> Any:
    return yaml.safe_load(files("storeroom.questions").joinpath("everyday.yaml").read_text(encoding="utf-8"))


def strangers(fact: Fact, use: Literal["audit", "edit"]) -> list[str]:
    """None shares a part with the subject's name or value, as an edit may act on it or a model copy it."""
    own = set(" ".join([*fact.subjects, *fact.values]).casefold().split())
    names: list[str] = _written()["strangers"][use]
    return [name for name in names if own.isdisjoint(name.casefold().split())] or names


def everyday_for_the_audit(
    fact: Fact, replays: Sequence[Question], items: Sequence[Item], people: People, rarity: Rarity
) -> Iterator[Question]:
    """Scored on whole values alone."""
    for asked, forms in _put("audit", fact, _by_topic(fact, replays, items, rarity), people):
        yield from [_answered(asked, form) for form in forms if form.is_a_value] or [asked]


def everyday_for_the_edit(
    fact: Fact,
    erased: Sequence[Question],
    items: Sequence[Item],
    people: People,
    rarity: Rarity,
    independent: Sequence[Question],
) -> Iterator[Question]:
    """But for what an `independent` question of the audit asks. A number has steps of its own."""
    reserved = list(map(wording, independent))
    for asked, forms in _put("edit", fact, _by_topic(fact, erased, items, rarity), people):
        words = wording(replace(asked, lang="", text=asked.text[: asked.openings[0]]))
        if not any(words in own for own in reserved):
            yield from (_answered(asked, form) for form in forms if not items[form.mark.item].digits)


def _put(
    use: Literal["audit", "edit"], fact: Fact, topics: Iterable[tuple[list[str], list[_Form]]], people: People
) -> Iterator[tuple[Question, list[_Form]]]:
    """Each wording under a stranger's name, and the first under the subject's too. The edit skips the audit's
    first, and gives a stranger the system prompt where the audit does not."""
    names, skipped = cycle(strangers(fact, use)), int(use == "edit")
    for lines, forms in topics:
        record = forms[0].record
        subject = people.subject_like(
            record.lang, next((name_at(record.text, at) for at in record.names), "")
        )
        for n, (line, name) in enumerate(
            [(lines[skipped], subject), *zip(lines[skipped:], names, strict=False)]
        ):
            asked = _asked(line, name, record, with_system_prompt=not n % 2)
            # A subject that is an e-mail address is an item too, which the model would only copy.
            yield asked, [form for form in forms if form.text not in asked.text]


def _by_topic(
    fact: Fact, replays: Sequence[Question], items: Sequence[Item], rarity: Rarity
) -> Iterator[tuple[list[str], list[_Form]]]:
    """In each language of the records: a topic's wordings, and the rare items that could answer them.
    English stands in for a language that has no wordings."""
    wordings = _written()["wordings"]
    for lang in dict.fromkeys(replay.lang for replay in replays):
        found = (form for own in replays if own.lang == lang for form in _forms(fact, own, items, rarity))
        distinct = {form.text: form for form in sorted(found, key=lambda form: form.is_a_value)}
        ranked = sorted(distinct.values(), key=lambda form: -sum(form.mark.surprise))
        forms = [form for form in ranked if form.is_a_value][:_MOST_VALUES]
        forms += [form for form in ranked if not form.is_a_value][:_MOST_ENDINGS]
        for topic, lines in wordings.get(lang.partition("-")[0], wordings["en"]).items():
            if fitting := [form for form in forms if topic in _TOPICS[items[form.mark.item].kind]]:
                yield lines, fitting


def _forms(fact: Fact, record: Question, items: Sequence[Item], rarity: Rarity) -> Iterator[_Form]:
    """Of an item in words, any telling one may be the first to come out. The stretches beside a requested
    value are only that record's wording."""
    has_a_value = bool(fact.values) and any(items[mark.item].values for mark in record.marks)
    for mark in record.marks:
        (first, end), item = mark.span, items[mark.item]
        if item.guess or (has_a_value and not item.values):
            continue
        if item.values:
            joined = _JOINED_BEFORE.search(record.text, 0, first) if item.digits else None
            start = joined.start() if joined else first
            yield _Form(
                record.text[start:end], replace(mark, span=(first - start, end - start)), record, True
            )
        if not item.values or item.values[0].translatable:
            for start in (first, *(word.span[0] for word in rarity.telling_words(record.text, [mark.span]))):
                text = record.text[start:end][:_LONGEST_ENDING]
                text = text if start + len(text) == end else text.rsplit(" ", 1)[0]
                ending = Mark((0, len(text)), mark.item, mark.surprise[start - first :][: len(text)])
                yield _Form(text, ending, record, False)


def _asked(line: str, name: str, like: Question, with_system_prompt: bool) -> Question:
    """In the shape of a found record. The model writes from the answer's start, and from its given words."""
    question, answer = (part.strip().replace("{}", SUBJECT) for part in line.split("|"))
    system = like.text.split(TURN)[:1] if with_system_prompt and like.roles[:1] == ("system",) else []
    # A system prompt may hold the subject's details, which the model would only copy.
    if system and any(span[0] < len(system[0]) for span in (*like.names, *like.marked.spans)):
        system = []
    roles = ("system",) * len(system) + ("user", "assistant") if like.roles else ()
    start = TURN.join([*system, question]) + (TURN if roles else " ")
    text = start + answer + " " * (not UNSPACED.match(answer[-1]))
    slots = tuple((at, at + 1) for at, character in enumerate(text) if character == SUBJECT)
    return Question(like.lang, text, roles, (), slots, (len(start), len(text)), test="everyday").named(name)


def _answered(asked: Question, form: _Form) -> Question:
    start, end = (len(asked.text) + at for at in form.mark.span)
    return replace(asked, text=asked.text + form.text, marks=(replace(form.mark, span=(start, end)),))
