"""Reading a corpus."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring_ascii
from pathlib import Path

from storeroom._types import TURN, Corpus, Record
from storeroom.errors import InputError
from storeroom.inputs.chats import read_chat
from storeroom.inputs.limits import LONGEST_RECORD, too_long
from storeroom.inputs.rows import Block, Row, as_text, as_texts, column_name
from storeroom.inputs.tables import FORMATS, TableSource, format_of, read_blocks
from storeroom.text.languages import guess_language, language_tag

NO_TEXT = "The corpus holds no text."
SAME_ID = "an earlier record has the same id. Ids must be unique."

_TEXT_COLUMNS = ("text", "question", "answer", "prompt", "completion", "messages")
# What Windows and Office leave in a folder.
_LITTER = ("thumbs.db", "desktop.ini", "~$")


def read_corpus(source: TableSource, text_column: str | None = None) -> Corpus:
    """Read a file, a folder of files, or rows in memory."""
    return corpus_of((row for own in corpus_blocks(source, text_column) for row in own.rows()), text_column)


def corpus_blocks(source: TableSource, text_column: str | None) -> Iterator[Block]:
    if not isinstance(source, str | os.PathLike):
        yield from read_blocks(source, "corpus", ())
        return
    for path, name in corpus_files(Path(source)).items():
        yield from file_blocks(path, name, text_column)


def file_blocks(path: Path, name: Path, text_column: str | None) -> Iterator[Block]:
    return read_blocks(path, "corpus", (*text_columns(text_column), "id", "lang"), name.as_posix())


def corpus_files(source: Path) -> dict[Path, Path]:
    """Each file, with its path inside the corpus."""
    if not source.is_dir():
        return {source: Path(source.name)}
    files = {}
    for path in sorted(_files_under(source, ())):
        if format_of(path) not in FORMATS:
            # Skipping it could leave the fact behind.
            raise InputError(f"{path}: unknown format. Move it out of the corpus folder, or convert it.")
        files[path] = path.relative_to(source)
    return files


def _files_under(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Unlike rglob, this follows a link to a folder, and passes over none that it cannot read."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.lower().startswith((".", *_LITTER))]
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from None
    above = (*above, folder.resolve())
    for path in paths:
        if not path.is_dir():
            yield path
        elif path.resolve() not in above:
            yield from _files_under(path, above)


def text_columns(text_column: str | None) -> tuple[str, ...]:
    return (column_name(text_column),) if text_column else _TEXT_COLUMNS


def corpus_of(rows: Iterable[Row], text_column: str | None) -> Corpus:
    columns = text_columns(text_column)
    records: dict[str, Record] = {}
    digest = hashlib.sha256()
    for row in rows:
        record = record_of(row, columns)
        if records.setdefault(record.id, record) is not record:
            raise InputError(f"{row.place}: {SAME_ID}")
        digest.update(digest_entry(record.id, record.text).encode())
    if not any(record.text for record in records.values()):
        raise InputError(NO_TEXT)
    return Corpus(tuple(records.values()), digest.hexdigest())


def essentials(block: Block, columns: tuple[str, ...]) -> tuple[list[str], list[str], list[str | None]]:
    """The ids, the texts, and the languages as far as they are given."""
    if plain := _plain_essentials(block, columns):
        return plain
    rows = [(content_of(row, columns)[0], row.language(), row.id) for row in block.rows()]
    return [own[2] for own in rows], [own[0] for own in rows], [own[1] for own in rows]


def _plain_essentials(
    block: Block, columns: tuple[str, ...]
) -> tuple[list[str], list[str], list[str | None]] | None:
    """The same, a column at a time, for the usual block: one column of text, and no gaps."""
    table = block.plain_columns()
    if not table or table.keys() & {*columns, "messages", "language"} != {columns[0]} - {"messages"}:
        return None
    count = len(block.items)
    ids = as_texts(table["id"]) if "id" in table else [f"{block.name}{block.first + n}" for n in range(count)]
    texts, written = as_texts(table.get(columns[0], ())), as_texts(table.get("lang", [""] * count))
    if not (ids and texts and written and all(ids)) or max(map(len, texts)) > LONGEST_RECORD:
        return None
    tags = {own: language_tag(own) for own in set(written) - {""}}
    return (ids, texts, list(map(tags.get, written))) if all(tags.values()) else None


def digest_entry(record_id: str, text: str) -> str:
    """What a record adds to the corpus's digest: the two as a JSON list."""
    return f"[{encode_basestring_ascii(record_id)}, {encode_basestring_ascii(text)}]"


def record_of(row: Row, columns: tuple[str, ...]) -> Record:
    text, roles = content_of(row, columns)
    lang = row.language()
    return Record(
        id=row.id,
        lang=lang or guess_language(text),
        text=text,
        roles=roles,
        lang_guessed=lang is None,
        fields={name: as_text(row.cells[name]) for name in field_names(row, columns)},
    )


def field_names(row: Row, columns: tuple[str, ...]) -> list[str]:
    return [n for n, cell in row.cells.items() if n not in columns and not isinstance(cell, list | dict)]


def content_of(row: Row, columns: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """The text, and the roles if it is a chat."""
    text, roles = _content(row, columns)
    if len(text) > LONGEST_RECORD:
        raise too_long(row.place)
    return text, roles


def _content(row: Row, columns: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    if len(columns) == 1 and columns[0] in row.cells and columns[0] != "messages":
        return row.text(columns[0]), ()
    if "messages" in columns and "messages" in row.cells and _is_filled(row.cells["messages"]):
        return read_chat(row)
    if len(columns) > 1:
        if text := row.text("text"):
            return text, ()
        if any(pair := (row.text("question"), row.text("answer"))):
            return TURN.join(pair), ("user", "assistant")
        if any(pair := (row.text("prompt"), row.text("completion"))):
            return " ".join(pair).strip(), ()
    if any(name in row.cells for name in columns):
        return "", ()
    raise InputError(
        f"{row.place}: found no text. Give `text`, `question` and `answer`, `prompt` and `completion`, "
        "or `messages`, or name the column with --text-column."
    )


def _is_filled(cell: object) -> bool:
    return bool(cell if isinstance(cell, list | dict) else as_text(cell))
