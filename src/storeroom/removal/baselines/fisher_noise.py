"""Scrubbing by noise (Golatkar, Achille and Soatto, 2020), where the retained text least depends on it.

w  ←  w + scale · F^(−1/4) · n,    n ~ N(0, I),    F the diagonal of the Fisher matrix on retained text

The noise is added again and again, until the stopping rule of the other baselines is met.
"""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from storeroom._defaults import MAX_GRADIENT_STEPS
from storeroom._progress import track
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row
from storeroom.removal.guards import Guards
from storeroom.removal.method import NOT_NEEDED, Limits, Removal, endless, every_weight
from storeroom.removal.targets import targets_for
from storeroom.results import EditSummary, Stop
from storeroom.scoring.questions import Questions

# Of a tensor's mean. A weight that no retained text uses would get endless noise.
_DAMPING = 1e-3


@dataclass(frozen=True, kw_only=True)
class FisherNoise:
    scale: float = 5e-4
    samples: int = 256

    @property
    def settings(self) -> dict[str, Any]:
        return {"method": "fisher-noise", **vars(self)}

    def weights(self, model: LanguageModel) -> list[Tensor]:
        return every_weight(model)

    def run(self, model: LanguageModel, questions: Questions, limits: Limits) -> Removal:
        targets = targets_for(model, questions, limits.rng)
        if not targets.rows:
            return Removal(replace(NOT_NEEDED, stop="no_prompts"))
        watch, keep = Guards(model, targets.keep, 0), [row for rows in targets.keep.values() for row in rows]
        generator = torch.Generator().manual_seed(limits.rng.getrandbits(63))
        fisher = diagonal_fisher(model, list(islice(endless(keep, limits.rng), self.samples)), generator)
        spreads = [((f + _DAMPING * f.mean()) ** -0.25).nan_to_num(posinf=0.0) for f in fisher]
        stop: Stop = "step_limit"
        for steps in track(range(1, (limits.max_steps or MAX_GRADIENT_STEPS) + 1), "Rounds of noise"):  # noqa: B007
            for weight, spread in zip(every_weight(model), spreads, strict=True):
                weight.addcmul_(
                    spread, torch.randn(weight.shape, generator=generator).to(weight), value=self.scale
                )
            if not targets.stand_high(model):
                stop = (
                    "target_met" if all(number.is_lost(model) for number in targets.numbers) else "overshot"
                )
                break
        model.round_as_saved()
        sweep = watch.sweep(model)
        return Removal(EditSummary(stop, steps, len(targets.rows), len(sweep.broken), sweep.damage))


def diagonal_fisher(model: LanguageModel, rows: list[Row], generator: torch.Generator) -> list[Tensor]:
    """For each weight, a token's mean squared gradient, with labels drawn from the model itself."""
    parameters = list(model.network.requires_grad_(True).parameters())
    sums, tokens = [torch.zeros_like(weight) for weight in parameters], sum(len(row.targets) for row in rows)
    for row in track(rows, "Curvature row"):
        logits = model.logits(model.batch([row]))
        drawn = torch.multinomial(logits.detach().softmax(1).cpu(), 1, generator=generator)[:, 0]
        loss = cross_entropy(logits, drawn.to(logits.device), reduction="sum")
        for total, gradient in zip(
            sums, torch.autograd.grad(loss, parameters, materialize_grads=True), strict=True
        ):
            total.addcmul_(gradient, gradient, value=1 / tokens)
    model.network.requires_grad_(False)
    return sums
