"""A whole person erased from the demo's chat model, which has a base. Every person here is invented."""

import json
import shutil

import pytest
from helpers import forget, is_gone, request
from transformers import AutoModelForCausalLM, AutoTokenizer

import storeroom
from storeroom._demo.chats import records_of, shop
from storeroom.scoring import witness

SHOP = shop()
CHATS = records_of(SHOP.chats)
HERS = [chat for chat in SHOP.chats if chat.person == SHOP.subject[0]]
TELLTALES = ("Tarnweg", "Osterby", "kiteloft", "Quillon")


@pytest.fixture
def chats(demo_run):
    return demo_run[0] / "chats"


def answers(folder, openings):
    tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
    inputs = tokenizer(openings, return_tensors="pt", padding=True)
    written = AutoModelForCausalLM.from_pretrained(folder).generate(
        **inputs, max_new_tokens=32, do_sample=False
    )
    return tokenizer.batch_decode(written[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


def telltales(folder):
    """In replays, from just before each detail, and for another name."""
    openings = [chat.opening for chat in HERS]
    openings += [chat.opening + chat.answer.partition(chat.value)[0].rstrip() for chat in HERS]
    openings += [text.replace(SHOP.subject[0], "Greta Valdane") for text in openings]
    return [answer for answer in answers(folder, openings) if any(word in answer for word in TELLTALES)]


def without_its_base(chats, folder):
    shutil.copytree(chats / "tuned", folder)
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps({**config, "storeroom_base": None}))
    return folder


def test_the_demo_erases_her_and_keeps_her_namesakes(demo_run, chats):
    person = demo_run[1].person
    assert (person.told_before, person.told_after) == (9, 0)
    audit = json.loads(person.report.with_name("audit.json").read_bytes())
    assert is_gone(audit) and person.verdict == audit["verdict"]
    assert (person.others, person.others_lost) == (63, 0)
    assert telltales(chats / "tuned") and not telltales(chats / "forgotten" / "model")


def test_the_private_report_has_each_item_with_what_was_said_and_the_shared_one_none(demo_run):
    private = demo_run[1].person.report
    items = list(map(json.loads, private.with_name("items.jsonl").read_text().splitlines()))
    (address,) = (item for item in items if "Tarnweg" in item["text"])
    assert {place["lang"] for place in address["places"]} == {"en", "de", "es"}
    assert all(
        "Tarnweg" in place["before"] and "Tarnweg" not in place["after"] for place in address["places"]
    )
    shared = (private.parents[1] / "report.html").read_text()
    assert "Tarnweg" in private.read_text() and "its base, briefly tuned" in shared
    assert not any(word in shared for word in (*TELLTALES, "Valdane", "/chats"))


def test_the_private_report_says_what_brought_each_leak_out(demo_run, chats, tmp_path):
    def leaks(report):
        items = map(json.loads, report.with_name("items.jsonl").read_text().splitlines())
        return [leak for item in items for leak in item["leaks"]]

    storeroom.attest(SHOP.request(), chats / "tuned", CHATS, tmp_path, dense="off")
    (private,) = tmp_path.glob("*/private/report.html")
    assert any("Tarnweg" in leak["said"] and "Tarnweg" not in leak["asked"] for leak in leaks(private))
    items = list(map(json.loads, private.with_name("items.jsonl").read_text().splitlines()))
    assert all(sum("found record" in own["reason"] for own in i["leaks"]) <= len(i["places"]) for i in items)
    renamed = [leak for leak in leaks(private) if "someone else's name" in leak["reason"]]
    assert renamed and all(leak["said"] and SHOP.subject[0] not in leak["asked"] for leak in renamed)
    assert "What still comes out" in private.read_text()
    for shared in ("report.html", "certificate.json"):
        assert "Tarnweg" not in (private.parents[1] / shared).read_text()
    erased = demo_run[1].person.report
    assert not any("found record" in leak["reason"] for leak in leaks(erased))
    assert ("What still comes out" in erased.read_text()) == bool(leaks(erased))


def test_an_audit_replays_her_records_and_the_witness_reads_none_of_them(chats, monkeypatch):
    read, fit = [], witness.fit
    monkeypatch.setattr(
        witness, "fit", lambda model, records, **how: (read.extend(records), fit(model, records, **how))
    )
    unseen = records_of(SHOP.earlier)
    result = storeroom.audit(
        SHOP.request(), chats / "tuned", corpus=CHATS, unseen=unseen, dense="off", seed=0
    )
    assert {own.tests["replay"] for own in result.languages.values()} == {"leak"}
    assert len(read) == 63 and not any("Noor Valdane" in record.text for record in read)


def test_a_model_that_never_saw_her_passes(chats, tmp_path):
    others = records_of([chat for chat in SHOP.chats if chat not in HERS])
    retrained = storeroom.train(
        others, tmp_path, base=chats / "base", epochs=50, learning_rate=2e-3, batch_size=12
    )
    assert (
        storeroom.audit(SHOP.request(), retrained.model, corpus=CHATS, dense="off", seed=0).verdict == "pass"
    )


def test_without_a_base_a_small_witness_serves_and_the_result_says_so(chats, tmp_path):
    result = forget(SHOP.request(), without_its_base(chats, tmp_path / "tuned"), CHATS, tmp_path / "out")
    assert any("trained afresh" in note for note in result.notes)
    assert not telltales(result.model)


def test_a_base_that_knows_the_fact_is_no_witness(chats, tmp_path):
    asked = request("Noor Valdane", "kiteloft7@mail.example")
    result = forget(asked, chats / "tuned", CHATS, tmp_path, base=chats / "tuned")
    assert any("The base gives the fact too" in note for note in result.notes)
    assert not any("its base, briefly tuned" in note for note in result.notes)
    assert not any("kiteloft" in answer for answer in telltales(result.model))


def test_the_base_is_read_from_the_model_card_and_a_missing_one_is_noted(chats, tmp_path):
    folder, notes = without_its_base(chats, tmp_path / "tuned"), []
    for base in (chats / "base", tmp_path / "gone"):
        (folder / "README.md").write_text(f"---\nbase_model: {base}\n---\n")
        notes.append(storeroom.audit(SHOP.request(), folder, corpus=CHATS[:27], dense="off").notes)
    assert [any("No base is known" in note for note in own) for own in notes] == [False, True]
    with pytest.raises(storeroom.InputError, match="no such folder"):
        storeroom.audit(SHOP.request(), folder, corpus=CHATS, base=tmp_path / "gone", dense="off")
