"""Reading a table of probes."""

import regex

from storeroom._types import SUBJECT, TURN, VALUE, Probe
from storeroom.errors import InputError
from storeroom.inputs.rows import Row, as_value, with_plain_spaces
from storeroom.inputs.tables import TableSource, read_table
from storeroom.text.digits import digit_runs, identifying_digits
from storeroom.text.names import NameIndex

_COLUMNS = ("lang", "text", "value", "source", "use")
_SOURCES = ("unknown", "native", "translated", "machine", "model")
_USES = ("audit", "edit")
_SLOT = regex.compile(r"\{\s*(\w*)\s*\}")


def read_probes(source: TableSource) -> tuple[Probe, ...]:
    rows = read_table(source, "probes", _COLUMNS)
    # A sheet from `storeroom probes` has more rows than its writers need.
    rows = [row for row in rows if row.text("text") or not row.text("made_up_value")]
    if not rows:
        raise InputError("The probe table has no rows that are filled in.")
    return tuple(_probe(row) for row in rows)


def _probe(row: Row) -> Probe:
    lang, text = row.language(), with_plain_spaces(row.text("text"))
    if not lang or not text:
        raise InputError(f"{row.place}: a probe needs `lang` and `text`.")
    slots = {"subject": SUBJECT, "value": VALUE}
    if any(name.lower() not in slots for name in _SLOT.findall(text)):
        raise InputError(f"{row.place}: the only slots are {{subject}} and {{value}}.")
    template = _SLOT.sub(lambda slot: slots[slot[1].lower()], text)
    for name, slot in slots.items():
        if (stand_in := row.text(f"made_up_{name}")) and slot not in template:
            template = _with_slot(template, stand_in, slot, row.place, name)
    if template.count(VALUE) > 1:
        raise InputError(f"{row.place}: {{value}} may stand only once in a probe.")
    is_question = VALUE not in template
    return Probe(
        lang=lang,
        template=template + TURN + VALUE if is_question else template,
        roles=("user", "assistant") if is_question else (),
        value=as_value(with_plain_spaces(row.text("value")), row.place),
        source=_choice(row, "source", _SOURCES),
        use=_choice(row, "use", _USES),
    )


def _with_slot(template: str, stand_in: str, slot: str, place: str, name: str) -> str:
    if digits := identifying_digits(stand_in):
        spans = [found[0] for run in digit_runs(template) if (found := run.locate(digits))]
    else:
        spans = NameIndex([stand_in]).find(template).get(stand_in, [])
    if not spans:
        raise InputError(
            f"{place}: the made-up {name} was not recognised in `text`. Write {{{name}}} in its place."
        )
    for start, end in sorted(spans, reverse=True):
        template = template[:start] + slot + template[end:]
    return template


def _choice(row: Row, column: str, allowed: tuple[str, ...]) -> str:
    chosen = row.text(column).lower() or allowed[0]
    if chosen not in allowed:
        raise InputError(f"{row.place}: `{column}` must be one of {', '.join(allowed)}.")
    return chosen
