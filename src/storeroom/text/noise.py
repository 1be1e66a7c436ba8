"""Base64 and other long runs of random letters. Of their million words, some sound like any name."""

import re
import string

_SHORTEST, _CHARACTERS = 60, string.ascii_letters + string.digits + "+/_-"
_BLOB = re.compile(f"[{_CHARACTERS}]{{{_SHORTEST},}}")
_AS_ONE = bytes.maketrans(_CHARACTERS.encode(), b"a" * len(_CHARACTERS))
_KINDS = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "9" * 10)
_CHANGES_OF_KIND = ("aA", "a9", "9a", "9A")
# In base64 and in hexadecimal, over a third of the characters are followed by another kind.
_CHANGES_IN_NOISE = 0.2


def without_noise(text: str) -> str:
    """With spaces in its place, so that everything else stays where it is."""
    # The pattern is slow to find nothing.
    has_a_blob = b"a" * _SHORTEST in text.encode(errors="replace").translate(_AS_ONE)
    return _BLOB.sub(_blank_if_noise, text) if has_a_blob else text


def _blank_if_noise(blob: re.Match[str]) -> str:
    changes = sum(map(blob[0].translate(_KINDS).count, _CHANGES_OF_KIND))
    return " " * len(blob[0]) if changes > _CHANGES_IN_NOISE * len(blob[0]) else blob[0]
