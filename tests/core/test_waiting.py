"""torch's threads sleep while the cores are crowded, and spin again afterwards."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from radscribe.core import waiting

pytestmark = pytest.mark.skipif(
    not Path("/proc/self/schedstat").exists() or not 2 <= len(os.sched_getaffinity(0)) <= 16,
    reason="needs Linux's scheduler figures, and 2 to 16 cores",
)

# With endless spinning, torch's second thread is always running unless the switch has put it to sleep.
SWITCHING = """
import os, time
from pathlib import Path
from radscribe.core import process, waiting

crowded = False
waiting._is_crowded = lambda: time.sleep(0.01) or crowded
process.own_process()
os.environ["GOMP_SPINCOUNT"] = "INFINITE"
import torch

values = torch.rand(1 << 18)
others = set(os.listdir("/proc/self/task"))
total = values.sum()
[partner] = set(os.listdir("/proc/self/task")) - others

def comes_to(state):
    for _ in range(300):
        assert values.sum() == total
        time.sleep(0.1)
        if Path(f"/proc/self/task/{partner}/stat").read_text().rpartition(")")[2].split()[0] == state:
            return True

for crowded, state in ((False, "R"), (True, "S"), (False, "R"), (True, "S")):
    assert comes_to(state), (crowded, state)
"""

MEASURING = """
import hashlib, os, threading
from radscribe.core.waiting import _is_crowded

assert not all(_is_crowded() for _ in range(100))

def work():
    while True:
        hashlib.sha256(bytes(1 << 24))

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
assert any(_is_crowded() for _ in range(100))
"""


@pytest.mark.parametrize("program", [SWITCHING, MEASURING], ids=["switching", "measuring"])
def test_crowding_is_noticed_and_stops_the_spinning_until_it_ends(program):
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    environment |= {"OMP_NUM_THREADS": "2", "MKL_NUM_THREADS": "2", "MKL_DYNAMIC": "false"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("given", "watches"),
    [({}, True), ({"GOMP_SPINCOUNT": "9"}, False), ({"OMP_WAIT_POLICY": "ACTIVE"}, False)],
)
def test_the_user_s_own_way_of_waiting_is_kept(given, watches):
    with mock.patch.dict(os.environ, given, clear=True), mock.patch("threading.Thread") as thread:
        waiting.adapt_waiting()
    assert thread.called == watches


@pytest.mark.parametrize(("threads", "switches"), [(8, True), (7, False)])
def test_a_small_job_on_a_large_machine_starts_no_team(threads, switches):
    openmp = mock.Mock(omp_get_num_procs=lambda: 64, omp_get_max_threads=lambda: threads)
    assert waiting._can_switch(openmp) == switches
