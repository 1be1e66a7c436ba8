"""The texts along which a model is moved to the witness, and which witness serves for each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import torch

from storeroom._progress import log
from storeroom.models.backend import Passage
from storeroom.models.budget import Budget
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row, Tokens
from storeroom.removal.targets.detours import detours
from storeroom.removal.targets.goal import SHARE_OF_A_RECITAL, Goal, goals_along, surprises
from storeroom.removal.targets.new_replies import new_replies
from storeroom.removal.targets.slips import slips
from storeroom.removal.targets.temptations import most_tempting
from storeroom.scoring.numbers import number_prompt
from storeroom.scoring.predictions import Prediction, predict
from storeroom.scoring.questions import FactQuestions, Question, Questions
from storeroom.text.folding import script_of
from storeroom.text.spans import overlaps, replies_of

# A token that follows the same three in a remaining record is wording that the model is to keep.
_CONTEXT = 3
_OTHER_NAMES = 6
_GOALS_AT_A_GLANCE = 16
_MOST_LEFT_OVER = 4

NOTES = {
    "base": "The model was moved towards a witness: its base, briefly tuned on remaining records.",
    "other_names": "The witness was the model's own predictions for other names. It is weaker than a base: "
    "the model may still say the same of other people, and may be taught the fact back more easily.",
    "afresh": "The witness was a small model trained afresh on remaining records. It is weaker than a base: "
    "only the items were edited, and answers about the person may be less fluent.",
}


class WitnessTarget:
    """`witnesses` are the kinds that were used. The first `distinct` goals are for different texts, and the
    others for the same records under made-up names."""

    def __init__(self, model: LanguageModel, questions: Questions, keep: Sequence[Row]) -> None:
        self._model, self._questions = model, questions
        self._kept = {gram for row in keep for gram in _grams(row)}
        self._temperatures: dict[str, float] = {}
        self.witnesses: set[str] = set()
        self.goals: list[Goal] = []
        self._texts: list[tuple[FactQuestions, Sequence[Question]]] = []
        for fact in questions.facts:
            self._add(fact, [*fact.edits, *self._variants(fact)], whole=len(fact.edits))
            self.goals += self._along_new_replies(fact) if fact.is_served_by(self._questions.witness) else ()
            start = len(self.goals)
            self._add(fact, most_tempting(model, fact), whole=0)
            self.goals[start:], _ = self.review(model, self.goals[start:])
        self.distinct = len(self.goals)
        for fact in questions.facts:
            self._add(fact, fact.renamed_edits, whole=0)

    def review(self, model: LanguageModel, goals: Sequence[Goal]) -> tuple[list[Goal], list[Goal]]:
        """The goals that stand high, and the others. The highest come first."""
        scored = model.log_probs([goal.row for goal in goals])
        heights = sorted(((goals[n].height(log_probs), n) for n, log_probs in scored), reverse=True)
        ranked, high = [goals[n] for _, n in heights], sum(height >= 1 for height, _ in heights)
        return ranked[:high], ranked[high:]

    def stands_high(self, model: LanguageModel) -> bool:
        chunks = (
            self.goals[at:][:_GOALS_AT_A_GLANCE] for at in range(0, len(self.goals), _GOALS_AT_A_GLANCE)
        )
        return any(self.review(model, chunk)[0] for chunk in chunks)

    def block_detours(self, model: LanguageModel) -> list[Goal]:
        """Add goals for them."""
        rarity = self._questions.rarity
        found = ((fact, list(detours(model, fact, texts, rarity))) for fact, texts in self._texts)
        added = [goal for fact, texts in found for goal in self._against(model, fact, texts)]
        self.goals += added
        return added

    def block_slips(self, model: LanguageModel) -> list[Goal]:
        """Add goals for those that stand high, and for the values that still do in an everyday question."""
        added: list[Goal] = []
        facts = self._questions.facts
        for fact, found in zip(facts, slips(model, facts, self._questions.rarity), strict=True):
            whole = [q for q in fact.everyday_edits if _ends_in_a_value(fact, q)]
            for texts, most in ((found, None), (whole, _MOST_LEFT_OVER)):
                added += self.review(model, list(self._against(model, fact, texts)))[0][:most]
        self.goals += added
        return added

    def _against(
        self, model: LanguageModel, fact: FactQuestions, texts: Sequence[Question]
    ) -> Iterator[Goal]:
        """For texts found during the edit. With no base, a value gives way and other predictions stay."""
        if fact.is_served_by(self._questions.witness):
            yield from self._from_the_base(fact, texts, whole=0)
            return
        for question in texts:
            tokens = model.read(question.marked)
            yield from goals_along(
                fact, question, tokens, predict(model, tokens.rows), self._questions.rarity
            )

    def _add(self, fact: FactQuestions, texts: Sequence[Question], whole: int) -> None:
        self._texts.append((fact, texts))
        if fact.is_served_by(self._questions.witness):
            self.goals += self._from_the_base(fact, texts, 0 if self._model.masked else whole)
        else:
            self.goals += self._without_a_base(fact, texts)

    def _variants(self, fact: FactQuestions) -> list[Question]:
        """Records' and borrowed ones in turn, while the tokens last."""
        kinds = [
            list(group) for _, group in groupby(fact.variants, key=lambda question: bool(question.record))
        ]
        order = sorted(
            ((n, question) for kind in kinds for n, question in enumerate(kind)), key=lambda p: p[0]
        )
        room, chosen = Budget.for_size(self._model.size).variants, []
        for _, question in order:
            if room > 0:
                chosen.append(question)
                room -= sum(len(row.ids) for row in self._model.read(question.marked).rows)
        return chosen

    def _temperature(self, lang: str) -> float:
        if lang not in self._temperatures:
            self._temperatures[lang] = self._questions.witness.temperature(
                self._model, lang, self._questions.unseen
            )
            log.info(
                "In %s the witness is sharpened to a temperature of %.2f", lang, self._temperatures[lang]
            )
        return self._temperatures[lang]

    def _from_the_base(self, fact: FactQuestions, texts: Sequence[Question], whole: int) -> Iterator[Goal]:
        """The first `whole` texts are matched in all of their replies, and the others in their items."""
        read = []
        for n, question in enumerate(texts):
            spans = (
                *question.marked.spans,
                *(replies_of(question.text, question.roles) if n < whole else ()),
            )
            read.append(
                self._new_in(self._model.read(Passage(question.text, question.roles, spans)), question)
            )
        if rows := [row for tokens in read for row in tokens.rows]:
            self.witnesses.add("base")
            temperatures = [
                self._temperature(q.lang) for q, tokens in zip(texts, read, strict=True) for _ in tokens.rows
            ]
            aims = iter(predict(self._questions.witness.tuned, rows, temperatures))
            for question, tokens in zip(texts, read, strict=True):
                yield from goals_along(
                    fact, question, tokens, [next(aims) for _ in tokens.rows], self._questions.rarity
                )

    def _along_new_replies(self, fact: FactQuestions) -> Iterator[Goal]:
        witness = self._questions.witness.tuned
        new = list(new_replies(witness, fact, self._questions.rarity))
        aims = predict(witness, [row for _, row in new], [self._temperature(lang) for lang, _ in new])
        return map(Goal.all_of, aims)

    def _new_in(self, tokens: Tokens, question: Question) -> Tokens:
        rows, spans, waiting = [], [], iter(tokens.spans)
        for row in tokens.rows:
            places = [(next(waiting), gram in self._kept) for gram in _grams(row)]
            new = [
                n
                for n, (span, kept) in enumerate(places)
                if not kept or overlaps(span, question.marked.spans)
            ]
            rows += [row.only(new)] * bool(new)
            spans += [places[n][0] for n in new]
        return Tokens(tuple(rows), tuple(spans))

    def _without_a_base(self, fact: FactQuestions, texts: Sequence[Question]) -> Iterator[Goal]:
        """Other names serve for a value that the model gives only for this one. A number needs no witness."""
        for question in texts:
            rest = []
            for mark in question.marks:
                item, alone = fact.items[mark.item], replace(question, marks=(mark,))
                if number_prompt(self._model, alone, mark.item, item):
                    continue
                tokens = self._model.read(alone.marked)
                if item.values and (aims := self._for_other_names(fact, alone, tokens)):
                    self.witnesses.add("other_names")
                    yield from goals_along(fact, alone, tokens, aims, self._questions.rarity)
                else:
                    rest.append(mark)
            marked = replace(question, marks=tuple(rest))
            if (tokens := self._model.read(marked.marked)).rows:
                self.witnesses.add("afresh")
                aims = predict(self._questions.witness.afresh(self._model), tokens.rows)
                yield from goals_along(fact, marked, tokens, aims, self._questions.rarity)

    def _for_other_names(self, fact: FactQuestions, question: Question, tokens: Tokens) -> list[Prediction]:
        """Nothing if the model goes on with a rare value whoever is named."""
        (mark,), model = question.marks, self._model
        if not question.names or not (model.masked or question.names[0][1] <= mark.span[0]):
            return []
        names = fact.other_names.get(script_of(question.text[slice(*question.names[0])]), ())
        others = (model.read(question.named(name).marked).rows for name in names[:_OTHER_NAMES])
        same = [rows for rows in others if [r.targets for r in rows] == [r.targets for r in tokens.rows]]
        if not same or not tokens.rows:
            return []
        scored = dict(model.log_probs([row for rows in same for row in rows]))
        aims = []
        for at, row in enumerate(tokens.rows):
            stacked = torch.stack([scored[n * len(tokens.rows) + at] for n in range(len(same))])
            aims.append(Prediction.of(row, stacked.logsumexp(0) - math.log(len(same))))
        first = torch.cat([aim.log_p[:, :-1].argmax(1) == 0 for aim in aims])
        given = float(surprises(tokens.spans, [mark])[first].sum())
        return aims if fact.items[mark.item].guess or given < SHARE_OF_A_RECITAL * fact.threshold else []


def _grams(row: Row) -> Iterator[tuple[int, ...]]:
    for at, target in zip(row.positions, row.targets, strict=True):
        yield (*row.ids[max(0, at + 1 - _CONTEXT) : at + 1], target)


def _ends_in_a_value(fact: FactQuestions, question: Question) -> bool:
    (mark,) = question.marks
    return any(
        value.locate(question.text[slice(*mark.span)], question.lang)
        for value in fact.items[mark.item].values
    )
