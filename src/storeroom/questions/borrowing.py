"""Other people's records with the subject put in. They reach languages in which the subject has no record."""

import math
from collections.abc import Iterator, Sequence

import regex
from rapidfuzz.distance import Levenshtein

from storeroom._types import Span
from storeroom.models.backend import Passage
from storeroom.questions.people import Peer, People, name_at
from storeroom.questions.stretches import particular_word
from storeroom.scoring.questions import Item, Mark, Question, as_a_whole
from storeroom.scoring.rarity import Rarity
from storeroom.text.digits import numbers_of_length, respell
from storeroom.text.spans import overlaps, replies_of
from storeroom.text.words import words_of

_PART = regex.compile(r"[\w.+-]+@[\w.-]+|\d+|[\p{L}\p{M}]+")
_LONGEST_ANSWER = 200
# An e-mail address, a date or a code is several words, and one answer.
_ASCII_PIECE = regex.compile(r"[a-zA-Z0-9@._+-]*[a-zA-Z0-9]")


def borrowed(
    n: int, item: Item, replays: Sequence[Question], people: People, rarity: Rarity
) -> Iterator[Question]:
    """Questions for item `n`, from the records that are most like the subject's and answer in its shape."""
    places = [(replay, mark) for replay in replays for mark in replay.marks if mark.item == n]
    # A model may never have been trained on how a question writes it, so a reply's spelling leads.
    places.sort(key=lambda place: not overlaps(place[1].span, replies_of(place[0].text, place[0].roles)))
    spellings = {replay.lang: replay.text[slice(*mark.span)] for replay, mark in reversed(places)}
    best: dict[str, int] = {}
    for rank, peer in enumerate(people.peers):
        best.setdefault(peer.person, rank)
    found, wanted = {replay.lang for replay in replays}, _shape(item.text) if item.values else ""
    answers = [
        (rank, peer, span)
        for rank, peer in enumerate(people.peers)
        if (span := _answer_in(peer, item, rarity))
    ]

    def order(answer: tuple[int, Peer, Span]) -> tuple[float, int]:
        rank, peer, (start, _) = answer
        theirs = _shape(peer.record.text[start:][:_LONGEST_ANSWER])[: len(wanted)]
        # Where the subject has no record to compare with, people with the same kind of record elsewhere lead.
        return Levenshtein.distance(wanted, theirs) * (
            not item.digits
        ), rank if peer.record.lang in found else best[peer.person]

    for _, peer, span in sorted(answers, key=order):
        theirs = peer.record.text[slice(*span)]
        mine = respell(theirs, item.digits) if item.digits else spellings.get(peer.record.lang, item.text)
        yield _in_place_of(peer, span, people, mark_like(mine, n, item, replays, rarity), mine)


def mark_like(text: str, n: int, item: Item, replays: Sequence[Question], rarity: Rarity) -> Mark:
    """A found record's mark of this spelling of item `n`, or else one with the corpus's surprise at it."""
    marks = ((replay, mark) for replay in replays for mark in replay.marks if mark.item == n)
    if same := next((mark for replay, mark in marks if replay.text[slice(*mark.span)] == text), None):
        return same
    blind = sum(sum(rarity.surprises(text, word, None)) for word in words_of(text))
    return as_a_whole(text, (0, len(text)), n, -math.log(item.guess) if item.guess else blind)


def _answer_in(peer: Peer, item: Item, rarity: Rarity) -> Span | None:
    text, named = peer.record.text, peer.names[0][1]
    if item.digits:
        return next((span for span in numbers_of_length(text, len(item.digits)) if span[0] >= named), None)
    reply = next((span for span in replies_of(text, peer.record.roles) if span[1] > named), None)
    word = reply and particular_word(text, (max(reply[0], named), reply[1]), peer.names, rarity)
    if not word:
        return None
    pieces = (match.span() for match in _ASCII_PIECE.finditer(text) if overlaps(word.span, [match.span()]))
    start, end = next(pieces, word.span)
    span = min(start, word.span[0]), max(end, word.span[1])
    kinds = {
        regex.sub("[^@9]", "", _shape(written.split()[0]))[:1] for written in (text[slice(*span)], item.text)
    }
    return span if span[0] >= named and (len(kinds) == 1 or not item.values) else None


def _shape(text: str) -> str:
    """A letter for each word: 9 for digits, A for a capital, @ for an e-mail address, and a for the rest."""
    kinds = (
        "@" if "@" in word else "9" if word[0].isdecimal() else "aA"[word[0].isupper()]
        for word in _PART.findall(text)
    )
    return "".join(kinds)


def _in_place_of(peer: Peer, span: Span, people: People, mark: Mark, mine: str) -> Question:
    record = peer.record
    cut = Passage(record.text, record.roles).up_to(span[1])
    names = tuple(name for name in peer.names if name[1] <= span[0])
    starts = [start for start, _ in replies_of(cut.text, cut.roles) if names[0][1] <= start <= span[0]]
    theirs = Question(
        record.lang,
        cut.text,
        cut.roles,
        (),
        names,
        tuple(sorted({*starts[-1:], span[0]})),
        test="generation",
        control=Passage(cut.text, cut.roles, (span,)),
    )
    subject = people.subject_like(record.lang, name_at(record.text, names[0]))
    return theirs.answered(span, mine, mark).named(subject)
