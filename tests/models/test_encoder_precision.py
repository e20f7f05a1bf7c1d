"""A frozen encoder in int8 or bfloat16."""

from unittest import mock

import pytest
import torch

from radscribe.core.device import cpu_has_int8, using_device
from radscribe.core.settings import merge
from radscribe.core.storage import read_json, write_json
from radscribe.experiments.job_runner import run_job
from radscribe.models import precision
from radscribe.models.artefact import Artefact
from radscribe.training.starting import started_captioner
from tests import jobs, tiny

pytestmark = pytest.mark.skipif(not cpu_has_int8(), reason="needs an x86 CPU with AVX2")
PIXELS = torch.randint(255, (5, *tiny.IMAGES.shape), generator=torch.Generator().manual_seed(0)).byte()
FROZEN = merge(tiny.VIT, {"frozen": True, "config": {"initializer_range": 0.2}})
COMPOSED = {"method": "composed", "min_confidence": 0.25}


@pytest.fixture
def cpu(monkeypatch):
    """Say which instructions the CPU has. A tiny network counts as large."""

    def has(int8=True, bf16=False):
        monkeypatch.setattr(precision, "cpu_has_int8", lambda: int8)
        monkeypatch.setattr(precision, "cpu_has_bf16", lambda: bf16)

    monkeypatch.setattr(precision, "_MANY_WEIGHTS", 0)
    has()
    with using_device("cpu"), torch.no_grad():
        yield has


def encoder(network=FROZEN, **changes):
    return tiny.captioner(tiny.experiment({"encoder": network | changes, "decoder": tiny.GPT2})).encoder


def distance(found, wanted):
    return float((found - wanted).norm() / wanted.norm())


@pytest.mark.parametrize(
    ("instructions", "changes", "wanted"),
    [
        ({"bf16": True}, {}, "bfloat16"),
        ({}, {}, "int8"),
        ({"int8": False}, {}, "float32"),
        ({}, {"precision": "float32"}, "float32"),
        ({}, {"frozen": False}, "float32"),
    ],
)
def test_a_frozen_encoder_takes_the_fastest_precision_of_the_cpu(cpu, instructions, changes, wanted):
    cpu(**instructions)
    assert encoder(**changes).precision == wanted


def test_a_precision_that_would_have_no_effect_is_refused():
    with pytest.raises(ValueError, match="int8 needs a frozen encoder"):
        encoder(frozen=False, precision="int8")


def test_a_network_that_int8_would_spoil_stays_in_float32(cpu):
    with mock.patch.object(precision, "_LARGEST_WEIGHT", 1):
        assert encoder().precision == "float32"


@pytest.mark.parametrize("bias", [True, False])
def test_the_int8_layer_computes_with_rounded_weights_and_each_token_s_own_range(cpu, bias):
    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 24, bias)
    # Whole steps, so that nothing is rounded. Equal extremes in a row are what would overflow 16 bits.
    levels = torch.cat([torch.randint(256, (9, 60)), torch.tensor([0, 0, 255, 255]).expand(9, -1)], dim=1)
    tokens = (levels - 100) * torch.logspace(-4, 1, 9)[:, None]
    layer.weight.copy_(torch.randint(-63, 64, (24, 64)).index_fill(1, torch.tensor([62, 63]), 63) / 100)
    wanted = layer(tokens)
    precision.set_precision(layer, "int8")
    assert max(map(distance, layer(tokens), wanted)) < 1e-4


@pytest.mark.parametrize("network", [FROZEN, tiny.SWIN | {"frozen": True}], ids=["vit", "swin"])
@pytest.mark.parametrize("name", ["int8", "bfloat16"])
def test_features_are_near_float32_s_and_the_same_in_any_batch(cpu, network, name):
    cpu(bf16=True)
    reduced, exact = encoder(network, precision=name), encoder(network, precision="float32")
    threads, together = torch.get_num_threads(), reduced(PIXELS)
    assert 0 < distance(together, exact(PIXELS)) < 0.1
    assert torch.equal(together[2:3], reduced(PIXELS[2:3]))
    assert reduced.identity() != exact.identity()
    assert torch.get_num_threads() == threads


def test_a_stored_model_keeps_its_precision_on_any_machine(cpu, tmp_path):
    folder = run_job(jobs.job_file(tmp_path, tiny.experiment({"encoder": FROZEN}, decoding=COMPOSED)))
    at_home, exact = Artefact.open(folder).load().encoder(PIXELS), encoder(precision="float32")(PIXELS)
    cpu(bf16=True)
    assert torch.equal(Artefact.open(folder).load().encoder(PIXELS), at_home)
    cpu(int8=False)
    assert 0 < distance(Artefact.open(folder).load().encoder(PIXELS), at_home) < distance(exact, at_home) / 2

    cpu()
    older = read_json(folder / "model.json")
    del older["model"]["encoder"]["precision"]
    write_json(folder / "model.json", older)
    assert torch.equal(Artefact.open(folder).load().encoder(PIXELS), exact)


def test_a_model_stored_in_bfloat16_computes_in_float32_where_there_is_none(cpu, tmp_path):
    cpu(bf16=True)
    folder = run_job(jobs.job_file(tmp_path, tiny.experiment({"encoder": FROZEN}, decoding=COMPOSED)))
    at_home = Artefact.open(folder).load().encoder(PIXELS)
    cpu()
    elsewhere = Artefact.open(folder).load().encoder(PIXELS)
    assert torch.equal(elsewhere, encoder(precision="float32")(PIXELS))
    assert 0 < distance(elsewhere, at_home) < 0.05


def test_a_model_that_starts_from_another_reads_the_same_features(cpu, tmp_path):
    experiment = tiny.experiment({"encoder": FROZEN}, decoding=COMPOSED)
    start = Artefact.open(run_job(jobs.job_file(tmp_path, experiment)))
    cpu(bf16=True)
    assert started_captioner(start, experiment.model, tiny.IMAGES).settings == start.model
