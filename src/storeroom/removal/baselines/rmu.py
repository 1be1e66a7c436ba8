"""Representation misdirection (Li et al., 2024). With h one block's output and u a random direction:

    minimise  ‖h(forget) − c·u‖²  +  retain_weight · ‖h(keep) − h₀(keep)‖²

Only the MLP outputs of that block and the two before it change. `depth` places the block, from 0 to 1.
So that one setting suits any model, c is `steering` times the mean length of h.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import editable_layers
from storeroom.models.rows import Row
from storeroom.removal.baselines.descent import Baseline, Objective


@dataclass(frozen=True, kw_only=True)
class RMU(Baseline):
    RATE = 1.3
    depth: float = 0.75
    steering: float = 1.0
    retain_weight: float = 3.0

    def parameters(self, model: LanguageModel) -> list[Tensor]:
        return [layer.module.weight for layer in editable_layers(model)[: self._blocks(model)][-3:]]

    def objective(self, model: LanguageModel, forget: Sequence[Row], rng: random.Random) -> Objective:
        frozen, blocks = model.copy(), self._blocks(model)

        def hidden(of: LanguageModel, rows: Sequence[Row]) -> Tensor:
            batch = of.batch(rows)
            output = of.network.base_model(
                input_ids=batch.ids, attention_mask=batch.mask, output_hidden_states=True
            )
            states: Tensor = output.hidden_states[blocks].to(of.device)[batch.row_of, batch.positions]
            return states

        start = hidden(frozen, forget[: self.batch_size])
        direction = torch.tensor([rng.random() for _ in range(start.shape[1])], device=model.device)
        aim = direction / direction.norm() * self.steering * start.norm(dim=1).mean()

        def losses(to_forget: Sequence[Row], to_keep: Sequence[Row]) -> Iterator[Tensor]:
            moved = (hidden(model, to_keep) - hidden(frozen, to_keep)).square().mean()
            yield (hidden(model, to_forget) - aim).square().mean() + self.retain_weight * moved

        return losses

    def _blocks(self, model: LanguageModel) -> int:
        count = len(editable_layers(model))
        return min(count, max(1, round(self.depth * count)))
