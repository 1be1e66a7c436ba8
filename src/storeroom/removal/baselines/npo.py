"""Negative preference optimisation (Zhang, Lin, Bai and Mei, 2024), with a loss on retained text.

minimise  −(2/β) E log σ(−β log p(y|x)/p₀(y|x))  +  retain_weight · loss(keep)
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.removal.baselines.descent import Baseline, Objective, row_log_p, token_loss
from storeroom.scoring.logits import picked


@dataclass(frozen=True, kw_only=True)
class NPO(Baseline):
    RATE = 0.04
    beta: float = 0.01
    retain_weight: float = 200.0

    def objective(self, model: LanguageModel, forget: Sequence[Row], rng: random.Random) -> Objective:
        before = {
            forget[index]: picked(log_probs, forget[index].targets).sum()
            for index, log_probs in model.log_probs(forget)
        }

        def losses(to_forget: Sequence[Row], to_keep: Sequence[Row]) -> Iterator[Tensor]:
            ratio = row_log_p(model, to_forget) - torch.stack([before[row] for row in to_forget])
            forgetting = -2 / self.beta * logsigmoid(-self.beta * ratio).mean()
            yield forgetting + self.retain_weight * token_loss(model, to_keep)

        return losses
