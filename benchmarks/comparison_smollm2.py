"""Every method on the fine-tuned SmolLM2-135M-Instruct, for as many facts as 45 minutes allow."""

import contextlib
import multiprocessing
import time

from common import in_two_processes, print_table, read_facts, start
from smollm2 import FACTS, fine_tuned
from trials import Bench

from storeroom.removal.baselines import BASELINES

MINUTES = 45
# At the default sizes, one trial would take more than all the time there is.
BASELINE_SETTINGS, MOST_STEPS = {"batch_size": 4}, 40
# What won the tuning on the small model where that is not the default, at this model's width.
TUNED = {"gradient-difference": {"learning_rate": 1e-4 * 128 / 576, "retain_weight": 20}}
bench = None


def open_bench(model, records, facts):
    global bench
    bench = Bench(model, records, facts)


def run(trial):
    fact, method = trial
    result = bench.run(fact, method, BASELINE_SETTINGS | TUNED.get(method, {}), "glance", MOST_STEPS)
    return {
        "Fact": fact,
        "Method": method,
        "Stop": result["stop"],
        "Steps": result["steps"],
        "Knowledge": f"{result['knowledge']:.2f}",
        "At 4 bits": f"{result['rounded']:.2f}",
        "Damage": f"{result['damage']:.3f}",
        "Others recited": f"{result['kept']:.2f}",
        "Seconds": f"{result['seconds']:.0f}",
    }


def main():
    args = start(__doc__, "smollm2")
    model, records = fine_tuned(args)
    trials = [(fact, method) for fact in FACTS for method in ("fisher", *BASELINES)]
    deadline, rows = time.monotonic() + 60 * MINUTES, []
    with in_two_processes(open_bench, model, records, read_facts(args.data / "people")) as pool:
        results = pool.imap(run, trials)
        with contextlib.suppress(multiprocessing.TimeoutError):
            for _ in trials:
                rows.append(results.next(max(0, deadline - time.monotonic())))
                print_table("Knowledge and damage are the worst language's", rows)


if __name__ == "__main__":
    main()
