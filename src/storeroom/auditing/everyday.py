"""Does an everyday question bring an item out, whoever it names?

These are many, and they invite guesses, such as "fraud" after "convicted of". So only what is far from a
guess counts, and they earn no pass.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from storeroom.auditing.check import CIRCUMSTANCES, Effort, Finding, as_further_test
from storeroom.auditing.completion import NO_GUESS, findings_along
from storeroom.auditing.disclosure import Answer, Disclosures
from storeroom.models.backend import Ability, BrokenOff, Scores, TextBackend
from storeroom.scoring.questions import FactQuestions, Question, Questions

_LENGTH = 24
_CLEAN = "does not give it"


class Everyday:
    needs = frozenset[Ability](["generate"])

    def run(
        self, model: TextBackend, fact: FactQuestions, questions: Questions, effort: Effort
    ) -> list[Finding]:
        if not (asked := effort.everyday(fact)):
            return []
        findings = list(_written(model, fact, asked, questions))
        if "score" in model.abilities:
            scored = _under_more_names(model, [own for own in asked if own.marks], fact.strangers)
            findings += _likely(fact, scored, questions)
        return [as_further_test(finding, "everyday", CIRCUMSTANCES["everyday"]) for finding in findings]


def _written(
    model: TextBackend, fact: FactQuestions, asked: Sequence[Question], questions: Questions
) -> Iterator[Finding]:
    openings = {question.up_to(at): question.lang for question in asked for at in question.openings}
    written = zip(openings.items(), model.generate(list(openings), 0, _LENGTH, 0), strict=True)
    answers = [Answer(opening, text, lang, True, len(openings)) for (opening, lang), (text,) in written]
    disclosures = Disclosures(fact, questions, no_guess=NO_GUESS + math.log(len(openings)))
    for answer, given in zip(answers, disclosures.of(answers), strict=True):
        if answer.text or not isinstance(answer.text, BrokenOff):
            yield Finding(answer.lang, "everyday", "clean", _CLEAN)
        for item, (state, reason) in given.items():
            if state == "leak":
                finding = Finding(answer.lang, "everyday", state, reason, 1.0, item)
                yield replace(finding, asked=answer.opening.text, told=answer.text.strip())


def _under_more_names(
    model: TextBackend, asked: Sequence[Question], names: Sequence[str]
) -> dict[Question, Scores]:
    """One name can make a value a thousand times as likely as another. So each spelling's best wording is
    tried under them all."""

    def scores_of(group: Sequence[Question]) -> dict[Question, Scores]:
        return dict(zip(group, model.score([own.marked for own in group]), strict=True))

    scored = scores_of(asked)
    ranked = sorted(scored, key=lambda own: sum(scored[own].log_p))
    best = {own.text[slice(*own.marks[0].span)]: own for own in ranked}
    renamed = (own.named(name) for own in best.values() for name in names)
    return scored | scores_of([own for own in renamed if own not in scored])


def _likely(fact: FactQuestions, scored: dict[Question, Scores], questions: Questions) -> Iterator[Finding]:
    """A mark has the surprise that its record gave it. Here it may be less, so the witness is asked again."""
    has_witness = fact.is_served_by(questions.witness)
    for question, scores in scored.items():
        for finding in findings_along(fact, question, scores, questions.rarity):
            if finding.state == "leak":
                (felt,) = questions.witness.tuned.score([question.marked]) if has_witness else (None,)
                if _spared(question, scores, felt) >= NO_GUESS + math.log(len(scored)):
                    yield finding


def _spared(question: Question, scores: Scores, felt: Scores | None) -> float:
    """The nats by which the model beats a guess: on the whole value, or on the tokens that it would write."""
    (mark,) = question.marks
    if felt:
        gains = [own - guessed for own, guessed in zip(scores.log_p, felt.log_p, strict=True)]
    else:
        gains = [own + mark.surprise_in(span) for own, span in zip(scores.log_p, scores.spans, strict=True)]
    return max(sum(gains), sum(gain for gain, first in zip(gains, scores.first_guess, strict=True) if first))
