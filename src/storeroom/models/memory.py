"""How much memory a run needs, by estimate, and how much there is."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import psutil
import torch

from storeroom.models.budget import Budget
from storeroom.models.fast_linear import has_bfloat16

_FLOAT = 4
# A batch's logits, their gradient and one more array of that size.
_LOGITS = 600_000_000
# What a block keeps of each token for the backward pass, in multiples of the model's width.
_KEPT_BY_A_BLOCK = 24
_SHARE_FOR_A_BATCH = 0.05
# The limit and the use of this process's group, under cgroups 2 and 1.
_GROUP_FILES = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "rss"),
)


def for_weights(parameters: int, copies: int = 1) -> int:
    """Work runs in float32. Training holds four copies: the weights, their gradient, and Adam's two."""
    return _FLOAT * parameters * copies + _LOGITS


def for_editing(
    shapes: Sequence[Sequence[int]], blocks: int, width: int, batch_tokens: int, size: int
) -> int:
    """Beside the weights, for layers of these (outputs, inputs) shapes in the last `blocks` blocks."""
    budget = Budget.for_size(size)
    factors = sum(outputs**2 + inputs**2 for outputs, inputs in shapes)
    # One factor at a time is inverted, through three arrays in float64.
    inverting = 6 * max(max(shape) for shape in shapes) ** 2
    # The first state and the last safe one, the step, and the step before the curvature bends it.
    steps = 4 * sum(outputs * inputs for outputs, inputs in shapes)
    gradients = 4 * (budget.numbers + budget.working_guards) * sum(map(sum, shapes))
    backward = batch_tokens * blocks * width * _KEPT_BY_A_BLOCK
    return _FLOAT * (factors + max(inverting, steps + gradients + backward)) + _LOGITS


def for_training(shapes: Sequence[Sequence[int]], blocks: int, width: int, batch_tokens: int) -> int:
    """The same for descent, which keeps a gradient, a momentum and the last safe state of each layer."""
    factors = sum(outputs**2 + inputs**2 for outputs, inputs in shapes)
    inverting = 6 * max(inputs for _, inputs in shapes) ** 2
    states = 3 * sum(outputs * inputs for outputs, inputs in shapes)
    backward = batch_tokens * blocks * width * _KEPT_BY_A_BLOCK
    return _FLOAT * (factors + max(inverting, states + backward)) + _LOGITS


def tokens_a_batch(device: torch.device, blocks: int, width: int, vocabulary: int) -> int:
    """A CPU gains nothing past about 200 MB of logits. A GPU idles on so few, and gets a share of its memory.

    That is of its whole memory and not of what is free, as a shard's bits depend on its batches.
    """
    few = min(2048, max(256, 50_000_000 // vocabulary))
    if device.type != "cuda":
        return few
    room = _SHARE_FOR_A_BATCH * torch.cuda.get_device_properties(device).total_memory
    a_token = _FLOAT * (3 * vocabulary + blocks * width * _KEPT_BY_A_BLOCK)
    return max(few, min(8192, int(room / a_token)))


def for_aiming(parameters: int, device: torch.device) -> int:
    """The copy in bfloat16 that some processors work with."""
    return 2 * parameters if device.type == "cpu" and has_bfloat16() else 0


def free_on(device: torch.device) -> int:
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    free: int = psutil.virtual_memory().available + psutil.swap_memory().free
    # psutil gives the host's figure inside a container.
    for limit, statistics, used in _GROUP_FILES:
        with contextlib.suppress(OSError, ValueError, KeyError):
            figures = dict(map(str.split, Path("/sys/fs/cgroup", statistics).read_text().splitlines()))
            free = min(free, int(Path("/sys/fs/cgroup", limit).read_text()) - int(figures[used]))
    return free


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"
