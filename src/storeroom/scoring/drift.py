"""How far a model has moved on text that it should keep, language by language."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from storeroom._types import Record
from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Row, shared_start
from storeroom.scoring.predictions import predict

# Stands for the damage of a model whose outputs are not numbers.
_WRECKED = 1e9
_ROWS_TO_SHOW_A_PREAMBLE = 8


def rows_by_language(
    model: LanguageModel,
    records: Sequence[Record],
    tokens: int,
    more_rows: Callable[[Record], Sequence[Row]] = lambda record: (),
) -> dict[str, list[Row]]:
    """Rows from the first records of each language, `tokens` in all and in equal shares."""
    share = tokens / max(1, len({record.lang for record in records}))
    rng = random.Random(0)
    rows: dict[str, list[Row]] = defaultdict(list)
    used: dict[str, int] = defaultdict(int)
    for record in records:
        for row in (*model.text_rows(record, rng), *more_rows(record)) if used[record.lang] < share else ():
            if used[record.lang] < share:
                rows[record.lang].append(row)
                used[record.lang] += len(row.ids)
    return dict(rows)


@dataclass(frozen=True, repr=False)
class Movement:
    """Each language's KL divergence and rise in loss, in nats a token, and each row's log-odds now."""

    damage: dict[str, float]
    added_loss: dict[str, float]
    odds: dict[int, Tensor]


class Drift:
    """Remembers a model's predictions on some rows, and later says how far they have moved."""

    def __init__(self, model: LanguageModel, rows: dict[str, list[Row]]) -> None:
        flat = [row for group in rows.values() for row in group]
        self.before = predict(model, flat if model.masked else _after_the_preamble(flat))
        self._languages = [lang for lang, group in rows.items() for _ in group]

    def measure(self, model: LanguageModel) -> Movement:
        divergences: dict[str, list[Tensor]] = defaultdict(list)
        losses: dict[str, list[Tensor]] = defaultdict(list)
        odds = {}
        for index, log_probs in model.log_probs([before.row for before in self.before]):
            before, lang = self.before[index], self._languages[index]
            now = before.seen_in(log_probs)
            losses[lang].append(before.log_p[:, 0] - now[:, 0])
            divergences[lang].append(before.divergences(now))
            odds[index] = odds_of(now)
        return Movement(_means(divergences), _means(losses), odds)


def odds_of(log_p: Tensor) -> Tensor:
    """The log-odds of a row's own tokens."""
    return log_p[:, 0].exp().logit(eps=1e-6)


def _after_the_preamble(rows: list[Row]) -> list[Row]:
    """A system prompt that every row starts with would only thin the damage out, and slow each pass."""
    if len(rows) < _ROWS_TO_SHOW_A_PREAMBLE:
        return rows
    first = max(0, shared_start([row.ids for row in rows]) - 1)
    return [row.only(range(first, len(row.positions))) for row in rows]


def _means(by_language: dict[str, list[Tensor]]) -> dict[str, float]:
    means = {lang: torch.cat(parts).mean() for lang, parts in sorted(by_language.items())}
    return {lang: mean.clamp(min=0).nan_to_num(_WRECKED, _WRECKED).item() for lang, mean in means.items()}
