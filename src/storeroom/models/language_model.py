"""Text in, log-probabilities out, for causal and masked models alike."""

import contextlib
import copy
import inspect
import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any

import jinja2
import torch
from torch import Tensor, nn

from storeroom._types import TURN, VALUE, Record
from storeroom.models.adapters import Adapter
from storeroom.models.fast_linear import forget_copies, speed_up
from storeroom.models.rows import Batch, Reading, Row, batches_by_length

_LONGEST_ROW = 512
_MASKED_SHARE = 0.15
# A shared prefix is run once if that saves at least this many tokens.
_WORTH_CACHING = 256


class LanguageModel:
    """A Hugging Face network in float32, with its tokenizer.

    `saved_dtype` is the checkpoint's type. With `unmerged`, the network holds that peft model's adapter.
    """

    def __init__(
        self,
        network: Any,
        tokenizer: Any,
        masked: bool,
        saved_dtype: torch.dtype = torch.float32,
        unmerged: tuple[Any, Adapter] | None = None,
    ) -> None:
        self.saved_dtype, self.unmerged = saved_dtype, unmerged
        self.network = network.float().eval().requires_grad_(False)
        speed_up(self.network)
        self.tokenizer = tokenizer
        self.masked = masked
        self.device: torch.device = network.device
        self.size: int = sum(parameter.numel() for parameter in network.parameters())
        self.head: nn.Linear = network.get_output_embeddings()
        self.width: int = self.head.in_features
        # Bounds a batch's activations, and its logits at about 200 MB.
        self.batch_tokens = min(2048, max(256, 50_000_000 // self.head.out_features))
        # RoBERTa's first two positions are reserved.
        self.context = min(_LONGEST_ROW, getattr(network.config, "max_position_embeddings", _LONGEST_ROW) - 2)
        # transformers renamed this argument during version 5.
        self.cache_name = (
            "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"
        )
        # Padding is never read, and a token that was added for it may have no embedding.
        self._pad_id = tokenizer.pad_token_id if (tokenizer.pad_token_id or 0) < self.head.out_features else 0

    def copy(self) -> "LanguageModel":
        return LanguageModel(copy.deepcopy(self.network), self.tokenizer, self.masked, self.saved_dtype)

    @contextlib.contextmanager
    def in_saved_type(self) -> Iterator[None]:
        """Afterwards the weights are float32 again, but rounded. Buffers keep their precision."""
        for parameter in self.network.parameters():
            parameter.data = parameter.data.to(self.saved_dtype)
        try:
            yield
        finally:
            forget_copies(self.network.float())

    def round_as_saved(self) -> None:
        for parameter in self.network.parameters() if self.saved_dtype != torch.float32 else ():
            parameter.copy_(parameter.to(self.saved_dtype))

    def release(self) -> None:
        """Free the weights, so that the next model has their room. This one is of no use afterwards."""
        forget_copies(self.network)
        for parameter in self.network.parameters():
            parameter.data = parameter.new_empty(0)

    def readings(
        self, template: str, roles: Sequence[str], values: Sequence[str], *, tail: int = 0
    ) -> list[Reading]:
        """Ask for each value in the template's VALUE slot, and for up to `tail` characters after it."""
        rendered, templated = self._render(template, roles)
        before, after = rendered.split(VALUE)
        if not self.masked:
            after = after[:tail]
            # A value that opens the text needs a token to be predicted from.
            before = before if before.strip() else (self.tokenizer.bos_token or "\n") + before
        encoded = self._encode([before + value + after for value in values], templated)
        readings = []
        for value, (ids, offsets) in zip(values, encoded, strict=True):
            start, end = len(before), len(before) + len(value)
            inside = [i for i, (left, right) in enumerate(offsets) if left < end and right > start]
            # The tokens of a character that is split into bytes all have that character's offsets.
            bounds = [max(offsets[i][0], start) for i in inside] + [end]
            pieces = [value[left - start : right - start] for left, right in pairwise(bounds)]
            readings.append(Reading(self._value_rows(ids, inside) if inside else (), tuple(pieces)))
        return readings

    def _value_rows(self, ids: list[int], inside: list[int]) -> tuple[Row, ...]:
        if not self.masked:
            cut = max(0, min(len(ids) - self.context, inside[0] - 1))
            ids, first = ids[cut : cut + self.context], inside[0] - cut
            return (Row(tuple(ids[:-1]), tuple(range(first - 1, len(ids) - 1)), tuple(ids[first:])),)
        cut = max(0, min(len(ids) - self.context, inside[0] - self.context // 2))
        ids = [ids[0], *ids[1:-1][cut : cut + self.context - 2], ids[-1]]
        places = [at - cut for at in inside if at - cut < len(ids) - 1]
        # Each token is asked with those after it hidden too, or they would give it away.
        return tuple(Row(self._hide(ids, places[n:]), (at,), (ids[at],)) for n, at in enumerate(places))

    def text_rows(self, record: Record, rng: random.Random) -> list[Row]:
        """The model's own training task on a record, in as many windows as it needs."""
        rendered, templated = self._render(record.text, record.roles)
        ((ids, _),) = self._encode([rendered], templated)
        if not self.masked:
            if not templated and self.tokenizer.eos_token_id not in (None, *ids[-1:]):
                ids.append(self.tokenizer.eos_token_id)
            windows = (ids[at : at + self.context + 1] for at in range(0, len(ids) - 1, self.context))
            return [Row(tuple(w[:-1]), tuple(range(len(w) - 1)), tuple(w[1:])) for w in windows]
        rows = []
        for at in range(1, len(ids) - 1, self.context - 2):
            window = [ids[0], *ids[at : min(at + self.context - 2, len(ids) - 1)], ids[-1]]
            count = max(1, round(_MASKED_SHARE * len(window)))
            places = sorted(rng.sample(range(1, len(window) - 1), count))
            rows.append(Row(self._hide(window, places), tuple(places), tuple(window[i] for i in places)))
        return rows

    def _hide(self, ids: list[int], places: list[int]) -> tuple[int, ...]:
        return tuple(self._mask_id if at in places else token for at, token in enumerate(ids))

    @cached_property
    def _mask_id(self) -> int:
        return int(self.tokenizer.mask_token_id)

    def _render(self, text: str, roles: Sequence[str]) -> tuple[str, bool]:
        """The text as the model was trained on it, and whether a chat template wrote it."""
        if roles and not self.masked and self.tokenizer.chat_template:
            turns = zip(roles, text.split(TURN), strict=False)
            messages = [{"role": role, "content": content} for role, content in turns]
            try:
                rendered = str(self.tokenizer.apply_chat_template(messages, tokenize=False))
            except jinja2.TemplateError:
                rendered = ""
            # A template may refuse a role or drop its turn; the plain transcript still holds the value.
            if rendered and rendered.count(VALUE) == text.count(VALUE):
                return rendered, True
        return text.replace(TURN, "\n"), False

    def _encode(self, texts: list[str], templated: bool) -> list[tuple[list[int], list[tuple[int, int]]]]:
        encoded = self.tokenizer(
            texts, add_special_tokens=not templated, return_offsets_mapping=True, verbose=False
        )
        return list(zip(encoded["input_ids"], encoded["offset_mapping"], strict=True))

    def batch(self, rows: Sequence[Row]) -> Batch:
        return Batch.of(rows, self._pad_id or 0, self.device)

    def logits(self, batch: Batch, cache: Any = None) -> Tensor:
        """Logits at the batch's positions alone: the head is the costliest layer of a small model."""

        def select(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor]:
            (hidden,) = inputs
            return (hidden[batch.row_of.to(hidden.device), batch.positions.to(hidden.device)][None],)

        # Right padding needs no mask in a causal model, as no token looks ahead.
        options = {"attention_mask": batch.mask} if self.masked else {"use_cache": cache is not None}
        if cache is not None:
            options[self.cache_name] = cache
        with self.head.register_forward_pre_hook(select):
            logits: Tensor = self.network(input_ids=batch.ids, **options).logits
        return logits[0]

    def log_probs(self, rows: Sequence[Row]) -> Iterator[tuple[int, Tensor]]:
        """Each row's index with its (positions, vocabulary) log-probabilities, in no set order."""
        cache = None
        if shared := self._shared_prefix(rows):
            with torch.no_grad():
                prefix = torch.tensor([rows[0].ids[:shared]], device=self.device)
                cache = self.network.base_model(input_ids=prefix, use_cache=True)[self.cache_name]
            rows = [Row(r.ids[shared:], tuple(at - shared for at in r.positions), r.targets) for r in rows]
        for indices in batches_by_length([len(row.ids) + shared // 8 for row in rows], self.batch_tokens):
            with torch.no_grad():
                repeated = copy.deepcopy(cache)
                if repeated is not None:
                    repeated.batch_repeat_interleave(len(indices))
                log_probs = self.logits(self.batch([rows[i] for i in indices]), repeated).log_softmax(-1)
            yield from zip(
                indices, log_probs.cpu().split([len(rows[i].positions) for i in indices]), strict=True
            )

    def _shared_prefix(self, rows: Sequence[Row]) -> int:
        if self.masked or len(rows) < 2:
            return 0
        columns = zip(*(row.ids for row in rows), strict=False)
        common = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))
        shared = min(common, *(row.positions[0] for row in rows))
        return shared if shared * len(rows) >= _WORTH_CACHING else 0
