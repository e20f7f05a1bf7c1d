"""A whole run at two corpus sizes, with 256 open files at most, and a rerun after one row is dropped.

python tests/benchmarks/scale.py [--studies 20000 200000] [--keep DIR]

Times are CPU seconds, workers included. Memory is the peak of all processes, mapped files aside. Linux only.
"""

import argparse
import contextlib
import csv
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
import yaml
from kedro.framework.hooks import hook_impl
from PIL import Image

DATA_PIPELINES = ("data_engineering", "concept_annotation", "llm_cleaning")
OPEN_FILES, WORDS, SIDE, CONCEPTS_A_CATEGORY = 256, 60, 32, 30
# As in MIMIC-CXR.
TEST_SHARE, VALIDATION_SHARE, STUDIES_A_PATIENT = 0.015, 0.008, 3
START, AUDIT = "start-up", "audit_leakage"
TINY = {
    "text": "cleaned",
    "model": {
        "encoder": {
            "architecture": "vit",
            "frozen": True,
            "grid": 0,
            "config": {"patch_size": 16, "hidden_size": 16, "intermediate_size": 16}
            | {"num_hidden_layers": 1, "num_attention_heads": 1, "initializer_range": 0.3},
        },
        "decoder": {
            "architecture": "gpt2",
            "vocabulary_size": 800,
            "config": {"n_embd": 16, "n_layer": 1, "n_head": 1, "n_positions": 128}
            | {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0},
        },
        "dropout": 0.0,
    },
    "training": {"epochs": 1, "batch_size": 32, "learning_rate": 0.01},
}
SENTENCES = (
    "There is {degree} {finding} in the {side} {anatomy}.",
    "No {finding} or {finding} is seen.",
    "A {size} cm {finding} projects over the {anatomy}, {change} since the study of {days} days ago.",
    "The {anatomy} and the {anatomy} are {normal}.",
    "Possible {side} {finding}, although {finding} cannot be excluded.",
    "The {device} ends {size} cm from the {anatomy}.",
    "Compared with the earlier film, the {degree} {side} {finding} is {change}.",
    "There is no evidence of {finding} on this view.",
)
SLOTS = {
    "degree": ("mild", "moderate", "severe", "minimal", "marked", "subtle", "extensive", "patchy"),
    "side": ("left", "right"),
    "change": ("unchanged", "larger", "smaller", "stable", "more conspicuous", "slightly improved"),
    "normal": ("normal", "unremarkable", "intact", "within normal limits"),
    "size": [f"{tenths / 10}" for tenths in range(3, 99)],
    "days": [str(days) for days in range(2, 400)],
}


def reports(draw):
    """Without end. One in twenty has something for the cleaning to remove."""
    from radscribe.concepts.lexicon import built_in_lexicon

    slots = dict(SLOTS)
    for concept in built_in_lexicon():
        if len(names := slots.setdefault(concept.category, [])) < CONCEPTS_A_CATEGORY:
            names.append(concept.name)

    class Drawn(dict):
        def __missing__(self, slot):
            return draw.choice(slots[slot])

    while True:
        text = "Chest radiograph (see Figure 2)." if draw.random() < 0.05 else "Chest radiograph."
        while len(text.split()) < WORDS - 5:
            text += " " + draw.choice(SENTENCES).format_map(Drawn())
        yield text


def write_corpus(folder, count):
    """No two reports or images are alike."""
    rows, noise = [], np.random.default_rng(0)
    for number, text in enumerate(islice(reports(random.Random(0)), count)):
        if number % STUDIES_A_PATIENT == 0:
            place = number // STUDIES_A_PATIENT * 0.6180339887 % 1
            held_out = "test" if place < TEST_SHARE else "validation"
            split = held_out if place < TEST_SHARE + VALIDATION_SHARE else "train"
        image = f"{number // 1000}/{number}.png"
        (folder / image).parent.mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(noise.integers(256, size=(12, 12), dtype=np.uint8))
        coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC).save(folder / image, compress_level=0)
        rows.append((f"s{number}", image, text, split, f"p{number // STUDIES_A_PATIENT}"))
    assert len({row[2] for row in rows}) == count
    write_manifest(folder, rows)
    return rows


def write_manifest(folder, rows):
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "image", "text", "split", "group"), *rows])


class Clock:
    """Gives each node the time from its first load to the next node's, so its checks and saves count too."""

    def __init__(self):
        self.seconds, self._step, self._since = Counter(), START, 0.0

    @hook_impl
    def before_dataset_loaded(self, node):
        self.turn_to(f"{node.namespace or 'modeling'}/{node.name}")

    def turn_to(self, step):
        now = sum(os.times()[:4])
        self.seconds[self._step] += now - self._since
        self._step, self._since = step, now
        Path("seconds.json").write_text(json.dumps(self.seconds))


