"""Images a second through the default frozen encoder, against stock transformers on the same weights.

    python tests/benchmarks/encoding.py [--json] [--views N] [--rounds N]

`stock` is the ratio of the default, and `images.size=168` that of the faster setting. radscribe fills its
feature cache, files and checksums included. Stock is the bare forward pass at 224 px, at the better of two
batch sizes. The contenders take turns, and the best round of each counts.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
import transformers

from radscribe.batching.features import FeatureCache
from radscribe.imaging.settings import ImageSettings
from radscribe.models.encoder import Encoder
from radscribe.models.settings import EncoderSettings

CHECKPOINT, SIZE, FASTER_SIZE = "facebook/dinov2-small", 224, 168


def noise(views, size):
    return np.random.default_rng(0).integers(0, 255, (views, size, size, 3), np.uint8)


def stock(views, batch):
    network = transformers.AutoModel.from_pretrained(CHECKPOINT).eval()
    pixels = torch.from_numpy(noise(views, SIZE)).permute(0, 3, 1, 2).contiguous() / 255

    @torch.no_grad()
    def seconds():
        started = time.perf_counter()
        for each in pixels.split(batch):
            network(pixel_values=each)
        return time.perf_counter() - started

    return seconds


def cached(views, size):
    encoder = Encoder(EncoderSettings(CHECKPOINT, grid=4), ImageSettings(size=size, colour=True))
    store = SimpleNamespace(pixels=noise(views, size), digests=list(map(str, range(views))))

    def seconds():
        with tempfile.TemporaryDirectory() as folder:
            cache = FeatureCache(Path(folder), encoder, store)
            started = time.perf_counter()
            cache.fill(range(views))
            return time.perf_counter() - started

    return seconds


def measure(views, rounds):
    contenders = [stock(views, 4), stock(views, 32), cached(views, SIZE), cached(views, FASTER_SIZE)]
    *bare, default, faster = np.min([[each() for each in contenders] for _ in range(rounds)], axis=0)
    return {
        "stock": round(min(bare) / default, 2),
        f"images.size={FASTER_SIZE}": round(min(bare) / faster, 2),
        "images_per_second": round(views / default, 1),
        "processor": torch.cpu.get_capabilities()["cpu_name"],
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--views", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    results = measure(given.views, given.rounds)
    print(json.dumps(results) if given.json else "\n".join(f"{k:20}{v}" for k, v in results.items()))


if __name__ == "__main__":
    main()
