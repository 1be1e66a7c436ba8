"""Where a model runs: the CPU, one GPU, or several."""

from typing import Any

import regex
import torch

from storeroom._progress import log
from storeroom.errors import InputError
from storeroom.models import memory

# The rest of a GPU is left for the work.
_MOST_FOR_WEIGHTS = 0.6

DeviceMap = dict[str, int | str]


def devices_named(name: str) -> list[torch.device]:
    """All that may be used."""
    if not regex.fullmatch(r"auto|cpu|cuda(:[0-9]{1,2})?", name):
        raise InputError("--device must be auto, cpu, cuda, or one GPU such as cuda:0.")
    count = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    gpus = [torch.device("cuda", n) for n in range(count) if ":" not in name or name == f"cuda:{n}"]
    if name.startswith("cuda") and not gpus:
        raise InputError(f"--device {name}: PyTorch sees no such GPU. Use --device cpu.")
    return gpus or [torch.device("cpu")]


def plan_placement(network: Any, device: str, copies: int) -> DeviceMap:
    """Each module's device, or a refusal if `copies` of the weights will not fit. No weight is read."""
    size = sum(parameter.numel() for parameter in network.parameters())
    needed = memory.for_weights(size, copies)
    free = {own: memory.free_on(own) for own in devices_named(device)}
    roomiest = max(free, key=free.__getitem__)
    log.info(
        "The weights need about %s, and %s is free", *map(memory.gigabytes, (needed, sum(free.values())))
    )
    if len(free) > 1 and needed > _MOST_FOR_WEIGHTS * free[roomiest]:
        if needed < sum(free.values()) and (spread := _spread(network, free, needed, copies)):
            return spread
    elif needed <= free[roomiest]:
        return {"": str(roomiest)}
    raise InputError(
        f"This model needs about {memory.gigabytes(needed)} in float32, and "
        f"{memory.gigabytes(sum(free.values()))} is free on {', '.join(map(str, free))}. "
        + "Training, as in --attacks and the gradient methods, holds several copies. " * (copies > 1)
        + "Use a machine with more memory"
        + ", or --device cpu" * (roomiest.type == "cuda")
        + "."
    )


def _spread(network: Any, free: dict[torch.device, int], needed: int, copies: int) -> DeviceMap | None:
    """In about equal shares of each GPU's room. Offloaded weights could not be edited, so there are none."""
    from accelerate import infer_auto_device_map

    share = needed / sum(free.values())
    # Blocks are not split, so the shares are raised until all have found a place.
    for slack in (0.1, 0.2, 0.4, 0.8):
        limits = {own.index: int(room * (share + slack * (1 - share)) / copies) for own, room in free.items()}
        blocks = list(network._no_split_modules or ())
        placed: DeviceMap = infer_auto_device_map(network, limits, blocks, dtype=torch.float32)
        if set(placed.values()) <= set(limits):
            return placed
    return None


def place(network: Any, device_map: DeviceMap) -> Any:
    if len(device_map) == 1:
        return network.to(*device_map.values())
    from accelerate import dispatch_model

    return dispatch_model(
        network, device_map, skip_keys=network._skip_keys_device_placement, force_hooks=True
    )
