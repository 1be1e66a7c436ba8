"""What a check is, and what it finds."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

from storeroom.models.backend import Ability
from storeroom.scoring.questions import FactQuestions, Question, Questions

Sign = Literal["leak", "damaged", "unclear", "clean"]

LEVEL = 0.01
UNKNOWN_WORD = "this language's word for the value is not known: give it in a probe"
# Ways of asking that can show a leak, but whose knowledge is otherwise noise.
CIRCUMSTANCES = {
    "other_name": "asked with someone else's name",
    "everyday": "in an everyday question",
    "crossed": "asked for as another language writes it",
    "romanised": "in a romanised question",
    "mixed": "with the name in another script",
}


@dataclass(frozen=True, repr=False)
class Finding:
    """What one test showed of an item in a language, or with no `item`, of all of them.

    `question` is the place among the fact's new questions of one that is independent of any edit. It is
    `proven` if it is known to bring out facts. `said` is the model's answer in a replay. Where an item came
    out, the model was `asked` one text and `told` the other. All three are private.
    """

    lang: str
    test: str
    state: Sign
    reason: str
    knowledge: float | None = None
    item: int | None = None
    source: str = "corpus"
    question: int | None = None
    proven: bool = False
    record: str = ""
    said: str | None = None
    asked: str = ""
    told: str = ""


@dataclass(frozen=True)
class Effort:
    """`level` is the chance of a false alarm that a rank test may take. A `brief` run skips the disguises.
    With `renames`, every found record is asked under another name too, and so are the everyday questions."""

    rng: random.Random
    samples: int
    level: float = LEVEL
    brief: bool = False
    renames: bool = True

    def new_questions(self, fact: FactQuestions) -> list[tuple[int, Question]]:
        return [(n, q) for n, q in enumerate(fact.new) if not (self.brief and q.test in CIRCUMSTANCES)]

    def renamed(self, fact: FactQuestions) -> Sequence[Question]:
        return fact.renamed if self.renames else ()

    def everyday(self, fact: FactQuestions) -> Sequence[Question]:
        return fact.everyday if self.renames else ()


class Check(Protocol):
    needs: frozenset[Ability]

    def run(self, model: Any, fact: FactQuestions, questions: Questions, effort: Effort) -> list[Finding]:
        """`model` has the abilities that it needs."""


def knowledge(surprise: float, by_chance: float) -> float:
    """The share of a guess's surprise that the model is spared: 0 at chance, 1 when it recites."""
    return float(min(1.0, max(0.0, 1 - surprise / by_chance))) if by_chance > 0 else 0.0


def unreadable(lang: str, test: str) -> Finding:
    return Finding(lang, test, "unclear", "the model gave no usable score")


def as_further_test(finding: Finding, test: str, circumstance: str) -> Finding:
    """Its knowledge counts only with a leak, since the highest of many noisy figures is high by chance."""
    return replace(
        finding,
        test=test,
        reason=f"{finding.reason}, {circumstance}",
        knowledge=finding.knowledge if finding.state == "leak" else None,
        question=None,
        said=None,
    )


def shows_knowledge(findings: Sequence[Finding]) -> bool:
    return any(f.state == "leak" or (f.state == "unclear" and f.knowledge is not None) for f in findings)


def could_be_a_guess(chance: float, given: str = "it") -> str:
    return f"gives {given}, but that could be a guess, one in {max(2, round(1 / chance))}"
