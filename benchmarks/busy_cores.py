"""`train` on every core of a shared machine, with PyTorch's own way of waiting and with ours."""

import os
import subprocess
import sys

from common import print_table, start

# Without the command's start-up, which sets the variables under test.
TRAIN = """
import sys, time
from storeroom.cli.threads import share_the_cores
if sys.argv[1] == "ours":
    share_the_cores()
import storeroom, storeroom.models.training
started = time.perf_counter()
storeroom.train(sys.argv[2], sys.argv[3], epochs=1, overwrite=True)
print(time.perf_counter() - started)
"""
# How many runs there are at once, and how many other processes that never wait.
LOADS = {"Alone": (1, 0), "Beside a busy process": (1, 1), "Beside a second such run": (2, 0)}


def seconds(args, waiting, runs, busy):
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy)]
    command = [sys.executable, "-c", TRAIN, waiting, args.data / "people/corpus.jsonl"]
    threads = os.environ | {"OMP_NUM_THREADS": str(os.cpu_count())}
    try:
        started = [
            subprocess.Popen([*command, args.work / f"model-{n}"], stdout=subprocess.PIPE, env=threads)
            for n in range(runs)
        ]
        return max(float(run.communicate()[0]) for run in started)
    finally:
        for other in others:
            other.kill()


def main():
    args = start(__doc__, "busy-cores")
    rows = [
        {"Waiting": waiting} | {name: f"{seconds(args, waiting, *load):.1f}" for name, load in LOADS.items()}
        for waiting in ("PyTorch's", "ours")
    ]
    print_table("Seconds for one epoch", rows)


if __name__ == "__main__":
    main()
