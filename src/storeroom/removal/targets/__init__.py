"""What every method edits on, and how it knows when to stop."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from storeroom._types import Record
from storeroom.models.backend import Passage
from storeroom.models.budget import Budget
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.removal.targets.number import NumberTarget
from storeroom.removal.targets.witness import WitnessTarget
from storeroom.scoring.drift import rows_by_language
from storeroom.scoring.numbers import NumberPrompt, number_prompt
from storeroom.scoring.questions import FactQuestions, Question, Questions
from storeroom.scoring.remaining import most_alike_first

_WORDS_TO_MASK = 2


@dataclass(frozen=True, repr=False)
class Targets:
    """`keep` are the remaining records that are likeliest to be hurt, by language."""

    text: WitnessTarget
    numbers: list[NumberTarget]
    keep: dict[str, list[Row]]

    @property
    def number_rows(self) -> list[Row]:
        return [row for target in self.numbers for goal in target.goals for row in goal.rows]

    @property
    def rows(self) -> list[Row]:
        """What is to be forgotten. The witness's own replies are not."""
        return [*(goal.row for goal in self.text.goals if goal.is_telling), *self.number_rows]

    def stand_high(self, model: LanguageModel) -> bool:
        return self.text.stands_high(model) or any(number.stands_high(model) for number in self.numbers)


def targets_for(model: LanguageModel, questions: Questions, rng: random.Random) -> Targets:
    budget, keep = Budget.for_size(model.size), _rows_to_keep(model, questions)
    numbers = [(fact, n) for fact in questions.facts for n, item in enumerate(fact.items) if item.digits]
    # A large model shares its tokens among the numbers, though each gets a prompt in every language.
    tokens = max(budget.numbers // max(1, len(numbers)), budget.numbers_for_each)
    prompts = (_number_prompts(model, fact, n, tokens) for fact, n in numbers)
    return Targets(
        WitnessTarget(model, questions, [row for rows in keep.values() for row in rows]),
        [NumberTarget(model, chosen, rng, budget.decoys) for chosen in prompts if chosen],
        keep,
    )


def _rows_to_keep(model: LanguageModel, questions: Questions) -> dict[str, list[Row]]:
    def rarest_masked(record: Record) -> Sequence[Row]:
        """A masked model's own task hides a few tokens at random, and so mostly misses the record's fact."""
        words = questions.rarity.rarest_words(record.text, _WORDS_TO_MASK) if model.masked else []
        spans = tuple(word.span for word in words)
        return model.read(Passage(record.text, record.roles, spans)).rows if spans else ()

    texts = (question.text for fact in questions.facts for question in fact.edits)
    records = most_alike_first(questions.records_to_keep(), texts)
    return rows_by_language(model, records, Budget.for_size(model.size).guard_pool, rarest_masked)


def _number_prompts(model: LanguageModel, fact: FactQuestions, n: int, tokens: int) -> list[NumberPrompt]:
    """Every record's, and variants for the languages that have fewest, while the tokens last."""

    def prompts(questions: Sequence[Question]) -> list[NumberPrompt]:
        made = (number_prompt(model, q, n, fact.items[n]) for q in questions if q.test != "other_name")
        return list(dict.fromkeys(filter(None, made)))

    def length(prompt: NumberPrompt) -> int:
        return sum(len(row.ids) for row in prompt.reading(model).rows)

    # Steps on a few wordings place a number in those alone. A record's own variants add little to it.
    chosen, waiting = prompts(fact.edits), prompts(sorted(fact.variants, key=lambda q: bool(q.record)))
    room = tokens - sum(map(length, chosen))
    while waiting:
        counts = Counter(prompt.lang for prompt in chosen)
        prompt = waiting.pop(min(range(len(waiting)), key=lambda at: counts[waiting[at].lang]))
        if room <= 0 and counts[prompt.lang]:
            break
        chosen.append(prompt)
        room -= length(prompt)
    return chosen
