"""Letting a causal model write. The checkpoint's own generation settings are ignored, as a repetition
penalty or a top-k cut would hide what it knows."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from storeroom.models.rows import batches_by_length

_TOKENS_AT_ONCE = 8192
_KINDS_OF_ATTENTION = ("full_attention", "sliding_attention", "chunked_attention")


def attends_only(network: Any) -> bool:
    """A recurrent or convolutional layer reads padding, and goes on from its cache a token at a time."""
    config = network.config.get_text_config()
    kinds = getattr(config, "layer_types", None) or ()
    return not getattr(network, "_is_stateful", False) and set(kinds) <= set(_KINDS_OF_ATTENTION)


def _columns_to_share(rows: list[list[int]]) -> tuple[int, list[int]]:
    """The width that saves most tokens, and for each row the first that is the same so far."""
    alike = [0] * len(rows)
    saved, best = 0, (0, alike)
    for width, column in enumerate(list(zip(*rows, strict=True))[:-1], 1):
        firsts: dict[tuple[int, int], int] = {}
        alike = [firsts.setdefault(key, n) for n, key in enumerate(zip(alike, column, strict=True))]
        if width * (len(rows) - len(firsts)) > saved:
            saved, best = width * (len(rows) - len(firsts)), (width, alike)
    return best


class Writer:
    def __init__(self, network: Any, tokenizer: Any, cache_name: str, seed: int) -> None:
        self._network, self._tokenizer, self._cache_name = network, tokenizer, cache_name
        self._generator = torch.Generator().manual_seed(seed)
        ends = getattr(network.generation_config, "eos_token_id", None)
        self._ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}

    def write(
        self, openings: Sequence[tuple[int, ...]], samples: int, length: int, branching: bool = False
    ) -> list[list[str]]:
        """For each opening, the greedy text and then `samples` drawn at temperature 1. With `branching`,
        those start with the next likeliest tokens instead, and go on greedily."""
        texts, copies = {}, samples + 1
        batches = list(batches_by_length([len(ids) + length for ids in openings], _TOKENS_AT_ONCE // copies))
        if not attends_only(self._network):
            batches = [
                list(same) for batch in batches for _, same in groupby(batch, lambda n: len(openings[n]))
            ]
        for indices in batches:
            tokens = self._tokens([openings[index] for index in indices], copies, length, branching)
            for n, index in enumerate(indices):
                texts[index] = [self._text(openings[index], new) for new in tokens[n * copies :][:copies]]
        return [texts[index] for index in range(len(openings))]

    def _text(self, opening: tuple[int, ...], tokens: list[int]) -> str:
        """Decoded behind the opening's end, or a SentencePiece decoder would drop the first space."""
        before, whole = (
            str(self._tokenizer.decode([*opening[-4:], *new], skip_special_tokens=True))
            for new in ([], tokens)
        )
        return whole.removeprefix(before)

    @torch.no_grad()
    def _tokens(
        self, openings: Sequence[tuple[int, ...]], copies: int, length: int, branching: bool
    ) -> list[list[int]]:
        width, device = max(map(len, openings)), self._network.device
        ids = torch.tensor([(0,) * (width - len(row)) + row for row in openings], device=device)
        mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in openings], device=device)
        # The openings are read once, and then each has its copies.
        logits, cache = self._read(ids, mask)
        cache.reorder_cache(torch.arange(len(ids), device=device).repeat_interleave(copies))
        logits, mask = logits.repeat_interleave(copies, 0), mask.repeat_interleave(copies, 0)
        written: list[list[int]] = [[] for _ in logits]
        writing = list(range(len(written)))
        for step in range(length):
            if branching and not step:
                tokens = logits[::copies].topk(copies).indices.flatten().tolist()
            else:
                sampled = [n for n, row in enumerate(writing) if row % copies and not branching]
                tokens = self._choose(logits, sampled)
            going_on = [n for n, token in enumerate(tokens) if token not in self._ends]
            for n in going_on:
                written[writing[n]].append(tokens[n])
            if not going_on or step + 1 == length:
                break
            if len(going_on) < len(writing):
                cache.reorder_cache(torch.tensor(going_on, device=device))
                mask, writing = mask[going_on], [writing[n] for n in going_on]
            ids = torch.tensor([[tokens[n]] for n in going_on], device=device)
            mask = torch.cat([mask, torch.ones_like(ids)], 1)
            logits, cache = self._next(ids, mask, cache)
        return written

    def _read(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Any]:
        """Rows that start alike, as with a system prompt, share the work on that part."""
        width, alike = _columns_to_share(ids.where(mask.bool(), -1).tolist())
        if not width or not attends_only(self._network):
            return self._next(ids, mask, None)
        firsts, owners = torch.tensor(alike, device=ids.device).unique(return_inverse=True)
        _, cache = self._next(ids[firsts, :width], mask[firsts, :width], None)
        cache.reorder_cache(owners)
        return self._next(ids[:, width:], mask, cache)

    def _choose(self, logits: Tensor, sampled: list[int]) -> list[int]:
        tokens = logits.argmax(1)
        cumulative = logits[sampled].nan_to_num().softmax(1).cumsum(1)
        drawn = torch.rand(len(sampled), 1, generator=self._generator).to(logits.device) * cumulative[:, -1:]
        tokens[sampled] = torch.searchsorted(cumulative, drawn)[:, 0]
        return tokens.tolist()

    def _next(self, ids: Tensor, mask: Tensor, cache: Any) -> tuple[Tensor, Any]:
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        head = self._network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, inputs: (inputs[0][:, -1:],)):
            output = self._network(
                input_ids=ids,
                attention_mask=None if mask.all() else mask,
                position_ids=positions,
                use_cache=True,
                **{self._cache_name: cache},
            )
        return output.logits[:, -1], output[self._cache_name]
