"""How torch's threads wait for each other: spinning while the cores are free, asleep while they are not.

A spinning thread holds the core that its partner needs once another program has taken the other, and
a sleeping one is slow to wake. GNU OpenMP reads its spin count only at start-up, but it cuts that count to
100 for as long as it has more threads than cores. So a team of idle threads is the switch. The work is
divided as before, and no result changes.
"""

import ctypes
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

_THREADS = Path("/proc/self/task")
_SECONDS = 0.1
# Of one core's time. Training waits for 0.02 of it on an idle machine, and for 0.5 beside a busy process.
_CROWDED = 0.2
# Sleeping threads can be woken on one core and crowd each other, so spinning is tried again now and then.
_MOST_LOOKS = 100


def adapt_waiting() -> None:
    """From now on, on Linux, unless the user has told OpenMP how to wait."""
    if _THREADS.is_dir() and not {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"} & os.environ.keys():
        threading.Thread(target=_watch, name="radscribe-waiting", daemon=True).start()


def _watch() -> None:
    process = ctypes.CDLL(None)
    while threading.main_thread().is_alive():
        if _is_crowded() and _can_switch(process) and threading.main_thread().is_alive():
            # A team lasts as long as the thread that started it.
            leader = threading.Thread(target=_hold_idle_team, args=(process,), daemon=True)
            leader.start()
            leader.join()


def _can_switch(process: ctypes.CDLL) -> bool:
    """Once torch has brought OpenMP. A small job on a large machine may not be allowed so many threads."""
    if not hasattr(process, "GOMP_parallel"):
        return False
    return process.omp_get_num_procs() <= 8 * process.omp_get_max_threads()


def _hold_idle_team(openmp: ctypes.CDLL) -> None:
    openmp.GOMP_parallel(openmp.omp_get_thread_num, None, openmp.omp_get_num_procs() + 1, 0)
    for _ in range(_MOST_LOOKS):
        if not _is_crowded():
            break


def _is_crowded() -> bool:
    """Whether this process's threads queue for a core during the next moment."""
    started, before = time.monotonic_ns(), _queued()
    time.sleep(_SECONDS)
    queued = sum(now - before.get(thread, now) for thread, now in _queued().items())
    return queued > _CROWDED * (time.monotonic_ns() - started)


def _queued() -> dict[str, int]:
    """For each thread, the nanoseconds for which it has been ready to run and had no core."""
    queued = {}
    for thread in _THREADS.iterdir():
        with suppress(OSError):  # it has just ended, or the kernel keeps no such figure
            queued[thread.name] = int((thread / "schedstat").read_bytes().split()[1])
    return queued
