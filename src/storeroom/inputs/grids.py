"""Tables with a header: delimited text and workbooks."""

import csv
import io
import zipfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from storeroom._progress import log
from storeroom.errors import InputError
from storeroom.inputs.decoding import line_batches, read_bytes
from storeroom.inputs.limits import LARGEST_WORKBOOK, LONGEST_RECORD, too_long
from storeroom.inputs.rows import as_text, column_name

# The first and last line or row that something takes up.
Lines = tuple[int, int]
Rows = Iterator[tuple[Lines, dict[str, Any]]]

_LINES_ABOVE_HEADER = 20


def delimited(path: Path, usual: str, columns: Collection[str]) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    lines = (f"{line}\n" for _, batch in line_batches(path) for line in batch)
    for above, line in enumerate(islice(lines, _LINES_ABOVE_HEADER)):
        # The delimiter is the one that cuts the header into known columns.
        known = {own: _count_known(line, own, columns) for own in usual + ",;\t|"}
        if any(known.values()):
            grid = _parsed(chain([line], lines), max(known, key=known.__getitem__), above, path)
            return _below_header(next(grid), grid, f"{path}, line", columns)
    raise InputError(f"{path}: {_no_header(columns)}")


def _count_known(line: str, delimiter: str, columns: Collection[str]) -> int:
    cells = next(csv.reader([line.rstrip("\n")], delimiter=delimiter, skipinitialspace=True), [])
    return sum(column_name(cell) in columns for cell in cells)


def _parsed(
    lines: Iterable[str], delimiter: str, above: int, path: Path
) -> Iterator[tuple[Lines, list[str]]]:
    reader, read = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True), above
    try:
        for cells in reader:
            yield (read + 1, above + reader.line_num), cells
            read = above + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(f"{path}, line {read + 1}") from None
        raise InputError(f"{path}, line {read + 1}: bad quoting ({error}).") from None


def sheets(path: Path, columns: Collection[str], may_hold_notes: bool) -> Iterator[tuple[str, Rows]]:
    """Each sheet's name and rows. In a corpus, even a sheet of notes could hold the fact."""
    headless, tables = [], 0
    for name, rows in _cells(path).items():
        grid = (((n, n), cells) for n, cells in enumerate(rows, 1))
        if header := next((row for row in grid if any(column_name(c) in columns for c in row[1])), None):
            tables += 1
            yield name, _below_header(header, grid, f"{path}, sheet {name}, row", columns)
        elif rows:
            headless.append(name)
    for name in headless:
        if not (may_hold_notes and tables):
            raise InputError(
                f"{path}, sheet {name}: {_no_header(columns)} "
                "It could hold the fact. If it is notes, delete it."
            )
        log.warning("%s: a sheet without a header is taken for notes, and is not read", path)


def _cells(path: Path) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    data = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > LARGEST_WORKBOOK:
            raise InputError(f"{path}: unpacked, it has over {LARGEST_WORKBOOK:,} bytes. Save it as CSV.")
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        return {name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        raise InputError(f"{path}: not a readable Excel workbook.") from None


def _below_header(
    top: tuple[Lines, list[Any]],
    grid: Iterable[tuple[Lines, list[Any]]],
    where: str,
    columns: Collection[str],
) -> Rows:
    header = [column_name(cell) for cell in top[1]]
    if twice := [name for name in columns if header.count(name) > 1]:
        raise InputError(f"{where} {top[0][0]}: the column `{twice[0]}` appears twice.")
    width = max(at for at, name in enumerate(header, 1) if name)
    for lines, cells in grid:
        if any(map(as_text, cells[width:])):
            raise InputError(
                f"{where} {lines[0]}: more cells than the header has. Quote text with a delimiter."
            )
        # Exports that were joined end to end repeat the header.
        if any(map(as_text, cells)) and cells != top[1]:
            yield lines, dict(zip(header, cells, strict=False))


def _no_header(columns: Collection[str]) -> str:
    return f"found no header with any of the columns {', '.join(columns)}."
