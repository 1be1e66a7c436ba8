"""The command, with a clock on each stage of `forget`. The first argument is a file for the times."""

import functools
import json
import pkgutil
import sys
import time
from collections import Counter
from pathlib import Path

STAGES = {
    "First audit": ["workflows.resuming:Steps.first_audit"],
    "Curvature": ["workflows.editing:estimate_curvature"],
    "Steps": ["removal.editor:_step"],
    "Reviews": ["removal.editor:targets_for", "removal.number_target:NumberTarget.review"],
    "Guards": ["removal.guards:Guards.__init__", "removal.guards:Guards.sweep"],
    "Last audit": ["workflows.forgetting:examine_under", "workflows.forgetting:judge_cases"],
    "Damage": ["workflows.harm:HarmMeter.__init__", "workflows.harm:HarmMeter.measure"],
}


def timed(function, stage, seconds):
    @functools.wraps(function)
    def run(*arguments, **options):
        started = time.perf_counter()
        try:
            return function(*arguments, **options)
        finally:
            seconds[stage] += time.perf_counter() - started

    return run


def main():
    out, started, seconds = Path(sys.argv.pop(1)), time.perf_counter(), Counter()
    for stage, places in STAGES.items():
        for place in places:
            module, _, path = place.partition(":")
            owner, _, name = path.rpartition(".")
            holder = pkgutil.resolve_name(f"storeroom.{module}:{owner}")
            setattr(holder, name, timed(getattr(holder, name), stage, seconds))
    command = pkgutil.resolve_name("storeroom.cli:main")
    seconds["Imports"] = time.perf_counter() - started
    try:
        command()
    finally:
        out.write_text(json.dumps(seconds))


if __name__ == "__main__":
    main()
