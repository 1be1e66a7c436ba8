"""The manual's commands run as they are written, on the demo's model and its invented people."""

import json
import re
import shlex
from pathlib import Path

import openpyxl
import peft
import pytest
import typer
from helpers import ENCODER, PEOPLE, recited
from transformers import AutoModelForCausalLM, AutoTokenizer
from typer.testing import CliRunner

import storeroom
from storeroom._demo.chats import records_of, shop
from storeroom.cli.commands import app

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}
# These exit with their verdict, which rests on random draws.
JUDGING = ("forget", "audit", "attest", "ledger reaudit")


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith(("storeroom ", "printf "))]


def run(words):
    words, target = (words[:-2], words[-1]) if ">" in words else (words, None)
    if words[0] == "printf":
        return Path(target).write_text(words[1].replace("\\n", "\n"))
    result = CliRunner().invoke(app, words[1:])
    assert result.exit_code in ((0, 1, 3) if " ".join(words[1:]).startswith(JUDGING) else (0,)), result.output
    if target:
        Path(target).write_text(result.stdout)
    return result.exit_code


def follow(page):
    return [run(words) for words in commands(page)]


def signed(folder):
    return storeroom.verify(f"{folder}/REQ-0412/certificate.json", f"{folder}/model").statement


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("request.yaml").write_text(blocks("walkthrough.md", "yaml")[0])
    rows = [
        {**row, "topic": "phone" if re.search(r"\d", row["text"]) else "city"} for row in PEOPLE.records()
    ]
    rows[0]["id"] = "en-17"
    Path("corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def models(demo_run):
    names = {"my-model": "trained", "edited": "forgotten/model", "retrained": "forgotten/model"}
    for name, folder in {**names, "base-model": "trained"}.items():
        Path(name).symlink_to(demo_run[0] / folder)


def test_the_walk_through_and_the_evidence_page(models):
    assert follow("walkthrough.md")[2] == 1
    own = [sentence for sentence in PEOPLE.phones if sentence.person == 0]
    assert recited("my-model", own) and not recited("result/model", own)
    assert "98401 23456" not in Path("cleaned/corpus.jsonl").read_text(encoding="utf-8")
    assert not Path("result/REQ-0412/private").exists()
    follow("evidence.md")
    assert Path("signed/REQ-0412/certificate.json").exists()


def test_the_audit_page(models):
    first, sheet, last = commands("auditing.md")
    run(first)
    run(sheet)
    book = openpyxl.load_workbook("sheets/probes-1.xlsx")
    row = book.active[5]
    row[2].value = f"{{subject}}: {row[6].value}"
    book.save("sheets/probes-1.xlsx")
    run(last)
    languages = json.loads(Path("native/audit.json").read_bytes())["languages"]
    assert "native" in languages[row[3].value]["sources"]


def test_the_other_methods_page(models):
    npo, retrain = commands("baselines.md")
    run([*npo, "--max-steps", "4"])
    run(retrain)
    assert [signed(own)["settings"]["method"] for own in ("npo", "exact")] == ["npo", "retrain"]


def test_the_models_page(models):
    network = AutoModelForCausalLM.from_pretrained("my-model")
    peft.get_peft_model(network, peft.LoraConfig(target_modules=["q_proj"])).save_pretrained("my-adapter")
    (words,) = commands("models.md")
    run(words)
    assert Path("merged/model/model.safetensors").exists()


def test_the_shards_page():
    made = shop()
    owners = list(dict.fromkeys(chat.person for chat in made.chats))
    chats = [chat for chat in made.chats if chat.lang == "en"]
    rows = [
        {**row, "customer_id": owners.index(chat.person)}
        for row, chat in zip(records_of(chats), chats, strict=True)
    ]
    new = {"id": "new", "customer_id": 99, "question": "When do you open?", "answer": "At nine."}
    for name, own in (("chats.jsonl", rows), ("more-chats.jsonl", [*rows, new])):
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in own))
    Path("person.yaml").write_text(json.dumps({**made.request(), "id": "REQ-0977"}))
    # This base read other customers, so it is as good as one from elsewhere.
    base = storeroom.train(records_of(made.earlier), "earlier", epochs=25, batch_size=12).model
    network = AutoModelForCausalLM.from_pretrained(base, storeroom_trained=False)
    for part in (network, tokenizer := AutoTokenizer.from_pretrained(base)):
        part.save_pretrained("base-model")

    def told(model):
        """Whose details the routed model gives, by transformers and peft alone."""
        people = set()
        for number, person in enumerate(owners):
            routed = peft.AutoPeftModelForCausalLM.from_pretrained(storeroom.adapter_for(model, number))
            chat = next(chat for chat in chats if chat.person == person and "@" in chat.value)
            written = routed.generate(**tokenizer(chat.opening, return_tensors="pt"), max_new_tokens=32)
            people |= {person} if chat.value in tokenizer.decode(written[0]) else set()
        return people

    follow("shards.md")
    assert told("sharded") == set(owners)
    assert told("exact/model") == told("newer") == set(owners[1:])
    said = storeroom.verify("exact/REQ-0977/certificate.json").statement
    assert said["guarantee"]["guarantee"] == "exact"
    assert all(own["known_before"] for own in said["audit"]["languages"].values())


def test_the_heads_page():
    train, *rest = commands("heads.md")
    run([*train, "--base", ENCODER])
    whole_fact, _, english_only = map(run, rest)
    assert (whole_fact, english_only) == (0, 1)


def test_every_page_with_commands_is_followed():
    # The README's are the walk-through's, and the finding page's is run on Ray in test_engines.py.
    followed = "walkthrough evidence auditing baselines models heads shards README finding"
    assert {page for page in PAGES if commands(page)} == {f"{name}.md" for name in followed.split()}


def test_the_reference_names_every_option_and_public_name():
    root, page = typer.main.get_command(app), PAGES["reference.md"]
    found = {**root.commands, **{f"ledger {n}": own for n, own in root.commands["ledger"].commands.items()}}
    for name, command in found.items():
        options = {flag for own in command.params for flag in own.opts if flag.startswith("--")}
        row = re.search(rf"^\| `{name}\b.*", page, re.MULTILINE)[0]
        assert set(re.findall(r"--[a-z-]+", row)) == options - {
            "--json",
            "--overwrite",
            "--text-column",
            "--encoding",
        }, name
    assert [name for name in storeroom.__all__ if f"`{name}" not in page] == []


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
            path = (ROOT if page == "README.md" else ROOT / "docs") / (target or page)
            headings = re.findall(r"^#+ (.*)", PAGES.get(path.name, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings]
            assert path.exists() and (not anchor or anchor in anchors), (page, target, anchor)
