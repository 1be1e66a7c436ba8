"""A table's rows, and the blocks in which they are read and handed to other processes."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from storeroom.errors import InputError
from storeroom.inputs.json_text import parse_flat_objects, parse_json
from storeroom.inputs.limits import is_too_deep, too_deep
from storeroom.text.languages import language_tag

_RESERVED = re.compile("[\ufdd0-\ufdef\ud800-\udfff]")
_WITH_A_POINT = re.compile(r"(\+?\d+)[.,]0")
# Ten digits or more, with thousands commas. A shorter one is more likely a sum.
_GROUPED = re.compile(r"(?=(?:,?\d){10})\d{1,3}(?:,\d{2,3})+")
_PASTED_SPACE = re.compile("\u00a0(?![?!:;»])")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")


class Position(NamedTuple):
    """The lines, rows or items of a file that a row takes up, counted from 1."""

    unit: str
    numbers: range
    sheet: str = ""

    def __str__(self) -> str:
        return f"sheet {self.sheet}, " * bool(self.sheet) + f"{self.unit} {self.numbers[0]}"


@dataclass(frozen=True, repr=False)
class Block:
    """Rows in a run from one file or sheet. An item is a mapping, or with `in_json` the text of one.

    `source` names the file in messages. A row that brings no id gets `name` and its number, which is `first`
    for the first item. `spans` holds the first and last line, row or item that each takes up.
    """

    source: str
    name: str
    first: int
    unit: str
    spans: Sequence[tuple[int, int]]
    items: Sequence[Any]
    sheet: str = ""
    in_json: bool = False

    def rows(self) -> Iterator["Row"]:
        return (Row(self, index) for index in range(len(self.items)))

    def plain_columns(self) -> dict[str, Sequence[Any]] | None:
        """The quick way to read rows that all have the same fields. Anything unusual is left to `rows`."""
        items = parse_flat_objects(self.items) if self.in_json else self.items
        if items is None or set(map(type, items)) != {dict} or len(keys := set(map(tuple, items))) > 1:
            return None
        names = _column_names(keys.pop())
        return dict(zip(names, zip(*map(dict.values, items), strict=True), strict=True)) if names else None


class Row:
    __slots__ = ("_block", "_index", "cells")

    def __init__(self, block: Block, index: int) -> None:
        self._block, self._index = block, index
        item = block.items[index]
        if block.in_json:
            item = parse_json(item, block.source, block.spans[index][0], block.unit)
        if type(item) is not dict and not isinstance(item, Mapping):
            raise InputError(f"{self.place}: expected an object with named fields.")
        if (names := _column_names(tuple(item))) is None:
            raise InputError(f"{self.place}: two fields have the same name but for its letter case.")
        self.cells: Mapping[str, Any] = dict(zip(names, item.values(), strict=True))

    @property
    def position(self) -> Position:
        first, last = self._block.spans[self._index]
        return Position(self._block.unit, range(first, last + 1), self._block.sheet)

    @property
    def place(self) -> str:
        return f"{self._block.source}, {self.position}"

    @property
    def id(self) -> str:
        return self.text("id") or f"{self._block.name}{self._block.first + self._index}"

    def text(self, column: str) -> str:
        cell = self.cells.get(column)
        if type(cell) is str:
            return as_text(cell)
        if isinstance(cell, list | tuple | Mapping):
            raise InputError(f"{self.place}: `{column}` must be text, not a list or a mapping.")
        try:
            return as_text(cell.decode() if isinstance(cell, bytes) else cell)
        except UnicodeDecodeError:
            raise InputError(f"{self.place}: `{column}` holds bytes that are not UTF-8.") from None

    def nested(self, column: str) -> Any:
        """A list or a mapping, which a flat table holds as JSON."""
        cell = self.cells[column]
        if isinstance(cell, str):
            try:
                return parse_json(cell, "")
            except InputError:
                return None
        if is_too_deep(cell):
            raise too_deep(self.place)
        return cell

    def language(self) -> str | None:
        written = self.text("lang") or self.text("language")
        tag = language_tag(written) if written else None
        if written and tag is None:
            raise InputError(f"{self.place}: `lang` is not a language. Use a tag such as en, ta or hi-Latn.")
        return tag


def as_text(cell: object) -> str:
    if type(cell) is not str:
        # pandas writes NaN for an empty cell, and Excel stores a phone number as a float.
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            return ""
        cell = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return (cell if cell.isascii() else _RESERVED.sub("", cell)).strip()


def as_texts(cells: Sequence[Any]) -> list[str] | None:
    """`as_text` of a whole column, unless some cell needs more than trimming."""
    plain = set(map(type, cells)) == {str} and not _RESERVED.search("".join(cells))
    return list(map(str.strip, cells)) if plain else None


def without_point(text: str) -> str:
    """A whole number that a spreadsheet or pandas wrote as 881.0."""
    return whole[1] if (whole := _WITH_A_POINT.fullmatch(text)) else text


def with_plain_spaces(text: str) -> str:
    """Text from a web page has no-break spaces, which a model reads as other tokens. French ones stay."""
    return _PASTED_SPACE.sub(" ", text)


def as_value(text: str, place: str) -> str:
    """A fact's value, which a spreadsheet may have taken for a number."""
    if _ROUNDED.fullmatch(text):
        raise InputError(
            f"{place}: `value` is a number in a spreadsheet's short form, which may have lost digits. "
            "Write it in full, in a cell formatted as text."
        )
    if _GROUPED.fullmatch(text):
        return text.replace(",", "")
    # A short one, such as 7.0, may be a measurement.
    return without_point(text) if len(text) >= len("123456.0") else text


def column_name(header: object) -> str:
    return as_text(header).casefold()


@lru_cache(maxsize=256)
def _column_names(keys: tuple[object, ...]) -> tuple[str, ...] | None:
    names = tuple(map(column_name, keys))
    return names if len(set(names)) == len(names) else None
