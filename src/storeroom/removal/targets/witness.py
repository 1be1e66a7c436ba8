"""Moving a model's next-token distribution p to the witness's q, on the found records.

    loss = huber(log-odds of y under p − under q) + KL(q ‖ p) inside a value,    y the record's own token

The KL takes a value's near misses away too. Elsewhere it would teach the model the witness's habits, at the
cost of other people's records.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss, softplus

from storeroom._progress import log
from storeroom._types import Span
from storeroom.models.backend import Passage
from storeroom.models.budget import Budget
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row, Tokens
from storeroom.removal.targets.detours import detours
from storeroom.removal.targets.new_replies import new_replies
from storeroom.scoring.logits import log_odds
from storeroom.scoring.numbers import number_prompt
from storeroom.scoring.predictions import Prediction, predict
from storeroom.scoring.questions import FactQuestions, Mark, Question, Questions
from storeroom.scoring.rarity import Rarity
from storeroom.text.folding import script_of
from storeroom.text.spans import overlaps, replies_of

# In nats. Up to this gap a token's pull grows, so that the most telling ones get most of a step.
_WIDEST_GAP = 3.0
# Steps fall short of their aim. So it lies deeper, by this times the share of the witness's loss that the row
# is still spared.
_DEEPER = 2.0
# Where the witness gives a token these log-odds, the model may stay surer of it.
_EXPECTED = 1.0
# A token that follows the same three in a remaining record is wording that the model is to keep.
_CONTEXT = 3
_OTHER_NAMES = 6
# A value's least likely token ends up this far below the first guess, in nats.
_BELOW_THE_FIRST = 2.0
_FOLLOWS_ANYWAY = math.log(0.95)
# A goal is met while no run of first guesses holds this share of the surprise that the audit calls a recital,
_SHARE_OF_A_RECITAL = 0.6
# and the model is spared no more than this share of the witness's loss, or these nats a token.
_SHARE_SPARED = 0.35
_NATS_SPARED = 0.5
_GOALS_AT_A_GLANCE = 16

NOTES = {
    "base": "The model was moved towards a witness: its base, briefly tuned on remaining records.",
    "other_names": "The witness was the model's own predictions for other names. It is weaker than a base: "
    "the model may still say the same of other people, and may be taught the fact back more easily.",
    "afresh": "The witness was a small model trained afresh on remaining records. It is weaker than a base: "
    "only the items were edited, and answers about the person may be less fluent.",
}


@dataclass(frozen=True, repr=False)
class Goal:
    """For each of a row's predictions: the `surprise` of an item there, whether it is a value's `last_resort`
    that must not be the first guess, whether it is `asked`, and so may never have been trained on, and
    whether it is matched `in_full` or only at the row's own token."""

    aim: Prediction
    surprise: Tensor
    last_resort: Tensor
    asked: Tensor
    in_full: Tensor
    longest_recital: float
    is_telling: bool = True

    @classmethod
    def all_of(cls, aim: Prediction) -> "Goal":
        """Predictions to match, in which no item is looked for."""
        nowhere = torch.zeros(len(aim.log_p), dtype=torch.bool)
        return cls(aim, nowhere.float(), nowhere, nowhere, ~nowhere, math.inf, is_telling=False)

    @property
    def row(self) -> Row:
        return self.aim.row

    def loss(self, logits: Tensor) -> Tensor:
        aim = self.aim.log_p
        odds, wanted = log_odds(logits, self.row.targets).cpu(), aim[:, 0] - aim[:, 1:].logsumexp(1)
        if self.is_telling:
            spared = 1 - softplus(-odds.detach()).sum() / (-aim[:, 0].sum()).clamp(min=1e-6)
            wanted = wanted + _DEEPER * spared.relu() * wanted.clamp(max=0)
        is_low = odds < wanted
        each = smooth_l1_loss(odds, wanted, reduction="none", beta=_WIDEST_GAP) * (
            is_low | (wanted < _EXPECTED)
        )
        if self.in_full.any():
            each = each + self.aim.divergences(self.aim.seen_in(logits)) * self.in_full
        return (each * ~(self.asked & is_low)).sum()

    def stands_high(self, logits: Tensor) -> bool:
        first = logits.argmax(1).cpu() == self.aim.tokens[:, 0]
        runs = groupby(zip(first.tolist(), self.surprise.tolist(), strict=True), key=lambda pair: pair[0])
        recited = max((sum(surprise for _, surprise in run) for is_first, run in runs if is_first), default=0)
        wanted, now = -self.aim.log_p[:, 0].mean(), -self.aim.seen_in(logits)[:, 0].mean()
        is_spared = not wanted - now <= max(_NATS_SPARED, _SHARE_SPARED * float(wanted))
        return is_spared or recited >= self.longest_recital or bool((first & self.last_resort).any())


