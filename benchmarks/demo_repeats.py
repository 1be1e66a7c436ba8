"""The demo's two removals, again and again on the same trained models. The edit and the audit draw at
random, so this shows how far one run's result can be relied on."""

import argparse
import os
from collections import Counter
from pathlib import Path

import transformers
from common import Causal, print_table, timed_forget

import storeroom
from storeroom._demo.chats import shop
from storeroom._demo.corpus import material
from storeroom.text.digits import digits_of


def told(folder, asked):
    """Those whose value the model writes after their opening."""
    answers = Causal(folder).write([own.opening for own in asked], 32)
    return {
        own
        for own, answer in zip(asked, answers, strict=True)
        if own.value in answer or (len(digits := digits_of(own.value)) == 10 and digits in digits_of(answer))
    }


def repeated(work, folder, model, corpus, asked, subject, runs):
    before, verdicts, telling, lost = told(folder / model, asked), Counter(), 0, []
    for run in range(runs):
        result, _ = timed_forget(folder / "request.yaml", folder / model, folder / corpus, work / "out")
        after = told(result.model, asked)
        verdicts[result.verdict] += 1
        telling += any(own.person == subject for own in after)
        lost.append(sum(own.person != subject for own in before - after))
        reasons = {lang: own.reason for lang, own in result.languages.items() if own.verdict != "pass"}
        print(run, result.verdict, reasons, f"{lost[-1]} of others' lost", flush=True)
    return {
        "Verdicts": dict(verdicts),
        "Runs that still told it": telling,
        "Runs by others' answers lost": dict(sorted(Counter(lost).items())),
        "Of": sum(own.person != subject for own in before),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("runs/demo"), help="the demo is kept here")
    parser.add_argument("--numbers", type=int, default=60, help="how often to forget the number")
    parser.add_argument("--people", type=int, default=10, help="how often to erase the person")
    args = parser.parse_args()
    os.environ["STOREROOM_HOME"] = str(args.work / "home")
    transformers.logging.disable_progress_bar()
    if not (demo := args.work / "demo").exists():
        storeroom.demo(demo)
    made = shop()
    removals = {
        "The number": (demo, "trained", "corpus.jsonl", material().phones, 0, args.numbers),
        "The person": (demo / "chats", "tuned", "chats.jsonl", made.chats, made.subject[0], args.people),
    }
    rows = [{"Removal": name, **repeated(args.work, *own)} for name, own in removals.items()]
    print_table("The demo, repeated", rows)


if __name__ == "__main__":
    main()
