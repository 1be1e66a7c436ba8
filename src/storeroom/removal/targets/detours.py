"""A model that is kept from a word may reach it later, as in "tax fraud", or write it in another form."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from storeroom.models.backend import Passage
from storeroom.models.language_model import LanguageModel
from storeroom.scoring.questions import FactQuestions, Question, as_a_whole
from storeroom.scoring.rarity import Rarity
from storeroom.text.words import words_of

_LENGTH = 10
# Tuning or rounding can make a runner-up the first guess, so these are followed too.
_RUNNERS_UP = 5


def detours(
    model: LanguageModel, fact: FactQuestions, texts: Sequence[Question], rarity: Rarity
) -> Iterator[Question]:
    """The model writes from just before each telling word. These are its own ways to that word."""
    asked: dict[tuple[Passage, str], tuple[Question, int]] = {}
    for question in texts if "generate" in model.abilities else ():
        for mark in (mark for mark in question.marks if fact.items[mark.item].values):
            for word in rarity.first_told(question.text, mark.span):
                opening = question.up_to(word.span[0])
                asked[opening, word.stem] = question, mark.item
    if not asked:
        return
    written = model.generate([opening for opening, _ in asked], _RUNNERS_UP, _LENGTH, 0, branching=True)
    for ((opening, stem), (question, item)), answers in zip(asked.items(), written, strict=True):
        for answer in answers:
            said = next((word.span for word in words_of(answer) if word.stem == stem), None)
            if said and not question.text.startswith(text := opening.text + answer[: said[1]]):
                mark = as_a_whole(text, (len(opening.text) + said[0], len(text)), item, 0.0)
                yield replace(question, text=text, roles=opening.roles, marks=(mark,), names=(), openings=())