def kedro_run(words):
    """`kedro run` in this process, which leaves its times in `seconds.json`."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
    from kedro.framework.startup import bootstrap_project

    from radscribe import settings
    from radscribe.cli.kedro_run import cli

    clock = Clock()
    settings.HOOKS += (clock,)
    bootstrap_project(Path.cwd())
    cli(["run", *words], standalone_mode=False)
    clock.turn_to(None)


def measure(workspace, *words):
    """The seconds of each step, the peak gigabytes of memory, and the megabytes under `data/` afterwards."""
    peak = 0
    with (workspace / "run.log").open("a") as log:
        command = [sys.executable, Path(__file__).resolve(), "--run", *words]
        run = psutil.Popen(command, cwd=workspace, stdout=log, stderr=subprocess.STDOUT)
        while run.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                held = [each.memory_info() for each in (run, *run.children(recursive=True))]
                peak = max(peak, sum(each.rss - each.shared for each in held))
            time.sleep(0.5)
    if run.returncode:
        sys.exit((workspace / "run.log").read_text()[-4000:])
    blocks = {each.st_ino: each.st_blocks for each in map(Path.lstat, (workspace / "data").rglob("*"))}
    seconds = json.loads((workspace / "seconds.json").read_text())
    return {"seconds": seconds, "memory": peak / 1e9, "disk": sum(blocks.values()) * 512 / 1e6}


def run_twice(folder, count):
    from radscribe.cli.init import init

    corpus, workspace = folder / "corpus", folder / "workspace"
    rows = write_corpus(corpus, count)
    init(workspace)
    parameters = {
        "corpus": {"path": str(corpus)},
        "images": {"size": SIDE},
        "suite": "tiny",
        "experiments": {"tiny": TINY},
    }
    (workspace / "conf/local/parameters.yml").write_text(yaml.safe_dump(parameters))
    first = measure(workspace)
    assert (workspace / "data/08_reporting/demo/report.html").exists()
    del rows[count // 2]
    write_manifest(corpus, rows)
    again = measure(workspace, "--pipelines", ",".join(DATA_PIPELINES))
    summary = max(workspace.glob("data/*/demo/corpus_summary.json/*/corpus_summary.json"))
    assert sum(json.loads(summary.read_text())["counts"].values()) == count - 1
    return {"first": first, "again": again}


def by_stage(seconds):
    stages = Counter()
    for step, value in seconds.items():
        stages[AUDIT if step.endswith(AUDIT) else step.partition("/")[0]] += value
    return stages


def show(results):
    counts, runs = list(results), list(results.values())
    for title, steps in (("Node", Counter), ("Stage", by_stage)):
        print(f"\n{title:42}", *(f"{count:9,}" for count in counts), "   ratio    rerun")
        times, again = [steps(run["first"]["seconds"]) for run in runs], steps(runs[-1]["again"]["seconds"])
        for step, last in times[-1].items():
            if last >= 1:
                cells = [*(each[step] for each in times), last / max(times[0][step], 0.01)]
                print(
                    f"{step:42}", *(f"{cell:9.1f}" for cell in cells), f"{again[step]:7.1f}" * (step in again)
                )
    for count, run in results.items():
        first, again = run["first"], run["again"]
        before, after = (
            sum(first["seconds"][step] for step in again["seconds"]),
            sum(again["seconds"].values()),
        )
        added = again["disk"] - first["disk"]
        print(
            f"\n{count:,} studies: {sum(first['seconds'].values()):.0f} s, "
            f"{first['memory']:.2f} GB of memory, {first['disk']:.0f} MB of disk.\n"
            f"Without one row, the data pipelines take {after:.0f} s of their first {before:.0f} s "
            f"({after / before:.1%}), and add {added:.1f} MB ({added / first['disk']:.2%})."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--keep", type=Path, help="work in this folder, and reuse the sizes that it has done")
    parser.add_argument("--run", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run is not None:
        kedro_run(options.run)
        return
    results = {}
    with tempfile.TemporaryDirectory() as temporary:
        for count in options.studies:
            folder = (options.keep or Path(temporary)).resolve() / str(count)
            if not (folder / "result.json").exists():
                result = run_twice(folder, count)
                (folder / "result.json").write_text(json.dumps(result))
            results[count] = json.loads((folder / "result.json").read_text())
    show(results)


if __name__ == "__main__":
    main()
