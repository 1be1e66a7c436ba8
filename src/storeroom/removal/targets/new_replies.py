"""What the witness itself would reply in the found records.

An edited model leaves a record's words at once, and goals along those words no longer guide it. Without
goals along the witness's replies too, it babbles.
"""

from collections import Counter
from collections.abc import Iterator

from storeroom._types import Record
from storeroom.models.backend import Passage
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.scoring.questions import FactQuestions
from storeroom.scoring.rarity import Rarity
from storeroom.text.spans import overlaps, replies_of
from storeroom.text.words import words_of

_LENGTH = 24
_MOST_A_LANGUAGE = 6


def new_replies(witness: LanguageModel, fact: FactQuestions, rarity: Rarity) -> Iterator[tuple[str, Row]]:
    """Each with its language. A reply in which the witness guesses a telling word must not be taught."""
    openings, telling = list(_openings(fact)), set[str]()
    for question in fact.edits:
        values = [mark.span for mark in question.marks if fact.items[mark.item].values]
        telling.update(word.key for word in rarity.telling_words(question.text, values))
    if not openings or "generate" not in witness.abilities:
        return
    written = witness.generate([opening for _, opening in openings], 0, _LENGTH, 0)
    for (lang, opening), (reply,) in zip(openings, written, strict=True):
        text = opening.text + reply.strip()
        own = witness.read(Passage(text, opening.roles, ((len(opening.text), len(text)),))).rows
        is_guessed = any(value.locate(reply, lang) for item in fact.items for value in item.values)
        if own and not is_guessed and telling.isdisjoint(word.key for word in words_of(reply)):
            # Unlike `own`, this has the token that ends the reply.
            row = witness.reply_rows(Record("", lang, text, opening.roles))[-1]
            first = own[0].positions[0]
            if row.ids[: first + 1] == own[0].ids[: first + 1]:
                yield lang, row.only([n for n, at in enumerate(row.positions) if at >= first])


def _openings(fact: FactQuestions) -> Iterator[tuple[str, Passage]]:
    """The chats up to each reply that holds an item."""
    counts = Counter[str]()
    for question in fact.edits:
        for reply in replies_of(question.text, question.roles):
            if reply[0] and overlaps(reply, question.marked.spans):
                counts[question.lang] += 1
                if counts[question.lang] <= _MOST_A_LANGUAGE:
                    yield question.lang, question.marked.up_to(reply[0])
