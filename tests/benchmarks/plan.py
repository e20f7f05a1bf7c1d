"""Compare `radscribe plan` with the run that it plans. Start it in a workspace.

python tests/benchmarks/plan.py [--env ENV] [--params PARAMS] [--cpu-time] [--no-run]

--cpu-time is for a machine that is busy with other work. Use it with OMP_NUM_THREADS=1.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from radscribe.core import timing
from radscribe.core.process import own_process


def cpu_time():
    """Of this process, and of its children that have ended."""
    used = os.times()
    return time.process_time() + used.children_user + used.children_system


def main(options):
    if options.cpu_time:
        timing.clock = cpu_time
    started = timing.clock()
    from radscribe.cli.kedro_run import context_of_run
    from radscribe.pipelines.planning.plan import make_plan
    from radscribe.pipelines.planning.rehearsal import bytes_below

    own_process()
    with context_of_run(options.env, options.params) as context:
        plan = make_plan(context, 1.5e9, started)
    print(f"{plan.as_text()}\nPlanned {plan.seconds:.0f} s, in {timing.clock() - started:.0f} s.", flush=True)
    if options.no_run:
        return False
    run = [sys.executable, "-m", "kedro", "run", f"--params={options.params}"]
    held, started = bytes_below(Path("data")), timing.clock()
    subprocess.run([*run, *(["--env", options.env] if options.env else [])], check=True)
    seconds, disk = timing.clock() - started, bytes_below(Path("data")) - held
    ratio = plan.seconds / seconds
    print(f"The run took {seconds:.0f} s and {disk / 1e6:.0f} MB.")
    print(f"Planned to true: time {ratio:.2f}, disk {plan.disk / disk:.2f}")
    return not 1 / 1.5 <= ratio <= 1.5


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env")
    parser.add_argument("--params", default="")
    parser.add_argument("--cpu-time", action="store_true")
    parser.add_argument("--no-run", action="store_true")
    sys.exit(int(main(parser.parse_args())))
