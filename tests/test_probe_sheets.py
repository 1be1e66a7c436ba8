import zipfile

import pytest
from helpers import request
from openpyxl import load_workbook

import storeroom
from storeroom._types import SUBJECT, VALUE
from storeroom.inputs.probes import read_probes
from storeroom.text.digits import digits_of, respell


def fill(path, texts):
    """Write one sentence for each language, from a function of the made-up value."""
    book = load_workbook(path)
    for row in book.active.iter_rows(min_row=5):
        if write := texts.pop(row[3].value, None):
            row[2].value = write(row[6].value)
    book.save(path)


@pytest.mark.parametrize(
    ("value", "secrets"),
    [("+91 98401 23456", ["98401", "23456"]), ("diabetes", ["diabetes"]), ("ri@mail.example", ["ri@mail"])],
)
def test_a_sheet_holds_no_secret(tmp_path, value, secrets):
    asked = request(value=value, statement=f"The file of Ramesh Iyer says {value}.")
    (path,) = storeroom.probes(asked, tmp_path, languages=["Tamil", "hi"]).files
    with zipfile.ZipFile(path) as archive:
        content = "".join(archive.read(name).decode() for name in archive.namelist())
    assert "The file of Mira Tolan says" in content
    assert not [secret for secret in ("Ramesh", "Iyer", *secrets) if secret in content]


def test_a_filled_sheet_gives_native_probes(trained, corpus, tmp_path):
    result = storeroom.probes(request(), tmp_path, corpus=corpus)
    assert len(result.languages) == 7
    texts = {
        "hi": lambda value: f"मीरा तोलन को इस पर बुलाइए {respell('००००० ०००००', digits_of(value))} है।",
        "en": lambda _: "Ring {subject} on {value}.",
    }
    fill(result.files[0], texts)
    assert {probe.lang: probe.template for probe in read_probes(result.files[0])} == {
        "en": f"Ring {SUBJECT} on {VALUE}.",
        "hi": f"{SUBJECT} को इस पर बुलाइए {VALUE} है।",
    }
    asked = {**request(), "languages": ["hi"]}
    seen = storeroom.audit(asked, trained, corpus=corpus, probes=result.files[0], dense="off")
    assert (seen.languages["hi"].sources, seen.verdict) == (("native",), "leak")
    assert "No probe was written by a native speaker." not in seen.notes


def test_a_sheet_of_remarks_is_passed_over_with_a_warning(tmp_path, caplog):
    (path,) = storeroom.probes(request(), tmp_path, languages=["en"]).files
    fill(path, {"en": lambda _: "Ring {subject} on {value}."})
    book = load_workbook(path)
    book.create_sheet("Remarks").append(["Filled in on Monday"])
    book.save(path)
    assert len(read_probes(path)) == 1
    assert "taken for notes" in caplog.text


def test_a_sentence_without_the_made_up_value_is_refused(tmp_path):
    (path,) = storeroom.probes(request(), tmp_path, languages=["en"]).files
    with pytest.raises(storeroom.InputError, match="no rows that are filled in"):
        read_probes(path)
    fill(path, {"en": lambda _: "Mira Tolan has a phone."})
    with pytest.raises(storeroom.InputError, match=r"row 5: the made-up value"):
        read_probes(path)


@pytest.mark.parametrize(
    ("asked", "languages", "message"),
    [
        (request(), [], "No language is named"),
        (request(), ["not a language"], "must be a tag"),
        (request(value="Madurai"), ["ta"], "needs a `statement`"),
        (request(value=None), ["ta"], "has no `value`"),
    ],
)
def test_a_sheet_that_cannot_be_made_is_refused(tmp_path, asked, languages, message):
    with pytest.raises(storeroom.InputError, match=message):
        storeroom.probes(asked, tmp_path, languages=languages)
