"""Ruling out a word from its first letters, which costs a tenth of sounding it out."""

from collections import defaultdict
from collections.abc import Iterable

from storeroom.text.sounds import letters, possible_families

# The starts of keys that the letters so far could have spelled.
State = frozenset[str]


class KeyFilter:
    """Never turns away a word that has one of the keys. It is an automaton, built as far as it is used."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = frozenset(keys)
        self._starts = {key[:length] for key in self._keys for length in range(len(key) + 1)}
        self._first: State = frozenset(self._starts & {""})
        self._states: dict[State, State] = {}
        self._moves: dict[State, dict[str, State]] = defaultdict(dict)

    def may_fit(self, word: str) -> bool:
        return not self._keys.isdisjoint(self._after(word))

    def may_open(self, word: str) -> bool:
        """Whether a longer word that starts with this one could fit."""
        return bool(self._after(word))

    def _after(self, word: str) -> State:
        state = self._first
        for letter in letters(word):
            if letter not in (moves := self._moves[state]):
                longer = (_joined(start, more) for start in state for more in possible_families(letter))
                after = frozenset(self._starts.intersection(longer))
                moves[letter] = self._states.setdefault(after, after)
            if not (state := moves[letter]):
                break
        return state


def _joined(start: str, families: str) -> str:
    for family in families:
        start += family * (not start.endswith(family))
    return start
