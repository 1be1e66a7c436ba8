"""Threads that behave on a busy machine. The libraries read these settings once, as they load."""

import os

# A thread that waits for another spins, by default for milliseconds. Where cores are short, it spins away
# the very time that the other needs, at every product. A short spin costs a quiet machine little.
_SHORT_WAITS = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "0", "OPENBLAS_THREAD_TIMEOUT": "12"}


def share_the_cores() -> None:
    """The user's own settings stand."""
    from loky import cpu_count

    if "OMP_WAIT_POLICY" not in os.environ:
        for name, value in _SHORT_WAITS.items():
            os.environ.setdefault(name, value)
    # PyTorch sees all of a host's cores, even from a container with a quota.
    if (allowed := cpu_count()) < (os.cpu_count() or 1):
        os.environ.setdefault("OMP_NUM_THREADS", str(allowed))
