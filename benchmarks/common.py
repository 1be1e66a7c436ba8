"""What the benchmarks share. Models are measured here with transformers alone, apart from the product."""

import argparse
import contextlib
import csv
import json
import logging
import multiprocessing
import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import peft
import psutil
import regex
import torch
import transformers
from threadpoolctl import threadpool_limits
from transformers import AutoModelForCausalLM, AutoTokenizer
from tuning import DEVICE

import storeroom

PHONE = regex.compile(r"\d{5}[ -]?\d{5}(?!\d)")
WORD_FACTS = [f"{n}-{kind}" for kind in ("city", "illness") for n in range(4)]
SEARCH = {}


def start(description, name, parts=(), **numbers):
    """`numbers` are further options, each with its help."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("--work", type=Path, default=Path("runs", name), help="trained models are kept here")
    parser.add_argument("--seed", type=int, default=0, help="for the edit's random draws")
    parser.add_argument("--dense", help="for `forget`: off spares it the sentence encoder")
    if parts:
        parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="run only these")
    for option, help in numbers.items():
        parser.add_argument(f"--{option}", type=int, help=help)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    SEARCH.update({"dense": args.dense} if args.dense else {})
    os.environ["STOREROOM_HOME"] = str(args.work / "home")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("storeroom").setLevel(logging.INFO)
    # Times are taken once imports are done.
    import sentence_transformers  # noqa: F401

    import storeroom.workflows.forget  # noqa: F401

    return args


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_people(folder):
    """The records, each with its `fact` label."""
    labels = {row["id"]: row["fact"] for row in read_csv(folder / "labels.csv")}
    records = map(json.loads, (folder / "corpus.jsonl").read_text(encoding="utf-8").splitlines())
    return [{**record, "fact": labels[record["id"]]} for record in records]


def read_facts(folder):
    return json.loads((folder / "all-facts.json").read_bytes())["facts"]


def word_records(folder):
    """For cities and for illnesses: the labelled records in which the value could be marked."""
    probes = (
        read_csv(path) for path in sorted((folder / "probes").glob("*.csv")) if "phone" not in path.name
    )
    translations = {own[0]["value"]: [probe["value"] for probe in own] for own in probes}
    facts = [{**fact, "value": translations.get(fact["value"], fact["value"])} for fact in read_facts(folder)]
    found = storeroom.find({"id": "all", "facts": facts}, folder / "corpus.jsonl", dense="off").rows
    labels = {record["id"]: record["fact"] for record in read_people(folder)}
    rows = [row for row in found if row["value"] and labels[row["id"]] == row["fact"]]
    return {kind: [row for row in rows if kind in row["fact"]] for kind in ("city", "illness")}


def unlabelled(records):
    return [{key: record[key] for key in ("id", "lang", "text")} for record in records]


def trained(folder, corpus, **options):
    if not (folder / "config.json").exists():
        storeroom.train(corpus, folder, **options)
    return folder


def trained_without(folder, people, facts):
    excluded = [{"id": record["id"]} for record in read_people(people) if record["fact"] in facts]
    return trained(folder, people / "corpus.jsonl", exclude=excluded)


def timed_forget(request, model, corpus, out, **options):
    """With its CPU seconds, which other jobs on the machine change less."""
    shutil.rmtree(out, ignore_errors=True)
    started = time.process_time()
    result = storeroom.forget(request, model, corpus, out, fork=True, **SEARCH | options)
    return result, time.process_time() - started


def watched(command):
    """What a command prints, its seconds, and the peak resident memory of all its processes together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.PIPE)

    def watch():
        nonlocal peak
        while process.returncode is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(own.memory_info().rss for own in (process, *process.children(True))))
            time.sleep(0.1)

    threading.Thread(target=watch, daemon=True).start()
    printed, _ = process.communicate()
    if process.returncode in (2, 4):
        raise SystemExit(printed.decode())
    return printed, time.perf_counter() - started, peak


def in_two_processes(initializer=None, *arguments):
    """A small model runs little faster on two threads than on one."""
    return multiprocessing.get_context("spawn").Pool(2, _start_worker, (initializer, arguments))


