"""Time and memory of scoring many systems, and of the retrieval index, at the size of MIMIC-CXR.

python tests/benchmarks/memory.py [scoring] [index] [--systems 20] [--scored 22700] [--indexed 180000]

Each step has a process of its own. Its memory is the peak above its start, mapped files aside. Linux only.
"""

import argparse
import multiprocessing
import random
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scale import reports

METRICS = ["bleu1", "bleu2", "bleu3", "bleu4", "rouge1", "rougeL", "cider"]
WIDTH, NEIGHBOURS = 384, 500  # as in laptop_steered


@contextmanager
def measured(label):
    process, done = psutil.Process(), threading.Event()

    def held():
        memory = process.memory_info()
        return memory.rss - memory.shared

    def watch():
        while not done.wait(0.05):
            samples.append(held())

    samples, started = [held()], time.process_time()
    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()
    grown = max(*samples, held()) - samples[0]
    print(f"{label}: {time.process_time() - started:.1f} CPU s, {grown / 1e9:.2f} GB", flush=True)


def score(systems, scored):
    from radscribe.scoring.leaderboard import Leaderboard
    from radscribe.scoring.settings import EvaluationSettings

    texts, ids = reports(random.Random(0)), [f"s{n}" for n in range(2 * scored)]
    columns = {"split": ["test"] * scored + ["train"] * scored, "group": ids}
    studies = pd.DataFrame(columns | {"raw": list(islice(texts, len(ids)))}, index=ids)
    rows = [(f"m{n}", "model", study, next(texts), None) for n in range(systems) for study in ids[:scored]]
    predictions = pd.DataFrame(rows, columns=["system", "kind", "id", "text", "concepts"])
    with measured(f"Scoring {systems} systems and their baselines on {scored:,} studies"):
        tables = Leaderboard(predictions, None, studies, EvaluationSettings(metrics=METRICS)).tables()
    assert tables["scores"]["value"].notna().all()


def write_indexes(folder, count):
    import torch
    from safetensors.torch import save_file

    from radscribe.core.storage import write_json
    from radscribe.decoding.retrieval import TextIndex

    texts = list(islice(reports(random.Random(0)), count))
    tensors = {"outlines": torch.randn(count, 2, WIDTH), "groups": torch.arange(count)}
    tensors["checksums"] = torch.arange(count)
    write_json(folder / "1/texts.json", texts)
    save_file(tensors, folder / "1/images.safetensors")
    with measured(f"Making the index of {count:,} studies, once"):
        TextIndex.of(**tensors, texts=texts).save(folder / "2")


def vote(folder):
    from radscribe.decoding.retrieval import TextIndex
    from radscribe.models.inputs import Images

    features = np.random.default_rng(0).normal(size=(1, 17, WIDTH)).astype(np.float32)
    images = Images.of([np.zeros((1, 8, 8, 1), np.uint8)], features)
    with measured(f"Opening an index of format {folder.name} and finding one study's voters"):
        (voters,) = TextIndex.load(folder).votes(images, NEIGHBOURS)
    return voters.scores(["there is no evidence of pneumothorax"]).cider.tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["scoring", "index"])
    parser.add_argument("--systems", type=int, default=20)
    parser.add_argument("--scored", type=int, default=22_700)
    parser.add_argument("--indexed", type=int, default=180_000)
    options = parser.parse_args()
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool,
        tempfile.TemporaryDirectory() as name,
    ):
        if "scoring" in options.parts:
            pool.submit(score, options.systems, options.scored).result()
        if "index" in options.parts:
            pool.submit(write_indexes, Path(name), options.indexed).result()
            earlier, present = (pool.submit(vote, Path(name, each)).result() for each in "12")
            assert earlier == present


if __name__ == "__main__":
    main()
