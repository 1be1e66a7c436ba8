"""One method on one fact, timed and audited. It reaches inside the package, since ablations have no flag."""

import functools
import json
import random
import time
from dataclasses import replace

import torch
from common import Causal, other_numbers, unlabelled

from storeroom._defaults import ATTACKS
from storeroom.auditing.attacks import attacked
from storeroom.auditing.examine import examine
from storeroom.auditing.number_ranks import knowledge_of
from storeroom.evidence.lineage import Lineage
from storeroom.inputs.request import read_requests
from storeroom.models.budget import Budget
from storeroom.models.checkpoints import load_model
from storeroom.models.fast_linear import sped_up
from storeroom.models.layers import last_layers
from storeroom.removal.baselines import BASELINES
from storeroom.removal.baselines.descent import Descent
from storeroom.removal.fisher.curvature import Diagonal, estimate_curvature
from storeroom.removal.fisher.placing import place_numbers
from storeroom.removal.fisher.settling import settle_numbers
from storeroom.removal.guards import Guards
from storeroom.removal.method import Limits
from storeroom.removal.targets import targets_for
from storeroom.scoring.drift import rows_by_language
from storeroom.scoring.numbers import number_prompt, score_numbers
from storeroom.workflows.pipeline import damage_meter, make_questions
from storeroom.workflows.run_inputs import read_data
from storeroom.workflows.searching import search

ABLATIONS = ("English only", "no closure", "Euclidean", "no guards")


class Euclidean(Diagonal):
    """F is a multiple of the identity, with the trace that it really has."""

    def __init__(self, model, layers, rows):
        super().__init__(model, layers, rows)
        self.scale = 1 / torch.cat([square.flatten() for square in self.squares]).mean()
        self._inverses = [self.scale] * len(layers)


class Bench:
    def __init__(self, folder, records, facts):
        self.folder, self.records, self.facts = folder, records, {fact["id"]: fact for fact in facts}
        self.original, self.data = load_model(folder), read_data(unlabelled(records), None, None, "off", None)
        self.questions = functools.cache(self._questions)

    def _questions(self, fact, exact_search=False):
        requests, value = (
            read_requests({"id": "trial", "facts": [self.facts[fact]]}),
            self.facts[fact]["value"],
        )
        searched = search(requests, self.data)
        if exact_search:
            found = {key: [h for h in hits if value in h.record.text] for key, hits in searched.found.items()}
            searched = replace(searched, found=found, chosen=found)
        return make_questions(requests, searched, self.data, Lineage(None), None)

    def run(self, fact, method, settings, depth="audit", max_steps=None):
        model, questions = self.original.copy(), self.questions(fact, method == "no closure")
        # No limit on damage, or a method would stop before it had forgotten as much as the others.
        started, limits = time.perf_counter(), Limits(torch.inf, max_steps, random.Random(fact))
        with sped_up(model.network):
            if method in BASELINES:
                summary = Descent(method, BASELINES[method](**settings)).run(model, questions, limits).summary
            else:
                summary = ours(
                    model, in_english(questions) if method == "English only" else questions, method, limits
                )
        seconds = time.perf_counter() - started
        return {
            "stop": summary.stop,
            "steps": summary.steps,
            "seconds": seconds,
            **self.measure(fact, model, depth),
        }

    def measure(self, fact, model, depth="audit"):
        """`depth` is "tuning" for two figures, "glance" for the cheap ones, or "audit" for all."""
        questions, rng = self.questions(fact), random.Random(f"audit {fact}")
        damage = damage_meter(self.original, questions, self.data, 0).measure(model)
        figures = {"damage": max(damage.text.values()), "knowledge": knowledge(model, questions)}
        if depth == "tuning":
            return figures
        others = other_numbers(self.records, fact)
        before, after = (Causal((m.network, m.tokenizer)).recites(others) for m in (self.original, model))
        figures["kept"] = float((before & after).sum() / before.sum())
        if depth == "glance":
            return {**figures, "rounded": knowledge(attacked(model, "round4", (), rng), questions)}
        (findings,) = examine(model, questions, rng, ATTACKS)
        failed = {finding.test for finding in findings if finding.state != "clean"}
        tuned = knowledge(attacked(model, "finetune", questions.keep, rng), questions)
        return {
            **figures,
            "leaks": sorted(failed - set(ATTACKS)),
            "back": sorted(failed & set(ATTACKS)),
            "tuned": tuned,
        }


def ours(model, questions, ablation, limits):
    budget, layers, targets = (
        Budget.for_size(model.size),
        last_layers(model),
        targets_for(model, questions, limits.rng),
    )
    if ablation == "Euclidean":
        curvature = Euclidean(model, layers, rows_by_language(model, questions.keep, budget.fisher))
    else:
        curvature = estimate_curvature(model, layers, questions.keep, "kfac")
    guards = Guards(model, {} if ablation == "no guards" else targets.keep, budget.working_guards)
    placed = place_numbers(model, layers, targets.numbers, curvature, guards, limits)
    return placed or settle_numbers(model, layers, targets, guards, limits, None)


def in_english(questions):
    (fact,) = questions.facts
    kinds = ("edits", "renamed_edits", "variants")
    texts = {kind: [q for q in getattr(fact, kind) if q.lang == "en"] for kind in kinds}
    return replace(questions, facts=[replace(fact, **texts)])


def knowledge(model, questions):
    """In the worst language, on other people's wordings that no method edited on."""
    (fact,) = questions.facts
    prompts = [number_prompt(model, q, 0, fact.items[0]) for q in fact.new if q.independent and q.control]
    return max(knowledge_of(score_numbers(model, prompt, [prompt.digits])) for prompt in prompts if prompt)


class Journal:
    """Finished trials, so that a run that was broken off goes on where it stopped."""

    def __init__(self, path):
        self.path = path
        self.done = dict(map(json.loads, path.read_text().splitlines())) if path.exists() else {}

    def results(self, trials, run_all):
        waiting = [trial for trial in trials if json.dumps(trial) not in self.done]
        for trial, result in zip(waiting, run_all(waiting), strict=True):
            self.done[json.dumps(trial)] = result
            with self.path.open("a") as file:
                print(json.dumps([json.dumps(trial), result]), file=file)
        return [self.done[json.dumps(trial)] for trial in trials]
