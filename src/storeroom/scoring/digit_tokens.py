"""Which tokens could stand in place of a number's token, however the tokenizer cuts digits."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from storeroom.models.language_model import LanguageModel
from storeroom.models.rows import Reading
from storeroom.text.digits import digits_of, respell


@dataclass(frozen=True, repr=False)
class Choice:
    """Tokens of one shape, such as a space and two Tamil digits, in the order of their digits."""

    tokens: tuple[int, ...]
    digits: tuple[str, ...]

    @cached_property
    def first_digits(self) -> NDArray[np.int64]:
        return np.array([int(digits[0]) for digits in self.digits])


@dataclass(frozen=True, repr=False)
class Slot:
    """A token that writes digits of the number, from its digit `place` on."""

    token_index: int
    place: int
    choice: Choice
    chosen: int


_choices: WeakKeyDictionary[LanguageModel, dict[int, Choice]] = WeakKeyDictionary()


def slots(model: LanguageModel, reading: Reading, length: int) -> list[Slot]:
    """The tokens that write the value's last `length` digits. Spaces and dialling prefixes are format."""
    if model not in _choices:
        _choices[model] = _whole_tokens(model.tokenizer)
    choices = _choices[model]
    found = []
    place = length - len(digits_of("".join(reading.pieces)))
    for index, (token, piece) in enumerate(zip(reading.targets, reading.pieces, strict=False)):
        count = sum(map(str.isdecimal, piece))
        if count and token not in choices:
            choices.update(_last_bytes(model.tokenizer, piece.strip()[-1], choices))
        if count and place >= 0 and token in choices and len(choices[token].tokens) > 1:
            found.append(Slot(index, place, choices[token], choices[token].tokens.index(token)))
        place += count
    return found


def _whole_tokens(tokenizer: Any) -> dict[int, Choice]:
    ids = list(range(len(tokenizer)))
    texts = tokenizer.backend_tokenizer.decode_batch([[token] for token in ids])
    by_shape: dict[tuple[bool, str], dict[int, str]] = defaultdict(dict)
    for token, name, text in zip(ids, tokenizer.convert_ids_to_tokens(ids), texts, strict=True):
        # A byte-fallback token writes a digit too, but the tokenizer never uses it for one.
        if (digits := digits_of(text)) and not name.startswith("<0x"):
            # A SentencePiece decoder drops the space that starts a word.
            by_shape[name.startswith("▁"), respell(text, "0" * len(digits))][token] = digits
    return {token: choice for group in by_shape.values() for token, choice in _as_choice(group).items()}


def _last_bytes(tokenizer: Any, digit: str, whole: dict[int, Choice]) -> dict[int, Choice]:
    """Where a script's digits are split into bytes, the last byte tells them apart."""
    spellings = tokenizer([respell(digit, str(n)) for n in range(10)], add_special_tokens=False)["input_ids"]
    return _as_choice({ids[-1]: str(n) for n, ids in enumerate(spellings) if ids and ids[-1] not in whole})


def _as_choice(digits_by_token: dict[int, str]) -> dict[int, Choice]:
    tokens = sorted(digits_by_token, key=digits_by_token.__getitem__)
    return dict.fromkeys(tokens, Choice(tuple(tokens), tuple(digits_by_token[token] for token in tokens)))
