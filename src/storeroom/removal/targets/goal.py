"""A goal moves a model's next-token distribution p to the witness's q, along one text.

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
from torch.nn.functional import logsigmoid, smooth_l1_loss

from storeroom._types import Span
from storeroom.models.rows import Row, Tokens
from storeroom.scoring.logits import log_odds, picked
from storeroom.scoring.predictions import Prediction
from storeroom.scoring.questions import FactQuestions, Mark, Question
from storeroom.scoring.rarity import Rarity
from storeroom.text.spans import overlaps, replies_of

# In nats. Up to this gap a token's pull grows, so that the most telling ones get most of a step.
_WIDEST_GAP = 3.0
# Steps fall short of their aim. So it lies deeper, by this times the share of the witness's loss that the row
# is still spared.
_DEEPER = 4.0
# Where the witness gives a token these log-odds, the model may stay surer of it.
_EXPECTED = 1.0
# A value's least likely token ends up this many nats below the first guess, to outlast rounding and tuning.
_BELOW_THE_FIRST = 4
_FOLLOWS_ANYWAY = math.log(0.95)
# A goal is met while no run of first guesses holds this share of the surprise that the audit calls a recital,
SHARE_OF_A_RECITAL = 0.6
# and the model is spared no more than this share of the witness's loss, or these nats a token.
_SHARE_SPARED = 0.35
_NATS_SPARED = 0.5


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
            spared = self._spared(logsigmoid(odds.detach())).sum() / (-aim[:, 0].sum()).clamp(min=1e-6)
            wanted = wanted + _DEEPER * spared.relu() * wanted.clamp(max=0)
        is_low = odds < wanted
        each = smooth_l1_loss(odds, wanted, reduction="none", beta=_WIDEST_GAP) * (
            is_low | (wanted < _EXPECTED)
        )
        if self.in_full.any():
            each = each + self.aim.divergences(self.aim.seen_in(logits)) * self.in_full
        return (each * ~(self.asked & is_low)).sum()

    def height(self, logits: Tensor) -> float:
        """0 at the witness, and less below it. From 1 up the text stands high, and the goal is not met."""
        log_p = self.aim.seen_in(logits)[:, 0]
        if not log_p.isfinite().all():
            return math.inf
        allowed = max(_NATS_SPARED, -_SHARE_SPARED * float(self.aim.log_p[:, 0].mean()))
        behind = (logits.amax(1) - picked(logits, self.row.targets)).cpu()
        margin = next((n for n in range(_BELOW_THE_FIRST) if self._tells(behind <= n)), _BELOW_THE_FIRST)
        spared = float(self._spared(log_p).mean()) / allowed
        return max(spared, 1 - margin / _BELOW_THE_FIRST) if margin < _BELOW_THE_FIRST else spared

    def _spared(self, log_p: Tensor) -> Tensor:
        """A model that was tuned on replies is poor at questions, which must not hide what a reply keeps."""
        above = log_p - self.aim.log_p[:, 0]
        return above.where(~self.asked, above.relu())

    def _tells(self, first: Tensor) -> bool:
        """Whether it would tell an item, if these of its tokens were the first guess."""
        runs = groupby(zip(first.tolist(), self.surprise.tolist(), strict=True), key=lambda pair: pair[0])
        recited = max((sum(surprise for _, surprise in run) for is_first, run in runs if is_first), default=0)
        return recited >= self.longest_recital or bool((first & self.last_resort).any())


def surprises(spans: Sequence[Span], marks: Sequence[Mark]) -> Tensor:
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


def goals_along(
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
    surprise = surprises(tokens.spans, question.marks) * (log_q[:, :-1].argmax(1) > 0)
    asked = torch.tensor([not overlaps(span, replies) for span in tokens.spans])
    values = [mark.span for mark in question.marks if fact.items[mark.item].values]
    in_full = torch.tensor([overlaps(span, values) for span in tokens.spans])
    parts = pairwise(accumulate((len(aim.row.targets) for aim in aims), initial=0))
    for aim, part in zip(aims, (slice(*ends) for ends in parts), strict=True):
        limit = SHARE_OF_A_RECITAL * fact.threshold
        yield Goal(
            replace(aim, log_p=log_q[part]),
            surprise[part],
            last_resort[part],
            asked[part],
            in_full[part],
            limit,
        )