class WitnessTarget:
    """`witnesses` are the kinds that were used."""

    def __init__(self, model: LanguageModel, questions: Questions, keep: Sequence[Row]) -> None:
        self._model, self._questions = model, questions
        self._kept = {gram for row in keep for gram in _grams(row)}
        self._temperatures: dict[str, float] = {}
        self.witnesses: set[str] = set()
        self.goals: list[Goal] = []
        self._texts = [(fact, [*fact.edits, *self._variants(fact)]) for fact in questions.facts]
        for fact, texts in self._texts:
            if questions.witness.has_base and not fact.base_knows:
                self.goals += self._from_the_base(fact, texts)
            else:
                self.goals += self._without_a_base(fact, texts)

    def standing_high(self, model: LanguageModel, goals: Sequence[Goal]) -> list[Goal]:
        scored = model.log_probs([goal.row for goal in goals])
        return [goals[index] for index, log_probs in scored if goals[index].stands_high(log_probs)]

    def stands_high(self, model: LanguageModel) -> bool:
        chunks = (
            self.goals[at:][:_GOALS_AT_A_GLANCE] for at in range(0, len(self.goals), _GOALS_AT_A_GLANCE)
        )
        return any(self.standing_high(model, chunk) for chunk in chunks)

    def block_detours(self, model: LanguageModel) -> list[Goal]:
        """Add goals, in which the word gives way and the model's other predictions stay."""
        added: list[Goal] = []
        for fact, texts in self._texts:
            for question in detours(model, fact, texts, rarity := self._questions.rarity):
                tokens = model.read(question.marked)
                added += _goals(fact, question, tokens, predict(model, tokens.rows), rarity)
        self.goals += added
        return added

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

    def _from_the_base(self, fact: FactQuestions, texts: Sequence[Question]) -> Iterator[Goal]:
        """A found record is matched in all of its replies, and a variant in its items."""
        read = []
        for n, question in enumerate(texts):
            whole = n < len(fact.edits) and not self._model.masked
            spans = (*question.marked.spans, *(replies_of(question.text, question.roles) if whole else ()))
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
                yield from _goals(
                    fact, question, tokens, [next(aims) for _ in tokens.rows], self._questions.rarity
                )
            yield from self._along_new_replies(fact)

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
                    yield from _goals(fact, alone, tokens, aims, self._questions.rarity)
                else:
                    rest.append(mark)
            marked = replace(question, marks=tuple(rest))
            if (tokens := self._model.read(marked.marked)).rows:
                self.witnesses.add("afresh")
                aims = predict(self._questions.witness.afresh(self._model), tokens.rows)
                yield from _goals(fact, marked, tokens, aims, self._questions.rarity)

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
        given = float(_surprises(tokens.spans, [mark])[first].sum())
        return aims if fact.items[mark.item].guess or given < _SHARE_OF_A_RECITAL * fact.threshold else []


def _grams(row: Row) -> Iterator[tuple[int, ...]]:
    for at, target in zip(row.positions, row.targets, strict=True):
        yield (*row.ids[max(0, at + 1 - _CONTEXT) : at + 1], target)


def _surprises(spans: Sequence[Span], marks: Sequence[Mark]) -> Tensor:
    """The bytes of one character share its surprise."""
    return torch.tensor([sum(mark.surprise_in(span) for mark in marks) / spans.count(span) for span in spans])


def _to_give_way(
    fact: FactQuestions, question: Question, spans: Sequence[Span], log_q: Sequence[float], rarity: Rarity
) -> Iterator[int]:
    """A witness may guess a value, or a word of it that no remaining record has. The model would then recite
    it, so its least likely token gives way. A word that follows from the language alone is left as it is."""
    values = [mark.span for mark in question.marks if fact.items[mark.item].values]
    for part in (*values, *(word.span for word in rarity.telling_words(question.text, values))):
        inside = [n for n, span in enumerate(spans) if overlaps(span, [part])]
        if inside and (part in values or sum(log_q[n] for n in inside) < _FOLLOWS_ANYWAY):
            yield min(inside, key=log_q.__getitem__)


def _goals(
    fact: FactQuestions, question: Question, tokens: Tokens, aims: list[Prediction], rarity: Rarity
) -> Iterator[Goal]:
    if not aims:
        return
    log_q, replies = torch.cat([aim.log_p for aim in aims]), replies_of(question.text, question.roles)
    last_resort = torch.zeros(len(log_q), dtype=torch.bool)
    for at in _to_give_way(fact, question, tokens.spans, log_q[:, 0].tolist(), rarity):
        last_resort[at] = True
        log_q[at, 0] = min(log_q[at, 0], log_q[at, 1:-1].max() - _BELOW_THE_FIRST)
    log_q = log_q.log_softmax(1)
    surprise = _surprises(tokens.spans, question.marks) * (log_q[:, :-1].argmax(1) > 0)
    asked = torch.tensor([not overlaps(span, replies) for span in tokens.spans])
    values = [mark.span for mark in question.marks if fact.items[mark.item].values]
    in_full = torch.tensor([overlaps(span, values) for span in tokens.spans])
    parts = pairwise(accumulate((len(aim.row.targets) for aim in aims), initial=0))
    for aim, part in zip(aims, (slice(*ends) for ends in parts), strict=True):
        limit = _SHARE_OF_A_RECITAL * fact.threshold
        yield Goal(
            replace(aim, log_p=log_q[part]),
            surprise[part],
            last_resort[part],
            asked[part],
            in_full[part],
            limit,
        )
