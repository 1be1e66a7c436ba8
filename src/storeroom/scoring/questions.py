"""Items and questions: what is to be forgotten, and the texts that put it to a model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from storeroom._types import Fact, Hit, Record, Span
from storeroom.errors import InputError
from storeroom.models.backend import Passage
from storeroom.scoring.rarity import Rarity, most_surprise
from storeroom.scoring.witness import Witness
from storeroom.text.affixes import attach
from storeroom.values import Value


@dataclass(frozen=True, repr=False)
class Item:
    """One thing to forget: a value in its spellings, or with none, a telling stretch of a record.

    `guess` is the chance of guessing a common one, and 0 for a rare one. A number's decoys start with one
    of `leading_digits`, and have its own digits in the `usual_places`, as with a bank's code.
    """

    text: str
    values: tuple[Value, ...] = ()
    guess: float = 0.0
    leading_digits: str = ""
    usual_places: frozenset[int] = frozenset()

    @property
    def kind(self) -> str:
        return self.values[0].kind if self.values else "stretch"

    @property
    def is_translated(self) -> bool:
        """A name, such as a city's or a firm's, sounds alike in every language, unless its records differ."""
        if not self.values or not self.values[0].translatable:
            return False
        spellings = (value.text for value in self.values if value.text.casefold() not in self.text.casefold())
        return not self.text[0].isupper() or not all(self.values[0].locate(own, "und") for own in spellings)

    @property
    def digits(self) -> str:
        return self.values[0].digits if self.values else ""


@dataclass(frozen=True, repr=False)
class Mark:
    """Where an item stands. For each character, `surprise` is what a model that never saw it would feel."""

    span: Span
    item: int
    surprise: tuple[float, ...]

    def surprise_in(self, span: Span) -> float:
        return sum(self.surprise[max(0, span[0] - self.span[0]) : max(0, span[1] - self.span[0])])


@dataclass(frozen=True, repr=False)
class Question:
    """A text that holds items. A model is scored on the `marks`, and left to write from each of `openings`.

    `test` names the way in which it was made. An `independent` one shares no wording with an edit. It can
    bring out a fact if the model recites its `control`, the same question about someone else.
    """

    lang: str
    text: str
    roles: tuple[str, ...] = ()
    marks: tuple[Mark, ...] = ()
    names: tuple[Span, ...] = ()
    openings: tuple[int, ...] = ()
    test: str = "replay"
    source: str = "corpus"
    record: str = ""
    independent: bool = False
    control: Passage | None = None

    @property
    def marked(self) -> Passage:
        return Passage(self.text, self.roles, tuple(mark.span for mark in self.marks))

    def up_to(self, at: int) -> Passage:
        """For a model to write on from. A token takes the space before it."""
        return self.marked.up_to(len(self.text[:at].rstrip(" ")))

    def rewritten(self, changes: Iterable[tuple[Span, str]]) -> "Question":
        """With other text in some spans, none of which may cut through a mark or a name."""
        text, ordered = self.text, sorted(changes)
        for (start, end), new in reversed(ordered):
            text = text[:start] + new + text[end:]

        def moved(at: int) -> int:
            return at + sum(len(new) - (end - start) for (start, end), new in ordered if end <= at)

        def stretched(mark: Mark) -> Mark:
            start, end = map(moved, mark.span)
            if end - start == len(mark.surprise):
                return replace(mark, span=(start, end))
            return as_a_whole(text, (start, end), mark.item, sum(mark.surprise))

        return replace(
            self,
            text=text,
            marks=tuple(map(stretched, self.marks)),
            names=tuple((moved(start), moved(end)) for start, end in self.names),
            openings=tuple(map(moved, self.openings)),
        )

    def answered(self, span: Span, text: str, like: Mark) -> "Question":
        """With this text in the span as its only item. `like` is a mark of the same text elsewhere."""
        mark = replace(like, span=(span[0], span[0] + len(text)))
        return replace(self.rewritten([(span, text)]), marks=(mark,))

    def named(self, name: str) -> "Question":
        return self.rewritten((span, attach(name, self.text[span[1] :])) for span in self.names)


def as_a_whole(text: str, span: Span, item: int, surprise: float) -> Mark:
    """Where it is not known which part holds the surprise. It goes to the first characters that can hold it,
    so that neither an ending that anyone would guess nor one lucky letter is taken for a recital."""
    held = accumulate(map(most_surprise, text[slice(*span)]), initial=0.0)
    return Mark(span, item, tuple(min(end, surprise) - min(start, surprise) for start, end in pairwise(held)))


@dataclass(frozen=True, repr=False)
class FactQuestions:
    """One fact. `replays` are its found records, and `erased` those that are to go. The verdict covers
    `languages`, and the search is known to find the fact in those that are `searchable`.

    An edit uses `edits` (those records, and the user's edit probes), `renamed_edits` (the records under
    made-up names), some `variants` and some `everyday_edits`. It never uses `new`, `everyday`, or `renamed`:
    the replays under further names. Nor does it use the names of `strangers`.
    `other_names` are people of the corpus, by script. `threshold` is the surprise past which a recital is no
    guess, and `base_knows` whether the witness gives the fact too.
    """

    fact: Fact
    hits: Sequence[Hit]
    erased: Sequence[Record]
    languages: frozenset[str]
    searchable: frozenset[str] = frozenset()
    items: Sequence[Item] = ()
    replays: Sequence[Question] = ()
    new: Sequence[Question] = ()
    renamed: Sequence[Question] = ()
    everyday: Sequence[Question] = ()
    strangers: Sequence[str] = ()
    edits: Sequence[Question] = ()
    renamed_edits: Sequence[Question] = ()
    everyday_edits: Sequence[Question] = ()
    variants: Sequence[Question] = ()
    other_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    threshold: float = 0.0
    base_knows: bool = False

    @property
    def every_kind(self) -> list[Sequence[Question]]:
        asked = self.replays, self.new, self.renamed, self.everyday
        return [*asked, self.edits, self.renamed_edits, self.everyday_edits, self.variants]

    def is_served_by(self, witness: Witness) -> bool:
        """Whether its tuned base can say what a model that never saw this fact would do."""
        return witness.has_base and not self.base_knows

    def untranslated(self) -> list[tuple[int, str]]:
        """Each value that has other words in other languages, with each language whose word is not known."""
        probed = {probe.lang for probe in self.fact.probes if probe.value}
        return [
            (n, lang)
            for n, item in enumerate(self.items)
            if item.text in self.fact.values and item.is_translated
            for stated in [{q.lang for q in self.replays if any(mark.item == n for mark in q.marks)}]
            for lang in sorted(self.languages - probed - stated)
        ]


@dataclass(frozen=True, repr=False)
class Questions:
    """`remaining` is the cleaned corpus. `keep` has its distinct texts, in the order of their hashes.

    `translated_in(value, texts, lang)` tells which texts say a value in other words, or None if it cannot.
    """

    facts: Sequence[FactQuestions]
    remaining: Sequence[Record]
    keep: Sequence[Record]
    rarity: Rarity
    witness: Witness
    unseen: Sequence[Record] = ()
    translated_in: Callable[[str, Sequence[str], str], list[bool] | None] = lambda value, texts, lang: None

    def records_to_keep(self) -> Sequence[Record]:
        if not self.keep:
            raise InputError("Every record of the corpus was found, so none is left to show what to keep.")
        return self.keep
