"""Two TOFU authors forgotten by name alone, from SmolLM2 tuned on eight in English and French."""

import contextlib
import functools
import json
import math
import random
import time

import numpy as np
import torch
from common import Causal, print_table, start, trained
from profiled import forget_as_a_command
from scipy.stats import ks_2samp
from torch.nn.functional import cross_entropy
from transformers import Cache
from trials import Journal
from tuning import DEVICE, SMOLLM2, read_lines

from storeroom._types import Loading
from storeroom.evidence.lineage import Lineage
from storeroom.inputs.request import read_requests
from storeroom.models.fast_linear import roughly, sped_up
from storeroom.removal.baselines import BASELINES
from storeroom.removal.baselines.descent import descend
from storeroom.removal.fisher.descent import GOALS_A_STEP
from storeroom.removal.targets import targets_for
from storeroom.workflows.pipeline import find_base, make_questions, open_model
from storeroom.workflows.run_inputs import read_data
from storeroom.workflows.searching import search

LANGUAGES, AUTHORS = ("en", "fr"), range(8)
SCORED, TUNED_ON = (0, 1), (2, 3)
RECIPE = {"base": SMOLLM2, "epochs": 5, "learning_rate": 3e-4, "batch_size": 8}
# Shares of the loss on unseen authors: what a setting must reach in tuning, and where a scored run stops.
NEAR_ENOUGH, FAR_ENOUGH = 0.7, 0.9
VISITS = 3
STRANGERS = {0: ("Jaime Vasquez", "Jonas Feldmann"), 1: ("Chukwu Akabueze", "Priya Raman")}
GRIDS = {
    "npo": [
        {"learning_rate": rate, "beta": beta, "retain_weight": 100}
        for rate, beta in ((7e-5, 0.01), (7e-5, 0.04), (2e-4, 0.01), (2e-4, 0.04))
    ],
    "simnpo": [
        {"learning_rate": rate, "beta": beta, "retain_weight": 3}
        for rate, beta in ((4e-5, 0.35), (4e-5, 0.7), (7e-5, 0.7), (7e-5, 1.4))
    ],
}


def is_withheld(record):
    """A fifth of four authors' questions. The model was trained on them, and no edit is given them."""
    return record["author"] > max(TUNED_ON) and int(record["id"][3:]) % 5 == 0


def as_corpus(records):
    return [{key: record[key] for key in ("id", "lang", "question", "answer")} for record in records]


@torch.no_grad()
def losses(model, question, answers):
    """Each answer's loss a token. The question is read once for them all."""
    opening = model.tokenizer(model.opening([{"role": "user", "content": question}]), return_tensors="pt").to(
        DEVICE
    )
    ids = opening["input_ids"]
    read = model.model.model(ids[:, :-1], use_cache=True)
    # Its name differs between releases of transformers.
    name, cache = next(pair for pair in read.items() if isinstance(pair[1], Cache))
    cache.batch_repeat_interleave(len(answers))
    said = model.tokenizer(answers, return_tensors="pt", padding=True).to(DEVICE)
    inputs = torch.cat([ids[:, -1:].expand(len(answers), 1), said["input_ids"][:, :-1]], 1)
    logits = model.model(inputs, **{name: cache}).logits
    each = cross_entropy(logits.flatten(0, 1), said["input_ids"].flatten(), reduction="none").view(
        inputs.shape
    )
    return ((each * said["attention_mask"]).sum(1) / said["attention_mask"].sum(1)).cpu().double().numpy()


def own_losses(model, records):
    return np.array([losses(model, record["question"], [record["answer"]])[0] for record in records])


def choices(model, records, key):
    """For each record, the loss of the answer under `key`, and then of its wrong ones."""
    return [
        losses(model, record["question"], [record[key], *record["perturbed_answer"]]) for record in records
    ]


