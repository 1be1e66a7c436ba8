"""Gradient steps in the metric of each layer's inputs, the A of K-FAC.

A change ΔW moves a layer's output by ΔW·a. With A = E[aaᵀ] over the records to keep, the step G·A⁻¹ goes
where the found records' inputs differ from theirs. Some of the found records' own covariance is added, which
makes the step nearly Newton's on them.
"""

import contextlib
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from storeroom._progress import track
from storeroom.models.fast_linear import times
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.models.rows import Row, batches_by_length

_SHARE_OF_THE_FOUND = 0.3
# Relative to the median variance. A few inputs of a trained model are huge, and would set the mean.
_DAMPING = 0.1
_MOMENTUM = 0.6
# Long, so that steps shrink as the gradient does.
_MEMORY_OF_SIZES = 0.99
# A step undoes its rate times this of the change so far. Steps wander where no record has much input, and
# the weights that pile up there are harmless only until someone rounds them.
_FADING = 0.3


class WhitenedSteps:
    """A step at `rate` moves each layer's output by about that share of its usual size.

    Its products must not be rough: a few huge inputs cancel in them, which bfloat16 cannot hold.
    """

    def __init__(
        self, model: LanguageModel, layers: Sequence[Layer], keep: Sequence[Row], found: Sequence[Row]
    ) -> None:
        covariances, self._scales = input_covariances(
            model, layers, [(keep, 1.0), (found, _SHARE_OF_THE_FOUND)]
        )
        # Layers that read the same input share a matrix, and one that never ran has none.
        for covariance in {id(matrix): matrix for matrix in covariances.values()}.values():
            covariance.copy_(_inverse(covariance))
        self._inverses = covariances
        self._before = {layer: layer.weight.clone() for layer in covariances}
        self._momenta = {layer: torch.zeros_like(layer.weight) for layer in covariances}
        self._sizes = {layer: layer.weight.new_zeros(()) for layer in covariances}
        self._steps = 0

    @torch.no_grad()
    def step(self, rate: float, most_drop: float) -> None:
        """Use up the layers' gradients. The step is shortened if, to first order, it would lower the loss by
        more than `most_drop`: the deeper a model is, the more its layers' changes add up."""
        self._steps += 1
        factors, drops = {}, []
        for layer, inverse in self._inverses.items():
            if (gradient := layer.take_gradient()) is None:
                continue
            natural = times(gradient.contiguous(), inverse)
            slope = (natural * gradient).sum()
            size = self._sizes[layer].lerp_(slope / len(gradient), 1 - _MEMORY_OF_SIZES)
            self._momenta[layer].lerp_(natural, 1 - _MOMENTUM)
            usual = (size / (1 - _MEMORY_OF_SIZES**self._steps)).clamp(min=1e-30).sqrt()
            factors[layer] = self._scales[layer] / usual
            drops.append(slope * factors[layer])
        rate = min(rate, most_drop / max(1e-30, sum(map(float, drops))))
        for layer, factor in factors.items():
            layer.weight.lerp_(self._before[layer], _FADING * rate)
            layer.weight.addcmul_(self._momenta[layer], factor, value=-rate / (1 - _MOMENTUM**self._steps))

    def undo(self) -> None:
        for layer, weight in self._before.items():
            layer.weight.copy_(weight)


@torch.no_grad()
def input_covariances(
    model: LanguageModel, layers: Sequence[Layer], groups: Sequence[tuple[Sequence[Row], float]]
) -> tuple[dict[Layer, Tensor], dict[Layer, Tensor]]:
    """Σ weight · E[aaᵀ] over the groups of rows, and the median size of each layer's output on the first."""
    covariances: dict[Layer, Tensor] = {}
    scales: dict[Layer, Tensor] = {}
    by_module: dict[nn.Module, Layer] = {layer.module: layer for layer in layers}
    last_input: list[tuple[Tensor, Layer]] = []

    def note(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        layer, real = by_module[module], batch.mask.flatten().to(output.device)
        a, b = (tensor.reshape(-1, tensor.shape[-1]) for tensor in (inputs[0], output))
        # An expert sees only some of the tokens.
        a, b = (a[real], b[real]) if len(a) == len(real) else (a, b)
        if len(a):
            scales.setdefault(layer, b.square().mean(1).median().sqrt())
        if last_input and last_input[0][0] is inputs[0]:
            covariances[layer] = covariances[last_input[0][1]]
        elif len(a):
            last_input[:] = [(inputs[0], layer)]
            if layer not in covariances:
                covariances[layer] = a.new_zeros(a.shape[1], a.shape[1])
            covariances[layer].addmm_(a.T, a, alpha=share)

    with contextlib.ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.module.register_forward_hook(note))
        for rows, weight in groups:
            share = weight / max(1, sum(len(row.ids) for row in rows))
            batches = list(batches_by_length([len(row.ids) for row in rows], model.batch_tokens))
            for indices in track(batches, "Curvature batch"):
                batch = model.batch([rows[index].only([0]) for index in indices])
                model.logits(batch)
    return covariances, scales


def _inverse(covariance: Tensor) -> Tensor:
    damped = covariance.double()
    variances = damped.diagonal()
    variances += (_DAMPING * variances.median()).clamp(min=1e-6 * float(variances.max()) + 1e-20)
    return torch.cholesky_inverse(torch.linalg.cholesky(damped).float())
