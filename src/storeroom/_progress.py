"""Progress of long work. It goes to the `storeroom` logger, and holds no text of the user's."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

log = logging.getLogger("storeroom")

_SECONDS_BETWEEN_LINES = 5.0
T = TypeVar("T")


class Pace:
    """Says how far the work is whenever it has been quiet for a while."""

    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def say(self, message: str, *figures: object) -> None:
        if time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            log.info(message, *figures)
            self._last_line = time.monotonic()


def track(items: Sequence[T], label: str) -> Iterator[T]:
    pace = Pace()
    for done, item in enumerate(items):
        pace.say("%s: %d of %d", label, done, len(items))
        yield item