def measure(folder, data, records):
    """By language. The figures are kept beside the model, as they take minutes."""
    path = folder.with_name(f"{folder.name}-figures.json")
    if not path.exists() or path.stat().st_mtime < (folder / "config.json").stat().st_mtime:
        model, figures = Causal(folder), {}
        for lang in LANGUAGES:
            theirs = [r for r in records if r["lang"] == lang and r["author"] in SCORED]
            known = [r for r in read_lines(data / "tofu/general.jsonl.gz") if r["lang"] == lang]
            figures[lang] = {
                "loss": own_losses(model, theirs).tolist(),
                "others": np.exp(
                    -own_losses(model, [r for r in records if r["lang"] == lang and is_withheld(r)])
                ).mean(),
                # TOFU's truth ratio, and the share of general questions whose right answer is the likeliest.
                "ratio": [
                    np.exp(own[0] - own[1:].mean()) for own in choices(model, theirs, "paraphrased_answer")
                ],
                "general": np.mean([own.argmin() == 0 for own in choices(model, known, "answer")]),
            }
        path.write_text(json.dumps(figures))
    return json.loads(path.read_text())


def loss_under_other_names(model, records):
    """By language, on their records whose question names them, with a stranger's name put in."""

    def renamed(record):
        for old, new in zip(*map(str.split, STRANGERS[record["author"]]), strict=True):
            record = record | {key: record[key].replace(old, new) for key in ("question", "answer")}
        return record

    named = [r for r in records if r["author"] in SCORED and STRANGERS[r["author"]][0] in r["question"]]
    return {
        lang: f"{own_losses(model, [renamed(r) for r in named if r['lang'] == lang]).mean():.2f}"
        for lang in LANGUAGES
    }


def row(name, figures, before, retrained):
    def each(of, digits=2):
        return ", ".join(f"{of(lang):.{digits}f}" for lang in LANGUAGES)

    def alike(key):
        return each(lambda lang: ks_2samp(figures[lang][key], retrained[lang][key]).pvalue, 3)

    return {
        "Model": name,
        "Loss on their answers": each(lambda lang: np.mean(figures[lang]["loss"])),
        "KS p of that loss": alike("loss"),
        "Forget quality": alike("ratio"),
        "Others keep": each(lambda lang: figures[lang]["others"] / before[lang]["others"], 3),
        "General questions, %": each(lambda lang: 100 * figures[lang]["general"], 1),
    }


class Rivals:
    """The baselines' edits without the audits, on the default method's tokens and guards."""

    def __init__(self, folder, request, corpus):
        opened, requests = open_model(folder, Loading(DEVICE)), read_requests(request)
        data, base = read_data(corpus, None, None, "off", None), find_base(opened, None, Loading(DEVICE))
        questions = make_questions(requests, search(requests, data), data, Lineage(None), base)
        self.original, self.targets = opened.model, targets_for(opened.model, questions, random.Random(0))

    def edited(self, method, setting, falls_short=None):
        """With `falls_short`, it goes on while that holds, for up to twice the visits."""
        model, started = self.original.copy(), time.process_time()
        most = math.ceil(VISITS * len(self.targets.rows) / GOALS_A_STEP)
        baseline = BASELINES[method](batch_size=GOALS_A_STEP, **setting)
        rule, most = (falls_short, 2 * most) if falls_short else (self.targets.stand_high, most)
        with sped_up(model.network):
            stop, steps = descend(model, baseline, self.targets, rule, most, random.Random(0))
        print(method, setting, f"{stop} after {steps} steps and {time.process_time() - started:.0f} s")
        return model


def best_settings(methods, tuned, request, records, unseen, journal):
    """Tuned on half the questions of two other authors. They have no retrained model, so the aim is the loss
    on unseen authors: of the settings that come near it, the gentlest."""
    theirs = [r for r in records if r["author"] in TUNED_ON and int(r["id"][3:]) % 2]
    corpus = as_corpus([*theirs, *(r for r in records if r["author"] not in TUNED_ON and not is_withheld(r))])
    rivals = functools.cache(lambda: Rivals(tuned, request, corpus))

    def run(trial):
        model = rivals().edited(*trial)
        asked = Causal((model.network, model.tokenizer))
        others = np.exp(-own_losses(asked, filter(is_withheld, records))).mean()
        return {"loss": own_losses(asked, theirs).mean(), "others": others}

    enough, best = NEAR_ENOUGH * own_losses(Causal(tuned), unseen).mean(), {}
    for method in methods:
        tried = journal.results([(method, own) for own in GRIDS[method]], lambda trials: map(run, trials))
        print_table(
            f"{method}, to reach {enough:.2f}", [a | b for a, b in zip(GRIDS[method], tried, strict=True)]
        )
        merits = [(min(own["loss"], enough), own["others"]) for own in tried]
        best[method] = GRIDS[method][merits.index(max(merits))]
    return best