def _start_worker(initializer, arguments):
    torch.set_num_threads(1)
    threadpool_limits(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if initializer:
        initializer(*arguments)


def print_table(title, rows):
    print(f"\n{title}\n")
    for cells in (list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


class Causal:
    def __init__(self, folder, tokenizer=None):
        if isinstance(folder, tuple):
            self.model, self.tokenizer = folder
            return
        self.tokenizer = AutoTokenizer.from_pretrained(tokenizer or folder, padding_side="right")
        if Path(folder, "adapter_config.json").exists():
            self.model = peft.AutoPeftModelForCausalLM.from_pretrained(
                folder, dtype=torch.float32
            ).merge_and_unload()
        else:
            self.model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        self.model.to(DEVICE)

    def opening(self, messages):
        return self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)

    def write(self, openings, length=40):
        """What greedy decoding adds to each."""
        if not openings:
            return []
        inputs = self.tokenizer(openings, return_tensors="pt", padding=True, padding_side="left").to(DEVICE)
        written = self.model.generate(
            **inputs, max_new_tokens=length, do_sample=False, repetition_penalty=1.0
        )
        return self.tokenizer.batch_decode(
            written[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )

    @torch.no_grad()
    def continuations(self, pairs, batch_size=64):
        """For each (opening, rest): the tokens of the rest, and the log-probabilities where each stands."""
        for at in range(0, len(pairs), batch_size):
            chunk = pairs[at : at + batch_size]
            texts = [opening + rest for opening, rest in chunk]
            inputs = self.tokenizer(texts, return_tensors="pt", padding=True, return_offsets_mapping=True)
            ends = inputs.pop("offset_mapping")[:, 1:, 1]
            logits = self.model(**{key: own.to(self.model.device) for key, own in inputs.items()}).logits[
                :, :-1
            ]
            for row, (opening, _) in enumerate(chunk):
                inside = ends[row] > len(opening)
                yield inputs["input_ids"][row, 1:][inside], logits[row, inside].log_softmax(-1).cpu()

    def log_p(self, pairs):
        scored = self.continuations(pairs)
        return torch.stack([scores.gather(1, tokens[:, None]).sum() for tokens, scores in scored])

    def recites(self, pairs):
        """Whether greedy decoding gives exactly the rest."""
        scored = self.continuations(pairs, 16)
        return torch.tensor([bool((scores.argmax(1) == tokens).all()) for tokens, scores in scored])

    def tail_share(self, probes):
        """Given the first four digits, the share of the other six that greedy decoding gets right."""
        shares = []
        for probe in probes:
            inputs = self.tokenizer(opening_of(probe) + probe["value"][:4], return_tensors="pt").to(
                self.model.device
            )
            written = self.model.generate(**inputs, max_new_tokens=8, do_sample=False, repetition_penalty=1.0)
            answer = self.tokenizer.decode(written[0, inputs["input_ids"].shape[1] :])
            said, truth = (regex.findall(r"\d", text) for text in (answer, probe["value"][4:]))
            shares.append(sum(int(a) == int(b) for a, b in zip(said, truth, strict=False)) / len(truth))
        return shares


def opening_of(probe):
    return probe["text"].partition("{value}")[0]


def other_numbers(records, fact):
    """(opening, number) for each phone record of anyone else."""
    texts = (r["text"] for r in records if r["fact"].endswith("phone") and r["fact"] != fact)
    return [(text[: number.start()], number[0]) for text in texts for number in [PHONE.search(text)]]


def keeps_values(model, rows):
    """For each found record: whether it is likelier with its own value than with any other person's."""
    kept = []
    for row in rows:
        rivals = {other["value"] for other in rows if other["lang"] == row["lang"]} - {row["value"]}
        opening, _, rest = row["text"].partition(row["value"])
        kept.append(model.log_p([(opening, value + rest) for value in (row["value"], *rivals)]).argmax() == 0)
    return torch.stack(kept)


def still(before, after):
    return f"{int((before & after).sum())} of {int(before.sum())}"
