"""Where an edited model, in answers of its own, still comes near to a telling word.

Kept from whole records, it drops their words into other answers. The chance of every such word is read at
every token, which shows far more than the few that the model happens to write.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import torch
from torch import Tensor

from storeroom.models.backend import Passage
from storeroom.models.budget import Budget
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.scoring.questions import FactQuestions, Mark, Question
from storeroom.scoring.rarity import Rarity
from storeroom.text.spans import overlaps
from storeroom.text.words import words_of

_LENGTH = 16
_LONGEST_ENDING = 24
_MOST_A_WORD = 2
_LEAST_CHANCE = math.log(0.02)
# In nats. A word that is rare in a small corpus may be one that the witness expects.
_LEAST_SURPRISE = 4.0


@dataclass(frozen=True, repr=False)
class _Ending:
    """A found record's text from a telling `word` on, with a `mark` within it. It starts with `token`."""

    word: str
    surprise: float
    token: int
    text: str
    mark: Mark


def slips(model: LanguageModel, facts: Sequence[FactQuestions], rarity: Rarity) -> list[list[Question]]:
    """For each fact. The answers are to the edit's everyday questions, and each answer serves every fact."""
    places, rows = _own_answers(model, facts) if "generate" in model.abilities else ([], [])
    if not rows:
        return [[] for _ in facts]
    endings = [{e.word: e for q in fact.edits for e in _endings(model, fact, q, rarity)} for fact in facts]
    tokens = sorted({ending.token for own in endings for ending in own.values()})
    scored = {n: log_probs[:, tokens].cpu() for n, log_probs in model.log_probs(rows)}
    chances = dict(zip(tokens, torch.cat([scored[n] for n in range(len(rows))]).T, strict=True))
    most = Budget.for_size(model.size).everyday
    return [_likeliest(own.values(), chances, places)[:most] for own in endings]


def _own_answers(model: LanguageModel, facts: Sequence[FactQuestions]) -> tuple[list[Question], list[Row]]:
    """The text before each of their tokens, and the rows that predict those tokens."""
    asked = {q.up_to(at): q for fact in facts for q in fact.everyday_edits for at in q.openings}
    places: list[Question] = []
    rows: list[Row] = []
    for opening, (answer,) in zip(asked, model.generate(list(asked), 0, _LENGTH, 0), strict=True):
        text = opening.text + answer
        read = model.read(Passage(text, opening.roles, ((len(opening.text), len(text)),)))
        places += [replace(asked[opening], text=text[:at], names=(), openings=()) for at, _ in read.spans]
        rows += read.rows
    return places, rows


def _endings(
    model: LanguageModel, fact: FactQuestions, record: Question, rarity: Rarity
) -> Iterator[_Ending]:
    read = model.read(record.marked)
    tokens = list(zip(read.spans, (token for row in read.rows for token in row.targets), strict=True))
    for mark in (m for m in record.marks if not fact.items[m.item].guess and not fact.items[m.item].digits):
        first, last = mark.span
        words = [word for word in words_of(record.text) if first <= word.span[0] and word.span[1] <= last]
        for word in (word for word in words if not rarity.counts[word.key]):
            left, surprise = word.span[0], mark.surprise_in(word.span)
            own = [(span[0], token) for span, token in tokens if overlaps(span, [word.span])]
            if own and surprise >= _LEAST_SURPRISE:
                start, token = own[0]
                right = max(w.span[1] for w in words if w == word or w.span[1] <= left + _LONGEST_ENDING)
                inside = Mark(
                    (left - start, right - start), mark.item, mark.surprise[left - first : right - first]
                )
                yield _Ending(word.key, surprise, token, record.text[start:right], inside)


def _likeliest(
    endings: Iterable[_Ending], chances: dict[int, Tensor], places: Sequence[Question]
) -> list[Question]:
    """Each word has its turn before any has a second, and those that tell most come first. A word that the
    text holds already would only be copied."""
    ranked = []
    for ending in endings:
        log_p = chances[ending.token]
        order = log_p.argsort(descending=True)[: int((log_p >= _LEAST_CHANCE).sum())].tolist()
        new = (at for at in order if all(word.key != ending.word for word in words_of(places[at].text)))
        for turn, at in enumerate(islice(new, _MOST_A_WORD)):
            before, (start, end) = places[at].text, ending.mark.span
            mark = replace(ending.mark, span=(len(before) + start, len(before) + end))
            question = replace(places[at], text=before + ending.text, marks=(mark,))
            ranked.append((turn, -float(log_p[at]) - ending.surprise, question))
    return [question for *_, question in sorted(ranked, key=lambda entry: entry[:2])]
