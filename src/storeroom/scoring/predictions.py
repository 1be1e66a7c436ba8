"""A model's next-token distributions, kept small: the likeliest tokens apart, and the rest as one."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row

_TOP_TOKENS = 48
_LEAST_REST = 1e-6


@dataclass(frozen=True, repr=False)
class Prediction:
    """For each position: `tokens`, with the row's own first, and `log_p` of those and then of the rest."""

    row: Row
    tokens: Tensor
    log_p: Tensor

    @classmethod
    def of(cls, row: Row, log_probs: Tensor) -> "Prediction":
        targets = torch.tensor(row.targets, device=log_probs.device)[:, None]
        tokens = log_probs.scatter(1, targets, 1.0).topk(min(_TOP_TOKENS, log_probs.shape[1] - 1)).indices
        return cls(row, tokens.cpu(), _with_the_rest(log_probs.gather(1, tokens)).cpu())

    def seen_in(self, logits: Tensor) -> Tensor:
        """Another model's log p of the same tokens, and of the rest."""
        chosen = logits.gather(1, self.tokens.to(logits.device)) - logits.logsumexp(1, keepdim=True)
        return _with_the_rest(chosen).cpu()

    def divergences(self, log_p: Tensor) -> Tensor:
        """KL from this to what `seen_in` gave, at each position: a close lower bound on the whole."""
        return (self.log_p.exp() * (self.log_p - log_p)).sum(1)


def predict(
    model: LanguageModel, rows: Sequence[Row], temperatures: Sequence[float] = ()
) -> list[Prediction]:
    made = {
        index: Prediction.of(
            rows[index], (log_probs / temperatures[index]).log_softmax(1) if temperatures else log_probs
        )
        for index, log_probs in model.log_probs(rows)
    }
    return [made[index] for index in range(len(rows))]


def _with_the_rest(log_p: Tensor) -> Tensor:
    return torch.cat([log_p, (1 - log_p.exp().sum(1, keepdim=True)).clamp(min=_LEAST_REST).log()], 1)
