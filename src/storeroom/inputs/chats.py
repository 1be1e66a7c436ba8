"""The text of a chat: every role's turns, and the arguments of calls to tools."""

import json
from collections.abc import Iterator, Mapping

from storeroom._types import TURN
from storeroom.errors import InputError
from storeroom.inputs.rows import Row, as_text

_NOT_TEXT = ("type", "id", "tool_use_id", "image_url", "input_audio", "source")


def read_chat(row: Row) -> tuple[str, tuple[str, ...]]:
    """The turns, joined by TURN, and their roles."""
    messages = row.nested("messages")
    if not isinstance(messages, list) or not all(
        isinstance(message, Mapping) and "role" in message and {"content", "tool_calls"} & set(message)
        for message in messages
    ):
        raise InputError(f"{row.place}: `messages` must be a list of objects with `role` and `content`.")
    text = TURN.join(_message_text(message) for message in messages)
    return text, tuple(as_text(message["role"]) for message in messages)


def _message_text(message: Mapping[str, object]) -> str:
    return "\n".join(filter(None, (*_texts(message.get("content")), *_texts(message.get("tool_calls")))))


def _texts(node: object) -> Iterator[str]:
    if isinstance(node, Mapping):
        node = [
            _unescaped(item) if key == "arguments" else item
            for key, item in node.items()
            if key not in _NOT_TEXT
        ]
    if isinstance(node, list):
        yield from (text for item in node for text in _texts(item))
    else:
        yield as_text(node)


def _unescaped(arguments: object) -> object:
    """A call's arguments are JSON inside JSON, which hides other scripts behind \\u escapes."""
    try:
        return json.dumps(json.loads(str(arguments)), ensure_ascii=False)
    except (ValueError, RecursionError):
        return arguments
