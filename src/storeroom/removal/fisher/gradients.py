"""Many gradients from one backward pass, kept as factors.

A layer's gradient for one term is Σ_t g_t a_tᵀ over that term's tokens, where a is the layer's input
and g is the gradient at its output.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn

from storeroom.models.fast_linear import roughly, times
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.models.rows import Batch, Row, batches_by_length


class Term(Protocol):
    """A number computed from the logits of some rows, which the edit wants at or below zero."""

    @property
    def rows(self) -> Sequence[Row]: ...

    def value(self, logits: Tensor) -> Tensor: ...


@dataclass(frozen=True, repr=False)
class Gradients:
    """For each layer, a and g with a row for each token; `owners` says which term a token belongs to."""

    values: Tensor
    owners: Tensor
    inputs: list[Tensor]
    outputs: list[Tensor]

    def dense(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """One layer's gradients in full, as (terms, outputs, inputs)."""
        dense = inputs.new_empty(len(self.values), outputs.shape[1], inputs.shape[1])
        # A term's tokens stand together.
        terms, counts = (own.tolist() for own in self.owners.unique_consecutive(return_counts=True))
        for term, a, g in zip(terms, inputs.split(counts), outputs.split(counts), strict=True):
            torch.mm(g.T, a, out=dense[term])
        return dense

    def combined(self, weights: Tensor) -> list[Tensor]:
        """Gα, layer by layer."""
        scale = weights[self.owners, None]
        return [times((g * scale.to(g)).T, a) for a, g in zip(self.inputs, self.outputs, strict=True)]


class Tapped:
    """A forward pass that has kept the edited layers' inputs, and can be run backward to their outputs."""

    def __init__(self, model: LanguageModel, layers: Sequence[Layer], batch: Batch) -> None:
        self._mask = batch.mask
        self._kept: dict[nn.Module, tuple[Tensor, Tensor]] = {}
        with contextlib.ExitStack() as hooks, torch.enable_grad():
            for layer in layers:
                hooks.enter_context(layer.module.register_forward_hook(self._keep))
            self.logits = model.logits(batch)
        # Layers need not run in the order in which they are listed.
        self.inputs, self._outputs = ([self._kept[own.module][side] for own in layers] for side in (0, 1))

    def _keep(self, module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        # DoRA also sends an identity matrix through its layers, to read their product.
        if output.shape[:-1].numel() != self._mask.numel():
            return output
        self._kept[module] = self._unpadded(inputs[0].detach()), output.requires_grad_()
        return output.clone()

    def backward(self, total: Tensor, keep_graph: bool = False) -> list[Tensor]:
        with roughly():
            found = torch.autograd.grad(total, self._outputs, retain_graph=keep_graph)
        return [self._unpadded(g) for g in found]

    def _unpadded(self, tensor: Tensor) -> Tensor:
        return tensor.reshape(*self._mask.shape, -1)[self._mask.to(tensor.device)].float()


@torch.enable_grad()
def gradients(model: LanguageModel, layers: Sequence[Layer], terms: Sequence[Term]) -> Gradients:
    values = torch.zeros(len(terms))
    owners, inputs, outputs = [], [], []
    for indices, batch in _batches(model, terms):
        tapped = Tapped(model, layers, batch)
        own = _values(terms, indices, tapped.logits)
        values[indices] = own.detach().cpu()
        owners += [index for index in indices for row in terms[index].rows for _ in row.ids]
        inputs.append(tapped.inputs)
        outputs.append(tapped.backward(own.sum()))
    joined = ([torch.cat(parts) for parts in zip(*batches, strict=True)] for batches in (inputs, outputs))
    return Gradients(values, torch.tensor(owners), *joined)


def _batches(model: LanguageModel, terms: Sequence[Term]) -> Iterator[tuple[list[int], Batch]]:
    lengths = [sum(len(row.ids) for row in term.rows) for term in terms]
    for indices in batches_by_length(lengths, model.batch_tokens):
        yield indices, model.batch([row for index in indices for row in terms[index].rows])


def _values(terms: Sequence[Term], indices: list[int], logits: Tensor) -> Tensor:
    sizes = [sum(len(row.positions) for row in terms[index].rows) for index in indices]
    return torch.stack([terms[i].value(own) for i, own in zip(indices, logits.split(sizes), strict=True)])
