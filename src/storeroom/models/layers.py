"""The layers that are edited: the linear ones in a model's blocks, or an unmerged adapter's matrices."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex
import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from storeroom._progress import log
from storeroom.errors import InputError
from storeroom.models import memory
from storeroom.models.language_model import LanguageModel

_ADAPTER_MATRIX = regex.compile(r"\.\d+\..*\.lora_[AB]\.\w+$")
_BLOCK = regex.compile(r"\.(\d+)\.")
# A number is placed by the last blocks of a deeper model. That spares most of each backward pass.
_SHALLOW = 12
_LAST_BLOCKS = 8


@dataclass(frozen=True)
class Layer:
    module: nn.Linear | Conv1D
    name: str

    @property
    def block(self) -> int:
        return int(_BLOCK.findall(self.name)[0])

    @property
    def weight(self) -> Tensor:
        """A writable (outputs, inputs) view. GPT-2's Conv1D stores the transpose."""
        weight = self.module.weight.detach()
        return weight.T if isinstance(self.module, Conv1D) else weight

    def subtract(self, change: Tensor, dtype: torch.dtype, generator: torch.Generator) -> None:
        """The weight stays a number of the checkpoint's type, so what the edit checks is what is saved.

        Most changes are under half the gap between two such numbers, and rounding to the nearest would lose
        them. So the further one is taken with the chance that is right on average.
        """
        wanted = self.weight - change
        if dtype.itemsize < wanted.dtype.itemsize:
            near = wanted.to(dtype)
            far = near.nextafter(torch.where(wanted > near, torch.inf, -torch.inf).to(dtype))
            chance = (wanted - near) / (far.float() - near)
            wanted = torch.where(torch.rand(chance.shape, generator=generator).to(chance) < chance, far, near)
        self.weight.copy_(wanted)


def block_layers(model: LanguageModel) -> list[Layer]:
    """Those that read text. An image's tower has blocks too."""
    network, pattern = model.network, _ADAPTER_MATRIX if model.unmerged else _BLOCK
    is_multimodal = network.config.get_text_config() is not network.config
    reading = set((network.get_decoder() if is_multimodal else network).modules())
    return [
        Layer(module, name)
        for name, module in network.named_modules()
        if module in reading and pattern.search(name) and isinstance(module, nn.Linear | Conv1D)
    ]


def editable_layers(model: LanguageModel) -> list[Layer]:
    """Those that a Fisher step changes: in each block, the last that writes to the residual stream.

    That is the MLP's output projection, or the attention's where routed experts stand in the MLP's place.
    """
    layers = block_layers(model)
    if not model.unmerged:
        width = model.network.config.get_text_config().hidden_size
        layers = list({layer.block: layer for layer in layers if len(layer.weight) == width}.values())
    if not layers and model.unmerged:
        raise InputError("This adapter has no matrix in the model's blocks to edit. Leave out --adapter.")
    if not layers:
        raise InputError(
            f"Models of type {model.network.config.model_type} cannot be edited: their blocks have no linear "
            "layer. Use --method npo or --method retrain, which need none."
        )
    return layers


def has_routed_experts(model: LanguageModel) -> bool:
    """Their matrices are stacked in one parameter, and are no layers."""
    return any(weight.ndim == 3 and "expert" in name for name, weight in model.network.named_parameters())


def last_layers(model: LanguageModel, blocks: int | None = None) -> list[Layer]:
    """Those of the last `blocks` blocks, or of the usual number."""
    layers = editable_layers(model)
    numbers = sorted({layer.block for layer in layers})
    if blocks and blocks > len(numbers):
        raise InputError(f"--layers may be at most {len(numbers)} for this model.")
    count = blocks or (len(numbers) if len(numbers) <= _SHALLOW else _LAST_BLOCKS)
    return [layer for layer in layers if layer.block >= numbers[-count]]


def blocks_in(layers: Sequence[Layer]) -> int:
    return len({layer.block for layer in layers})


def layers_that_fit(model: LanguageModel, blocks: int | None = None) -> list[Layer]:
    """The same, but fewer than the usual number if memory is short."""
    layers = last_layers(model, blocks)
    free = {device: memory.free_on(device) for device in {layer.weight.device for layer in layers}}
    for count in [blocks] if blocks else range(blocks_in(layers), 0, -1):
        chosen = last_layers(model, count)
        needed = {device: memory_to_edit(model, chosen, device) for device in free}
        total = memory.gigabytes(sum(needed.values()))
        if all(needed[device] <= free[device] for device in free):
            log.info("Editing the last %d layers needs about %s more", count, total)
            return chosen
    advice = "Use fewer --layers, or more memory." if count > 1 else "Use a machine with more memory."
    raise InputError(
        f"Editing {count} of this model's layers needs about {total} beside the weights, and "
        f"{memory.gigabytes(sum(free.values()))} is free. {advice}"
    )


def memory_to_edit(model: LanguageModel, layers: list[Layer], device: torch.device) -> int:
    if not (own := [layer for layer in layers if layer.weight.device == device]):
        return 0
    shapes, blocks = [layer.weight.shape for layer in own], blocks_in(own)
    work = memory.for_editing(shapes, blocks, model.width, model.batch_tokens, model.size)
    return work + memory.for_aiming(model.size, device)


def layers_to_train(model: LanguageModel, blocks: int | None = None) -> list[Layer]:
    """Those of the last `blocks` blocks, or of as many as can be trained in the free memory.

    A layer that is wider than the model, such as the MLP's first, doubles the cost and forgets no more.
    """
    layers = [layer for layer in block_layers(model) if len(layer.weight) <= model.width]
    numbers = sorted({layer.block for layer in layers})
    free = {device: memory.free_on(device) for device in {layer.weight.device for layer in layers}}
    for first in numbers[-blocks:][:1] if blocks else numbers:
        chosen = [layer for layer in layers if layer.block >= first]
        if all(memory_to_train(model, chosen, device) <= room for device, room in free.items()):
            return chosen
    raise InputError("Too little memory is free to edit this model. Use fewer --layers, or more memory.")


def memory_to_train(model: LanguageModel, layers: list[Layer], device: torch.device) -> int:
    here = [layer for layer in layers if layer.weight.device == device]
    shapes = [layer.weight.shape for layer in here]
    return memory.for_training(shapes, blocks_in(here), model.width, model.batch_tokens) if here else 0
