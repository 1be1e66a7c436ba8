"""Limits on what is read. They lie far above real use, and stop a broken file from filling the memory."""

from storeroom.errors import InputError

LONGEST_RECORD = 32_000_000
LONGEST_REQUEST = 4_000_000
DEEPEST = 100
# A workbook cannot be read in parts.
LARGEST_WORKBOOK = 2_000_000_000


def too_long(place: object) -> InputError:
    return InputError(
        f"{place}: a record may have at most {LONGEST_RECORD:,} characters. Split it, or check the file "
        "for missing line ends or an open quote."
    )


def too_deep(place: object) -> InputError:
    return InputError(f"{place}: it is nested more than {DEEPEST} levels deep.")


def is_too_deep(node: object) -> bool:
    level = [node]
    for _ in range(DEEPEST + 1):
        # By identity, as YAML's aliases and objects in memory can repeat one node without end.
        nested = {id(own): own for own in level if isinstance(own, dict | list | tuple)}
        if not nested:
            return False
        level = [item for own in nested.values() for item in (own.values() if isinstance(own, dict) else own)]
    return True
