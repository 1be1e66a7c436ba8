"""Gradient steps in the metric of K-FAC on the records to keep.

A change ΔW moves a layer's output by ΔW·a. With A = E[aaᵀ] over those records, and S the like for the
gradients at the output, the step S⁻¹·G·A⁻¹ goes where the found records differ from them.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from storeroom.models.fast_linear import times
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.models.rows import Row
from storeroom.removal.fisher.covariances import input_covariances, output_covariances

# Relative to the median variance. A few inputs of a trained model are huge, and would set the mean.
_DAMPING = 0.1
_MOMENTUM = 0.6
# Long, so that steps shrink as the gradient does.
_MEMORY_OF_SIZES = 0.99
# A step undoes its rate times this of the change so far. Steps wander where no record has much input, and
# the weights that pile up there are harmless only until someone rounds them.
_FADING = 0.3


class WhitenedSteps:
    """A step at `rate` harms as much as a random change of each layer's output by that share of its size.

    Its products must not be rough: a few huge inputs cancel in them, which bfloat16 cannot hold.
    """

    def __init__(self, model: LanguageModel, layers: Sequence[Layer], keep: Sequence[Row]) -> None:
        self._inputs, self._scales = input_covariances(model, layers, keep)
        # Layers that read the same input share a matrix, and one that never ran has none.
        for covariance in {id(matrix): matrix for matrix in self._inputs.values()}.values():
            _invert(covariance)
        signs = torch.Generator().manual_seed(0)
        # This takes a backward pass, so half of the rows will do.
        self._outputs = output_covariances(model, list(self._inputs), keep[::2], signs)
        for covariance in self._outputs.values():
            _invert(covariance.div_(covariance.diagonal().mean().clamp(min=1e-30)))
        self._before = {layer: layer.weight.clone() for layer in self._outputs}
        self._momenta = {layer: torch.zeros_like(layer.weight) for layer in self._outputs}
        self._sizes = {layer: layer.weight.new_zeros(()) for layer in self._outputs}
        self._steps = 0

    @torch.no_grad()
    def step(self, rate: float, most_drop: float) -> None:
        """Use up the layers' gradients. The step is shortened if, to first order, it would lower the loss by
        more than `most_drop`: the deeper a model is, the more its layers' changes add up."""
        self._steps += 1
        factors, drops = {}, []
        for layer, outputs in self._outputs.items():
            if (gradient := layer.take_gradient()) is None:
                continue
            natural = times(outputs, times(gradient.contiguous(), self._inputs[layer]))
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


def _invert(covariance: Tensor) -> None:
    damped = covariance.double()
    variances = damped.diagonal()
    variances += (_DAMPING * variances.median()).clamp(min=1e-6 * float(variances.max()) + 1e-20)
    covariance.copy_(torch.cholesky_inverse(torch.linalg.cholesky(damped).float()))