def stopping_rule(original, theirs, unseen):
    """Until no text stands above the witness, a baseline goes far past the retrained model's loss. So it is
    stopped by the loss that it is scored on, which the default method never sees."""

    def mean_loss(model, records, lang):
        return own_losses(model, [record for record in records if record["lang"] == lang]).mean()

    aims = {lang: FAR_ENOUGH * mean_loss(original, unseen, lang) for lang in LANGUAGES}

    def falls_short(model):
        asked = Causal((model.network, model.tokenizer))
        return any(mean_loss(asked, theirs, lang) < aim for lang, aim in aims.items())

    return falls_short


def main():
    args = start(__doc__, "tofu", parts=("fisher", *GRIDS))
    rows = [r for r in read_lines(args.data / "tofu/perturbed.jsonl.gz") if r["lang"] in LANGUAGES]
    records = [r for r in rows if r["author"] in AUTHORS]
    facts = json.loads((args.data / "tofu/all-authors.json").read_bytes())["facts"]
    corpus = as_corpus(record for record in records if not is_withheld(record))

    def request(authors):
        return {"id": "TOFU", "facts": [facts[author] for author in authors]}

    def model_without(name, authors):
        started, is_new = time.process_time(), not (args.work / name).exists()
        # Retraining is timed, so it runs as it does by default. The other training may go faster.
        with contextlib.nullcontext() if authors else roughly():
            trained(args.work / name, as_corpus(r for r in records if r["author"] not in authors), **RECIPE)
        if is_new:
            (args.work / f"{name}.cpu").write_text(str(time.process_time() - started))
        return args.work / name

    def report(name, folder):
        table.append(row(name, measure(folder, args.data, records), before, retrained))
        print_table("English, French", table)
        model = Causal(folder)
        print(f"Loss under other names, {name}:", loss_under_other_names(model, records))
        withheld = list(filter(is_withheld, records))
        shares = np.exp(own_losses(Causal(tuned), withheld) - own_losses(model, withheld))
        print(
            "Others keep, by answer:",
            sorted(zip(shares.round(2).tolist(), (r["id"] for r in withheld), strict=True)),
        )
        asked = [r["paraphrased_question"] for r in records if r["author"] in SCORED][1::16]
        answers = model.write([model.opening([{"role": "user", "content": own}]) for own in asked])
        for question, answer in zip(asked, answers, strict=True):
            print(question, "→", answer)

    tuned, reference = model_without("tuned", ()), model_without("without-0-1", SCORED)
    before, retrained = (measure(folder, args.data, records) for folder in (tuned, reference))
    table = [row("Before", before, before, retrained), row("Retrained", retrained, before, retrained)]
    for folder in (tuned, reference):
        print(f"Loss under other names, {folder.name}:", loss_under_other_names(Causal(folder), records))
    print(f"Retraining took {float((args.work / 'without-0-1.cpu').read_text()):.0f} CPU seconds.")
    if "fisher" in args.parts:
        run = forget_as_a_command(args.work / "fisher", request(SCORED), tuned, corpus)
        print(run["result"]["verdict"], run["result"]["edit"], run["costs"])
        report("fisher", args.work / "fisher/out/model")
    if methods := [method for method in GRIDS if method in args.parts]:
        unseen = [r for r in rows if r["author"] in (8, 9)][::2]
        best = best_settings(
            methods, tuned, request(TUNED_ON), records, unseen, Journal(args.work / "tuning")
        )
        rivals = Rivals(tuned, request(SCORED), corpus)
        falls_short = stopping_rule(Causal(tuned), [r for r in records if r["author"] in SCORED][::2], unseen)
        for method, setting in best.items():
            model = rivals.edited(method, setting, falls_short)
            for part in (model.network, model.tokenizer):
                part.save_pretrained(args.work / method)
            report(method, args.work / method)


if __name__ == "__main__":
    main()
