"""Which of the everyday questions an edit is spent on: those in which the model comes nearest to an item."""

import math
from collections import Counter, defaultdict

from storeroom.models.budget import Budget
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.scoring.questions import FactQuestions, Question

_MOST_A_FORM = 3
# Most questions do not fit an item, and most words of a stretch answer none.
_LEAST_CHANCE = math.log(0.003)


def most_tempting(model: LanguageModel, fact: FactQuestions) -> list[Question]:
    """By the chance of the item's first token, which one pass gives for every item. Each written form has
    its turn before any has a second."""
    by_opening: dict[tuple[int, ...], list[tuple[Question, int]]] = defaultdict(list)
    for question in fact.everyday_edits if "generate" in model.abilities else ():
        for row in model.read(question.marked).rows[:1]:
            by_opening[row.ids[: row.positions[0] + 1]].append((question, row.targets[0]))
    rows = [Row(ids, (len(ids) - 1,), (asked[0][1],)) for ids, asked in by_opening.items()]
    chances = [
        (float(log_probs[0, token]), question)
        for index, log_probs in model.log_probs(rows)
        for question, token in by_opening[rows[index].ids]
    ]
    turns: Counter[str] = Counter()
    chosen = []
    for log_p, question in sorted(chances, key=lambda pair: -pair[0]):
        (mark,) = question.marks
        is_a_value, form = bool(fact.items[mark.item].values), question.text[slice(*mark.span)]
        if turns[form] < _MOST_A_FORM and log_p >= _LEAST_CHANCE:
            turns[form] += 1
            chosen.append((turns[form], not is_a_value, question))
    chosen.sort(key=lambda entry: entry[:2])
    return [question for *_, question in chosen[: Budget.for_size(model.size).everyday]]
