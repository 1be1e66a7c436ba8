"""What goes into each layer, and which changes of its output move the model's predictions."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from storeroom._progress import track
from storeroom.models.fast_linear import roughly
from storeroom.models.language_model import LanguageModel
from storeroom.models.layers import Layer
from storeroom.models.rows import Row, batches_by_length
from storeroom.scoring.logits import log_odds


@torch.no_grad()
def input_covariances(
    model: LanguageModel, layers: Sequence[Layer], rows: Sequence[Row]
) -> tuple[dict[Layer, Tensor], dict[Layer, Tensor]]:
    """E[aaᵀ] over the rows' tokens, and the median size of each layer's output."""
    covariances: dict[Layer, Tensor] = {}
    scales: dict[Layer, Tensor] = {}
    by_module: dict[nn.Module, Layer] = {layer.module: layer for layer in layers}
    last_input: list[tuple[Tensor, Layer]] = []

    def note(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        layer, real = by_module[module], batch.mask.flatten().to(output.device)
        a, b = (tensor.reshape(-1, tensor.shape[-1]) for tensor in (inputs[0], output))
        # An expert sees only some of the tokens. DoRA also sends an identity matrix, which is no text.
        if len(a) == len(real):
            a, b = a[real], b[real]
        elif model.unmerged:
            return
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
        share = 1 / max(1, sum(len(row.ids) for row in rows))
        batches = list(batches_by_length([len(row.ids) for row in rows], model.batch_tokens))
        for indices in track(batches, "Curvature batch"):
            batch = model.batch([rows[index].only([0]) for index in indices])
            model.logits(batch)
    return covariances, scales


@torch.enable_grad()
def output_covariances(
    model: LanguageModel, layers: Sequence[Layer], rows: Sequence[Row], generator: torch.Generator
) -> dict[Layer, Tensor]:
    """E[ggᵀ] over the rows' predictions, where g is the gradient of a token's log-odds at the layer's output.

    The Fisher matrix would vanish on what the model has by heart. With a random sign on each token, one
    backward pass serves them all.
    """
    covariances: dict[Layer, Tensor] = {}
    share = 1 / max(1, sum(len(row.targets) for row in rows))

    def add(layer: Layer, a: Tensor, g: Tensor) -> None:
        covariances[layer] = share * g.T @ g + covariances.get(layer, 0)

    with tapping(layers, add), roughly():
        for indices, logits in model.logits_in_batches(rows):
            odds = log_odds(logits, [target for index in indices for target in rows[index].targets])
            odds.backward(torch.rand(len(odds), generator=generator).sub(0.5).sign().to(odds))
    return covariances


@contextlib.contextmanager
def tapping(layers: Sequence[Layer], read: Callable[[Layer, Tensor, Tensor], None]) -> Iterator[None]:
    """A backward pass gives `read` each layer's inputs and the gradients at its output, a row to a token."""

    def tap(layer: Layer, module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        if not torch.is_grad_enabled() or not output.numel():
            return output
        # The hook lets go of the inputs as it reads them, since the graph outlives the pass.
        waiting = [inputs[0].detach().flatten(0, -2)]
        output.requires_grad_().register_hook(lambda g: read(layer, waiting.pop(), g.flatten(0, -2)))
        return output.clone()

    with contextlib.ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.module.register_forward_hook(partial(tap, layer)))
        yield
