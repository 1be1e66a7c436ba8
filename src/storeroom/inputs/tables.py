"""Any table as rows of named fields. Numbers stay as they were written, and no row is skipped."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from storeroom.errors import InputError
from storeroom.inputs.decoding import PIECE, byte_pieces, is_gzipped, line_batches, text_pieces
from storeroom.inputs.grids import Lines, delimited, sheets
from storeroom.inputs.json_text import ListReader, is_json_lines
from storeroom.inputs.rows import Block, Row

StrPath = str | os.PathLike[str]
TableSource = StrPath | Iterable[Mapping[str, Any]]

FORMATS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".txt")
_ROWS_A_BLOCK = 8192
_PARQUET_ROWS = 256


def format_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(source: TableSource, what: str, columns: Collection[str]) -> list[Row]:
    """Read a file or rows in memory. A header is the first line that has one of `columns`."""
    return [row for block in read_blocks(source, what, columns) for row in block.rows()]


def read_blocks(source: TableSource, what: str, columns: Collection[str], name: str = "") -> Iterator[Block]:
    """The same, a megabyte or so at a time. `name` stands for the file's own in default ids."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        what, name, blocks = str(path), f"{name or path.name}:", _read_file(path, columns, what != "corpus")
    else:
        blocks = _in_blocks("row", _numbered(source))
    first = 1
    for block in blocks:
        yield replace(block, source=what, name=name, first=first)
        first += len(block.items)


def _read_file(path: Path, columns: Collection[str], may_hold_notes: bool) -> Iterator[Block]:
    kind = format_of(path)
    if kind == ".json" and is_json_lines(next(text_pieces(path))):
        kind = ".jsonl"
    match kind:
        case ".jsonl" | ".ndjson" | ".txt":
            for first, lines in line_batches(path):
                spans = [(n, n) for n, line in enumerate(lines, first) if line.strip()]
                items = [{"text": lines[n - first]} if kind == ".txt" else lines[n - first] for n, _ in spans]
                if items:
                    yield Block("", "", 0, "line", spans, items, in_json=kind != ".txt")
        case ".json":
            items_read = _numbered(ListReader(text_pieces(path), path).items())
            yield from (replace(block, in_json=True) for block in _in_blocks("item", items_read))
        case ".csv" | ".tsv":
            yield from _in_blocks("line", delimited(path, "\t" if kind == ".tsv" else ",", columns))
        case ".parquet":
            yield from _in_blocks("row", _numbered(_parquet(path)))
        case ".xlsx":
            for sheet, rows in sheets(path, columns, may_hold_notes):
                yield from (replace(block, sheet=sheet) for block in _in_blocks("row", rows))
        case _:
            reason = f"unknown format; use one of {', '.join(FORMATS)}" if path.exists() else "no such file"
            raise InputError(f"{path}: {reason}.")


def _numbered(items: Iterable[Any]) -> Iterator[tuple[Lines, Any]]:
    return (((n, n), item) for n, item in enumerate(items, 1))


def _in_blocks(unit: str, rows: Iterable[tuple[Lines, Any]]) -> Iterator[Block]:
    spans, items, size = [], [], 0
    for lines, item in rows:
        spans.append(lines)
        items.append(item)
        size += _size(item)
        if size >= PIECE or len(items) == _ROWS_A_BLOCK:
            yield Block("", "", 0, unit, spans, items)
            spans, items, size = [], [], 0
    if items:
        yield Block("", "", 0, unit, spans, items)


def _size(item: object) -> int:
    """Roughly, in characters. Each turn of a chat is taken for a thousand."""
    if not isinstance(item, dict):
        return len(item) if isinstance(item, str) else 0
    return sum(len(c) if type(c) is str else 1000 * len(c) if type(c) is list else 0 for c in item.values())


def _parquet(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow
    import pyarrow.parquet

    next(byte_pieces(path), None)  # Names the cause if the file cannot be opened.
    with tempfile.TemporaryFile() if is_gzipped(path) else path.open("rb") as file:
        if file.writable():
            file.writelines(byte_pieces(path))
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=PIECE, pre_buffer=False)
            if len(set(names := table.schema_arrow.names)) < len(names):
                raise InputError(f"{path}: two columns have the same name.")
            for batch in table.iter_batches(_PARQUET_ROWS, use_threads=False):
                yield from batch.to_pylist()
        except (pyarrow.ArrowException, OSError, UnicodeDecodeError):
            raise InputError(f"{path}: not a readable Parquet file.") from None
