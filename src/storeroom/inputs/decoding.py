"""Bytes on disk to text, whatever saved them. A file is read in pieces, so it may be of any size."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from storeroom.errors import InputError
from storeroom.inputs.limits import LONGEST_RECORD, too_long

PIECE = 1 << 20

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
]
_GZIP = b"\x1f\x8b"
_END_OF_A_DOS_FILE = "\x1a"


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_GZIP)) == _GZIP


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, if there is one, and the encoding of what follows it."""
    return next(((mark, name) for mark, name in _MARKS if data.startswith(mark)), (b"", "utf-8"))


def byte_pieces(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(len(_GZIP)).startswith(_GZIP) else raw
            yield from iter(lambda: file.read(PIECE), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip data is damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


def read_bytes(path: Path) -> bytes:
    return b"".join(byte_pieces(path))


def text_pieces(path: Path) -> Iterator[str]:
    """With \\n for every line end. A legacy code page is refused: a wrong guess turns a name into another."""
    pieces = byte_pieces(path)
    first = next(pieces, b"")
    mark, encoding = encoding_of(first)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line = 1
    for data in chain(filter(None, [first[len(mark) :]]), pieces, [b""]):
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding).count("\n")
            raise InputError(f"{path}, line {line}: the text is not UTF-8. Save the file as UTF-8.") from None
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise InputError(
                f"{path}, line {line}: this is binary, or UTF-16 without a byte order mark. Save it as UTF-8."
            )
        line += text.count("\n")
        yield text.rstrip(_END_OF_A_DOS_FILE) if len(data) < PIECE - len(mark) else text


def line_batches(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Whole lines without their ends, and the number of each batch's first."""
    number, rest = 1, ""
    for piece in text_pieces(path):
        # Not splitlines(): that also breaks at U+2028, which JSON allows inside a string.
        lines = piece.split("\n")
        lines[0] = rest + lines[0]
        if len(lines[0]) > LONGEST_RECORD:
            raise too_long(f"{path}, line {number}")
        rest = lines.pop()
        yield number, lines
        number += len(lines)
    yield number, [rest]
