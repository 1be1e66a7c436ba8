"""Gradient steps in the metric of K-FAC on the records to keep.

A layer's gradient is G = Σ g·aᵀ over tokens, where a is its input and g the gradient at its output. With A
and S their covariances on the records to keep, the step S⁻¹·G·A⁻¹ goes where the found records differ.

In that metric tokens hardly overlap, and a step moves each by its own leverage, aᵀA⁻¹a · gᵀS⁻¹g. A few would
take most of it and overshoot, so each is weighed by 1 / √(1 + its leverage over a usual token's). Without the
root, a token would pull less the further it is off, and descent would not settle.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

import torch
from torch import Tensor

from storeroom.models.fast_linear import times
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.models.rows import Row
from storeroom.removal.fisher.covariances import input_covariances, output_covariances, tapping

# Relative to the median variance. A few inputs of a trained model are huge, and would set the mean.
_DAMPING = 0.1
# Leverage is measured along this many random directions, which gives it to about a fifth.
_DIRECTIONS = 64
_MOMENTUM = 0.6
# Long, so that steps shrink as the gradient does.
_MEMORY_OF_SIZES = 0.99
# A step undoes its rate times this of the change so far. Steps wander where no record has much input, and
# the weights that pile up there are harmless only until someone rounds them.
_FADING = 0.3


class Metric:
    """The inverse of a covariance, which takes its place in memory. `scale` is its mean variance, by which it
    was divided first."""

    def __init__(self, covariance: Tensor, generator: torch.Generator) -> None:
        self.scale = max(1e-30, float(covariance.diagonal().mean()))
        damped = covariance.double() / self.scale
        variances = damped.diagonal()
        damping = (_DAMPING * variances.median()).clamp(min=1e-6 * float(variances.max()) + 1e-20)
        variances += damping
        root = torch.linalg.cholesky(damped)
        self.inverse = covariance.copy_(torch.cholesky_inverse(root.float()))
        usual = (len(root) - damping * self.inverse.trace()).clamp(min=1)
        directions = torch.randn(len(root), _DIRECTIONS, generator=generator).to(root)
        directions = torch.linalg.solve_triangular(root.T, directions, upper=True)
        self._directions: Tensor = (directions / (_DIRECTIONS * usual * self.scale).sqrt()).float()

    def leverage(self, vectors: Tensor) -> Tensor:
        """Each one's squared length in this metric, where those of the covariance have 1 on average."""
        return (vectors @ self._directions).square().sum(1)


class WhitenedSteps:
    """Its products must not be rough: a few huge inputs cancel in them, which bfloat16 cannot hold."""

    def __init__(self, model: LanguageModel, layers: Sequence[Layer], keep: Sequence[Row]) -> None:
        generator = torch.Generator().manual_seed(0)
        inputs, self._scales = input_covariances(model, layers, keep)
        # Layers that read the same input share a matrix, and one that never ran has none.
        shared = {key: Metric(own, generator) for key, own in {id(m): m for m in inputs.values()}.items()}
        self._inputs = {layer: shared[id(matrix)] for layer, matrix in inputs.items()}
        # Outputs are narrower and take a backward pass, so a quarter of the rows will do.
        outputs = output_covariances(model, list(inputs), keep[::4], generator)
        self._outputs = {layer: Metric(matrix, generator) for layer, matrix in outputs.items()}
        self._before = {layer: layer.weight.clone() for layer in outputs}
        self._momenta = {layer: torch.zeros_like(layer.weight) for layer in outputs}
        self._sizes = dict.fromkeys(outputs, 0.0)
        self._gathered: dict[Layer, tuple[Tensor, Tensor]] = {}
        self._steps = 0

    def gathering(self, share: float) -> AbstractContextManager[None]:
        """Backward passes within this make the next step. A token to move has this `share` of their loss."""
        return tapping(list(self._outputs), partial(self._gather, share))

    def _gather(self, share: float, layer: Layer, a: Tensor, g: Tensor) -> None:
        leverage = self._inputs[layer].leverage(a) * self._outputs[layer].leverage(g / share)
        weights = (1 + leverage).rsqrt()
        gradient, sums = self._gathered.get(layer, (0, 0))
        self._gathered[layer] = (
            times((g * weights[:, None]).T, a).add_(gradient),
            torch.stack([weights, weights.square()]) @ leverage + sums,
        )

    @torch.no_grad()
    def step(self, rate: float, most_drop: float) -> None:
        """To first order the loss falls by `most_drop` at most, which binds in a deep model, whose layers'
        changes add up. And no layer's output changes by much more than `rate` of its size."""
        self._steps += 1
        moves, drop = [], 0.0
        while self._gathered:
            layer, (gradient, (once, twice)) = self._gathered.popitem()
            inputs, outputs = self._inputs[layer], self._outputs[layer]
            natural = times(outputs.inverse, times(gradient, inputs.inverse)).div_(inputs.scale)
            size = float((natural * gradient).sum())
            # The size counts each token's weight twice, and the loss feels it once.
            drop += size * float(once / twice.clamp(min=1e-30)) / outputs.scale
            self._sizes[layer] += (1 - _MEMORY_OF_SIZES) * (size / len(natural) - self._sizes[layer])
            usual = max(1e-30, self._sizes[layer] / (1 - _MEMORY_OF_SIZES**self._steps)) ** 0.5
            moves.append((layer, natural, max(1e-30, float(self._scales[layer])) / usual))
        for layer, natural, full in moves:
            own_rate = min(rate, most_drop / max(1e-30, drop) / self._outputs[layer].scale / full)
            # A step is cut to length first, or one wild gradient would come back in the next ones.
            momentum = self._momenta[layer].lerp_(natural.mul_(own_rate * full), 1 - _MOMENTUM)
            layer.weight.lerp_(self._before[layer], _FADING * own_rate).sub_(momentum)

    def undo(self) -> None:
        for layer, weight in self._before.items():
            layer.weight.copy_(weight)
