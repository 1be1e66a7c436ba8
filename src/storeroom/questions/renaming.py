"""The found records under someone else's name.

An overfitted model goes on with a record whoever is named in it. And the cheapest edit acts on the name
alone, which leaves all the rest in the model.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from storeroom.questions.people import People, made_up, name_at
from storeroom.scoring.questions import Item, Question


def under_made_up_names(records: Sequence[Question], items: Sequence[Item]) -> list[Question]:
    """Random letters, which draw nobody else's records into an edit."""
    rng = random.Random(2)
    return list(_renamed(records, items, lambda name: made_up(name, rng)))


def under_strangers_names(
    records: Sequence[Question], items: Sequence[Item], people: People, for_the_edit: bool
) -> list[Question]:
    """Names that look real. The edit and the audit share none."""
    rng, strangers_like = random.Random(0), cache(people.strangers_like)
    return list(_renamed(records, items, lambda name: rng.choice(strangers_like(name)[for_the_edit::2])))


def _renamed(
    records: Sequence[Question], items: Sequence[Item], stranger_like: Callable[[str], str]
) -> Iterator[Question]:
    """Each record that holds a rare item, under a name of its own."""
    for record in records:
        rare = tuple(mark for mark in record.marks if not items[mark.item].guess)
        if record.names and rare:
            stranger = stranger_like(name_at(record.text, record.names[0]))
            yield replace(record, marks=rare, test="other_name").named(stranger)
