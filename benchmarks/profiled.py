"""`forget` as a command, with a clock on each stage. The script's first argument is a file for the times."""

import functools
import json
import os
import pkgutil
import shutil
import sys
import time
from collections import Counter
from pathlib import Path

STAGES = {
    "Witness": ["scoring.witness:Witness._tune", "scoring.witness:Witness.temperature"],
    "Questions": ["workflows.forget:make_questions"],
    "Audits": ["workflows.forget:examine"],
    "Targets": ["removal.fisher.method:targets_for"],
    "Curvature": ["removal.fisher.method:estimate_curvature", "removal.fisher.descent:WhitenedSteps"],
    "Steps": [
        "removal.fisher.method:match_the_witness",
        "removal.fisher.method:place_numbers",
        "removal.fisher.method:settle_numbers",
    ],
    "Reviews": [
        "removal.targets.number:NumberTarget.review",
        "removal.targets.witness:WitnessTarget.review",
    ],
    "Guards": ["removal.guards:Guards.__init__", "removal.guards:Guards.sweep"],
    "Damage": ["workflows.forget:damage_meter", "auditing.damage:_TextMeter.measure"],
}


def forget_as_a_command(work, request, model, corpus, *options):
    """With nothing cached. Its `result`, and its `costs`: each stage's CPU seconds, the time and memory."""
    from common import SEARCH, watched

    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    (work / "request.json").write_text(json.dumps(request))
    (work / "corpus.jsonl").write_text("".join(json.dumps(record) + "\n" for record in corpus))
    os.environ["STOREROOM_HOME"] = str(work / "home")
    command = [
        sys.executable,
        __file__,
        work / "stages.json",
        "forget",
        work / "request.json",
        "--model",
        model,
        *(f"--{flag}={own}" for flag, own in SEARCH.items()),
    ]
    printed, seconds, memory = watched(
        [*command, "--corpus", work / "corpus.jsonl", "--out", work / "out", "--json", *options]
    )
    stages = {stage: round(own) for stage, own in json.loads((work / "stages.json").read_text()).items()}
    return {
        "result": json.loads(printed),
        "costs": {**stages, "Seconds": round(seconds), "GB": round(memory / 1e9, 1)},
    }


def timed(function, stage, seconds):
    """A stage is not charged for those that run inside it."""

    @functools.wraps(function, updated=())
    def run(*arguments, **options):
        started = time.process_time() - seconds.total()
        try:
            return function(*arguments, **options)
        finally:
            seconds[stage] += time.process_time() - seconds.total() - started

    return run


def main():
    out, seconds = Path(sys.argv.pop(1)), Counter()
    for stage, places in STAGES.items():
        for place in places:
            module, _, path = place.partition(":")
            owner, _, name = path.rpartition(".")
            holder = pkgutil.resolve_name(f"storeroom.{module}:{owner}")
            setattr(holder, name, timed(getattr(holder, name), stage, seconds))
    try:
        pkgutil.resolve_name("storeroom.cli:main")()
    finally:
        spent = time.process_time()
        out.write_text(json.dumps({**seconds, "The rest": spent - seconds.total(), "CPU seconds": spent}))


if __name__ == "__main__":
    main()
