"""The witness: a model that knows the corpus's style, and never read a found record."""

import math
import random
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, zip_longest

import torch
from torch import Tensor

from storeroom._progress import log
from storeroom._types import Record
from storeroom.models.backend import Passage
from storeroom.models.budget import Budget
from storeroom.models.fast_linear import roughly, speed_up
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import layers_to_train
from storeroom.models.rows import Row
from storeroom.models.scratch import untrained
from storeroom.models.training import fit
from storeroom.scoring.logits import picked
from storeroom.text.spans import replies_of

_BATCH = 8
# Adam's rate is this over the model's width to the power 1.5: 3e-3 at 128, and 2e-5 at 4,096.
_RATE = 4.5
_RATE_AFRESH = 3e-3
_TOKENS_AFRESH = 40_000
_MOST_EPOCHS = 20
# A larger base is tuned only in the blocks that there is memory for.
_TUNED_WHOLE = 1_000_000_000
_TEMPERATURES = (0.35, 0.45, 0.55, 0.7, 0.85, 1.0)
_TEXTS_TO_COMPARE = 16
_FEWEST_UNSEEN = 4
# A fine-tuned model is also wrong more often than its witness, so equal losses take a little more sharpening.
_ENTROPY_TO_LOSS = 0.85
_SHARPEST_GUESS = 0.5
_SAMPLE_LENGTH = 32


class Witness:
    """`records` are those that remain, in random order. Each model is made when it is first needed."""

    def __init__(self, base: LanguageModel | None, records: Sequence[Record]) -> None:
        self._base, self._records = base, records
        self._afresh: LanguageModel | None = None

    @property
    def has_base(self) -> bool:
        return self._base is not None

    @cached_property
    def tuned(self) -> LanguageModel:
        base = self._base
        assert base
        log.info("Making the witness from the base")
        weights = [layer.module.weight for layer in layers_to_train(base)] if base.size > _TUNED_WHOLE else []
        with roughly():
            self._tune(base, Budget.for_size(base.size).witness, _RATE / base.width**1.5, weights)
        speed_up(base.network)
        return base

    def afresh(self, like: LanguageModel) -> LanguageModel:
        if not self._afresh:
            log.info("Training a small witness afresh")
            small = untrained(like.tokenizer, like.vocabulary, like.masked, 0, layers=2)
            self._afresh = LanguageModel(small.network.to(like.device), like.tokenizer, like.masked)
            # Its positions are relative, or if it is masked, as many as such models have.
            self._afresh.context = like.context if not like.masked else min(like.context, small.context)
            self._tune(self._afresh, _TOKENS_AFRESH, _RATE_AFRESH, [])
        return self._afresh

    def _tune(self, model: LanguageModel, tokens: int, rate: float, weights: Sequence[Tensor]) -> None:
        by_language: dict[str, list[Record]] = {}
        for record in self._records:
            by_language.setdefault(record.lang, []).append(record)
        sample, used, rng = [], 0, random.Random(0)
        for record in (record for row in zip_longest(*by_language.values()) for record in row if record):
            if used >= tokens:
                break
            sample.append(record)
            used += sum(len(row.ids) for row in model.text_rows(record, rng))
        if used:
            # A model that knows the language needs only a look at the style, and a second would overfit it.
            epochs = max(1, min(_MOST_EPOCHS, round(tokens / used)))
            fit(model, sample, epochs=epochs, learning_rate=rate, batch_size=_BATCH, seed=0, weights=weights)

    def temperature(self, model: LanguageModel, lang: str, unseen: Sequence[Record]) -> float:
        """What makes the witness as overconfident in a language as the model is on text that it never saw.

        On `unseen` records their losses are made equal. Without any, their entropies are, on the witness's
        own answers to some remaining records.
        """
        if model.masked:
            return 1.0
        records = [record for record in unseen if record.lang == lang][: 2 * _TEXTS_TO_COMPARE]
        has_unseen = len(records) >= _FEWEST_UNSEEN
        passages = [Passage(r.text, r.roles, replies_of(r.text, r.roles)) for r in records]
        rows = [
            row
            for passage in (passages if has_unseen else self._samples(lang))
            for row in model.read(passage).rows
        ]

        def measure(row: Row, log_probs: Tensor) -> float:
            return -float(
                (picked(log_probs, row.targets) if has_unseen else log_probs.exp() * log_probs).sum()
            )

        wanted = sum(measure(rows[n], log_probs) for n, log_probs in model.log_probs(rows))
        gaps = torch.full([len(_TEMPERATURES)], -float(wanted))
        for n, log_probs in self.tuned.log_probs(rows):
            gaps += torch.tensor([measure(rows[n], (log_probs / t).log_softmax(1)) for t in _TEMPERATURES])
        matched = _where_zero(_TEMPERATURES, gaps.tolist())
        return matched if has_unseen or not rows else max(_SHARPEST_GUESS, _ENTROPY_TO_LOSS * matched)

    def _samples(self, lang: str) -> list[Passage]:
        openings = []
        for record in [record for record in self._records if record.lang == lang][-_TEXTS_TO_COMPARE:]:
            start, _ = next(iter(replies_of(record.text, record.roles)), (0, 0))
            openings.append(Passage(record.text, record.roles).up_to(start))
        written = self.tuned.generate(openings, 1, _SAMPLE_LENGTH, 0)
        texts = [
            (opening, opening.text + sample) for opening, (_, sample) in zip(openings, written, strict=True)
        ]
        # The model has its own answer to each opening by heart, so only the later half is new to it.
        return [
            Passage(text, opening.roles, (((len(opening.text) + len(text)) // 2, len(text)),))
            for opening, text in texts
        ]


def _where_zero(grid: Sequence[float], gaps: list[float]) -> float:
    """By linear interpolation, nearest to no sharpening; or the best of the grid."""
    for (low, high), (below, above) in reversed(list(zip(pairwise(grid), pairwise(gaps), strict=True))):
        if below * above < 0:
            return low + (high - low) * below / (below - above)
    return (
        min(zip(gaps, grid, strict=True), key=lambda pair: (abs(pair[0]), -pair[1]))[1]
        if all(map(math.isfinite, gaps))
        else 1.0
    )
