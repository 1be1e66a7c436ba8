"""Text in, log-probabilities out, for causal and masked models alike."""

import contextlib
import copy
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from storeroom.models.adapters import Adapter
from storeroom.models.backend import Ability, Passage, Scores
from storeroom.models.generation import Writer, attends_only
from storeroom.models.memory import tokens_a_batch
from storeroom.models.rows import Batch, Row, batches_by_length, shared_start
from storeroom.models.tokenising import Tokenising

_LONGEST_ROW = 2048
_CACHES = ("past_key_values", "cache", "cache_params")
# A shared prefix is run once if that saves at least this many tokens.
_WORTH_CACHING = 128


class LanguageModel(Tokenising):
    """A Hugging Face network in float32, with its tokenizer.

    `saved_dtype` is the checkpoint's type. With `unmerged`, the network holds that peft model's adapter.
    """

    kind = "language_model"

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
        # RoBERTa's first two positions are reserved.
        longest = getattr(network.config.get_text_config(), "max_position_embeddings", _LONGEST_ROW) - 2
        super().__init__(tokenizer, masked, min(_LONGEST_ROW, longest))
        self.abilities = frozenset[Ability](
            ("score", "token_ranks", "weights", *(() if masked else ("generate",)))
        )
        self.device: torch.device = network.device
        self.size: int = sum(parameter.numel() for parameter in network.parameters())
        self.head: nn.Module = network.get_output_embeddings()
        self.vocabulary, self.width = map(int, network.get_output_embeddings().weight.shape)
        blocks = getattr(network.config.get_text_config(), "num_hidden_layers", 1)
        self.batch_tokens = tokens_a_batch(self.device, blocks, self.width, self.vocabulary)
        arguments = inspect.signature(network.forward).parameters
        self.cache_name = next((name for name in _CACHES if name in arguments), _CACHES[0])
        self._attends_only = attends_only(network)
        # Padding is never read, and a token that was added for it may have no embedding.
        self._pad_id = tokenizer.pad_token_id if (tokenizer.pad_token_id or 0) < self.vocabulary else 0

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
            self.network.float()

    def round_as_saved(self) -> None:
        for parameter in self.network.parameters() if self.saved_dtype != torch.float32 else ():
            parameter.copy_(parameter.to(self.saved_dtype))

    def release(self) -> None:
        """Free the weights, so that the next model has their room. This one is of no use afterwards."""
        for parameter in self.network.parameters():
            parameter.data = parameter.new_empty(0)

    def score(self, passages: Sequence[Passage]) -> list[Scores]:
        tokens = [self.read(passage) for passage in passages]
        rows = [row for asked in tokens for row in asked.rows]
        by_row = {}
        for index, log_probs in self.log_probs(rows):
            targets = torch.tensor(rows[index].targets, device=log_probs.device)
            log_p = log_probs.gather(1, targets[:, None])[:, 0]
            by_row[rows[index]] = log_p.tolist(), (log_p >= log_probs.amax(1)).tolist()
        return [
            Scores(asked.spans, *([x for row in asked.rows for x in by_row[row][side]] for side in (0, 1)))
            for asked in tokens
        ]

    def generate(
        self, openings: Sequence[Passage], samples: int, length: int, seed: int, branching: bool = False
    ) -> list[list[str]]:
        length = min(length, self.context // 2)
        ids = [self.opening(passage)[length - self.context :] for passage in openings]
        return Writer(self.network, self.tokenizer, self.cache_name, seed).write(
            ids, samples, length, branching
        )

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
        """Each row's index with its (positions, vocabulary) log-probabilities on the device, in no order."""
        for indices, logits in self.logits_in_batches(rows):
            log_probs = logits.detach().log_softmax(-1)
            yield from zip(indices, log_probs.split([len(rows[i].positions) for i in indices]), strict=True)

    def logits_in_batches(self, rows: Sequence[Row]) -> Iterator[tuple[list[int], Tensor]]:
        """Some rows' indices, and their logits. A prefix that all share runs once, and has no gradient."""
        cache = None
        if shared := self._shared_prefix(rows):
            with torch.no_grad():
                prefix = torch.tensor([rows[0].ids[:shared]], device=self.device)
                cache = self.network.base_model(input_ids=prefix, use_cache=True)[self.cache_name]
            rows = [Row(r.ids[shared:], tuple(at - shared for at in r.positions), r.targets) for r in rows]
        for indices in batches_by_length([len(row.ids) + shared // 8 for row in rows], self.batch_tokens):
            repeated = copy.deepcopy(cache)
            if repeated is not None:
                repeated.reorder_cache(torch.zeros(len(indices), dtype=torch.long, device=self.device))
            yield indices, self.logits(self.batch([rows[i] for i in indices]), repeated)

    def _shared_prefix(self, rows: Sequence[Row]) -> int:
        if self.masked or len(rows) < 2 or not self._attends_only:
            return 0
        shared = min(shared_start([row.ids for row in rows]), *(row.positions[0] for row in rows))
        return shared if shared * len(rows) >= _WORTH_CACHING else 0
