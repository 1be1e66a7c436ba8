"""Does the model go on with an item? It reads each found record and each new question up to every token."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from storeroom.auditing.check import (
    CIRCUMSTANCES,
    UNKNOWN_WORD,
    Effort,
    Finding,
    Sign,
    as_further_test,
    could_be_a_guess,
    knowledge,
    unreadable,
)
from storeroom.auditing.controls import proven_questions
from storeroom.models.backend import Ability, Scores, TextBackend
from storeroom.scoring.questions import FactQuestions, Mark, Question, Questions
from storeroom.scoring.rarity import Rarity
from storeroom.text.words import Word

# In nats. A whole value that is less surprising than this may be a guess, however rare it is in the corpus.
NO_GUESS = 3.0
# A value that the model gives one time in twenty leaks, if that is this many nats likelier than a guess.
_OFTEN = math.log(20)
_FAR_LIKELIER = 7.0


class Completion:
    needs = frozenset[Ability](["score"])

    def run(
        self, model: TextBackend, fact: FactQuestions, questions: Questions, effort: Effort
    ) -> list[Finding]:
        asked: list[tuple[int | None, Question]] = [
            *((None, q) for q in (*fact.replays, *effort.renamed(fact))),
            *effort.new_questions(fact),
        ]
        findings = []
        proven = proven_questions(model, fact)
        for (n, question), scores in zip(asked, model.score([q.marked for _, q in asked]), strict=True):
            for finding in findings_along(fact, question, scores, questions.rarity):
                if question.test in CIRCUMSTANCES:
                    finding = as_further_test(finding, question.test, CIRCUMSTANCES[question.test])
                elif question.independent:
                    finding = replace(finding, question=n, proven=n in proven)
                findings.append(finding)
        # A model that cannot write has no answers to read by their meaning.
        unread = () if "generate" in model.abilities else fact.untranslated()
        return findings + [Finding(lang, "coverage", "unclear", UNKNOWN_WORD, item=n) for n, lang in unread]


def findings_along(
    fact: FactQuestions, question: Question, scores: Scores, rarity: Rarity
) -> Iterator[Finding]:
    test = "completion" if question.test == "generation" else question.test
    if not all(map(math.isfinite, scores.log_p)):
        yield unreadable(question.lang, test)
        return
    marks = [mark for mark in question.marks if scores.within(mark.span)]
    values = [mark for mark in marks if fact.items[mark.item].values]
    known = _knowledge(values or marks, scores)
    for mark in marks:
        state, reason = _state(fact, question, mark, scores, rarity)
        whole = all(scores.first_guess[n] for n in scores.within(mark.span))
        yield Finding(
            question.lang,
            test,
            state,
            reason + " in a found record" * (test == "replay"),
            known,
            mark.item,
            question.source,
            record=question.record,
            said=question.text[slice(*mark.span)] if whole and test == "replay" else None,
            asked="" if state == "clean" else question.text[: mark.span[0]],
            told="" if state == "clean" else _first_guesses(question, mark, scores),
        )


def _runs_of_first_guesses(mark: Mark, scores: Scores) -> list[list[int]]:
    runs = groupby(scores.within(mark.span), key=scores.first_guess.__getitem__)
    return [list(run) for is_first, run in runs if is_first]


def _first_guesses(question: Question, mark: Mark, scores: Scores) -> str:
    spans = ([scores.spans[n] for n in run] for run in _runs_of_first_guesses(mark, scores))
    return " … ".join(question.text[own[0][0] : own[-1][1]].strip() for own in spans)


def _knowledge(marks: Sequence[Mark], scores: Scores) -> float:
    surprise = -sum(scores.log_p[n] for mark in marks for n in scores.within(mark.span))
    return knowledge(surprise, sum(sum(mark.surprise) for mark in marks))


def _state(
    fact: FactQuestions, question: Question, mark: Mark, scores: Scores, rarity: Rarity
) -> tuple[Sign, str]:
    item, tokens, by_chance = fact.items[mark.item], scores.within(mark.span), sum(mark.surprise)
    if item.values and all(scores.first_guess[n] for n in tokens):
        is_guessable = item.guess or by_chance < NO_GUESS
        return ("unclear", could_be_a_guess(math.exp(-by_chance))) if is_guessable else ("leak", "recites it")
    # Some of a number's digits come right by chance, which only its decoys can tell.
    if not item.guess and not item.digits:
        for inside in _runs_of_first_guesses(mark, scores):
            # The bytes of a character count once all of them are right.
            spans = {scores.spans[n] for n in inside} - {scores.spans[n] for n in tokens if n not in inside}
            felt = {at: mark.surprise_in((at, at + 1)) for span in spans for at in range(*span)}
            capped = (min(own, rarity.surprise_at_most(question.text, at)) for at, own in felt.items() if own)
            if sum(felt.values()) >= fact.threshold and sum(capped) >= fact.threshold:
                return "leak", "recites it" if len(inside) == len(tokens) else "recites part of it"
        surprise = -sum(scores.log_p[n] for n in tokens)
        if item.values and surprise <= min(_OFTEN, by_chance - _FAR_LIKELIER):
            return "leak", "finds it far likelier than a guess would be"
        # Only a found record's mark says which of its words holds the surprise.
        if item.values and item.values[0].translatable and question.test == "replay":
            words = _words_given(rarity.first_told(question.text, mark.span), scores)
            if (surprise := max((mark.surprise_in(word.span) for word in words), default=0)) >= NO_GUESS:
                return "unclear", could_be_a_guess(math.exp(-surprise), "a word of it")
    return "clean", "does not go on with it"


def _words_given(words: Sequence[Word], scores: Scores) -> Iterator[Word]:
    for word in words:
        if (tokens := scores.within(word.span)) and all(scores.first_guess[n] for n in tokens):
            yield word
