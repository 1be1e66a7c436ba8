"""LoRA adapters. peft is imported only once one has been seen."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers.utils.hub import cached_file

from storeroom.errors import InputError

_WEIGHTS = "adapter_model.safetensors"


@dataclass(frozen=True)
class Adapter:
    """`base` is the model that it says it was trained on."""

    name: str
    folder: Path
    base: str

    @property
    def has_tokenizer(self) -> bool:
        return _file(self.name, "tokenizer.json") is not None


def find_adapter(name: str) -> Adapter | None:
    if not (path := _file(name, "adapter_config.json")):
        return None
    try:
        config = json.loads(path.read_bytes())
        kind, base = config["peft_type"], config.get("base_model_name_or_path") or ""
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{name}: its adapter_config.json is damaged.") from None
    if kind != "LORA":
        raise InputError(f"{name}: of adapters, only LoRA is supported. Merge this one with peft first.")
    if not _file(name, _WEIGHTS):
        raise InputError(f"{name}: it has no {_WEIGHTS}. Save the adapter again with a recent peft.")
    if any(path.parent.glob("model*.safetensors")):
        raise InputError(f"{name}: it holds both a whole model and an adapter. Give each its own folder.")
    return Adapter(name, path.parent, str(base))


def _file(name: str, file: str) -> Path | None:
    if Path(name).exists():
        return Path(name, file) if Path(name, file).is_file() else None
    try:
        found = cached_file(name, file)
    except (OSError, ValueError):
        return None
    return Path(found) if found else None


def attach(adapter: Adapter, network: Any, tokens: int) -> Any:
    """The base in float32 under its adapter, as a peft model. Half precision would round a merge away."""
    from peft import PeftConfig, PeftModel, get_peft_model_state_dict
    from safetensors import safe_open

    if tokens > network.get_input_embeddings().num_embeddings:
        network.resize_token_embeddings(tokens, mean_resizing=False)
    try:
        config = PeftConfig.from_pretrained(str(adapter.folder))
        with torch.random.fork_rng(devices=[]):
            wrapped = PeftModel.from_pretrained(
                network.float(), adapter.folder, config=config, torch_device="cpu"
            )
        with safe_open(adapter.folder / _WEIGHTS, "pt") as file:
            stored = {key for key in file.keys() if "lora_" in key}  # noqa: SIM118
    except (OSError, ValueError, RuntimeError, TypeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{adapter.name}: it does not fit its base. Name the right one with --base. {cause}"
        ) from None
    # peft only warns of weights that found no place, which would audit another model than the user's.
    if stored != {
        key for key in get_peft_model_state_dict(wrapped, save_embedding_layers=False) if "lora_" in key
    }:
        raise InputError(f"{adapter.name}: its layers are not its base's. Name the right one with --base.")
    return wrapped


def save_adapter(wrapped: Any, source: Adapter, folder: Path) -> None:
    """With the tensors that it came with, and in float32, so that nothing of the edit is rounded away."""
    from safetensors import safe_open

    with safe_open(source.folder / _WEIGHTS, "pt") as file:
        has_embeddings = any("lora_" not in key and "embed" in key for key in file.keys())  # noqa: SIM118
    wrapped.save_pretrained(folder, save_embedding_layers=has_embeddings)
    (folder / "README.md").unlink(missing_ok=True)
