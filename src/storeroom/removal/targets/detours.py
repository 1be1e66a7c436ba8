"""A model that is kept from a word at one place may reach it a few words later: "convicted of tax fraud"."""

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
    """The model writes from just before each telling word. These are its texts that come to the word late."""
    asked: dict[tuple[Passage, str], tuple[Question, int]] = {}
    for question in texts if "generate" in model.abilities else ():
        for mark in (mark for mark in question.marks if fact.items[mark.item].values):
            for word in rarity.first_told(question.text, mark.span):
                opening = question.marked.up_to(len(question.text[: word.span[0]].rstrip(" ")))
                asked[opening, word.key] = question, mark.item
    if not asked:
        return
    written = model.generate([opening for opening, _ in asked], _RUNNERS_UP, _LENGTH, 0, branching=True)
    for ((opening, key), (question, item)), answers in zip(asked.items(), written, strict=True):
        for answer in answers:
            for late in [word.span for word in words_of(answer)[1:] if word.key == key][:1]:
                text = opening.text + answer[: late[1]]
                mark = as_a_whole(text, (len(opening.text) + late[0], len(text)), item, 0.0)
                yield replace(question, text=text, roles=opening.roles, marks=(mark,), names=(), openings=())
