import logging
import os
from unittest import mock

import pytest
import torch

from radscribe.core import device
from radscribe.core.device import advising_on_memory, choose_device, using_device
from radscribe.core.errors import RadscribeError
from radscribe.core.hub import quietly
from radscribe.models.inputs import Batch, Images
from tests import tiny


@pytest.fixture
def machine(monkeypatch, tmp_path, caplog):
    """Say which device torch finds, and which card NVIDIA's driver lists."""

    def has(found, listed=None):
        monkeypatch.setattr(
            torch.accelerator, "current_accelerator", lambda **_: found and torch.device(found)
        )
        monkeypatch.setenv("PATH", str(tmp_path))
        if listed:
            (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listed}'")
            (tmp_path / "nvidia-smi").chmod(0o755)

    # Kedro's logging keeps the package's records from the root logger.
    monkeypatch.setattr(device, "logger", logging.getLogger("device"))
    caplog.set_level(logging.INFO, "device")
    device._announce.cache_clear()
    return has


def test_the_device_can_be_chosen_for_a_block_and_is_logged_once(machine, caplog):
    machine("mps")
    with using_device("cpu"):
        assert [choose_device().type, choose_device().type] == ["cpu", "cpu"]
    assert choose_device().type == "mps"
    assert caplog.messages == ["Networks run on cpu.", "Networks run on mps."]


def test_a_gpu_that_torch_cannot_use_is_named_with_its_driver(machine, caplog):
    machine(None, "Tesla T4, 470.82")
    assert choose_device().type == "cpu"
    (record,) = caplog.records
    assert record.levelname == "WARNING" and "Tesla T4: the driver is 470.82" in record.message
    with pytest.raises(RadscribeError, match=r"device is cuda, but .* 470\.82"), using_device("cuda"):
        pass


@pytest.mark.parametrize(
    ("card", "built", "runs"),
    [
        ((7, 0), ["sm_75", "sm_80", "sm_120", "compute_120"], False),
        ((7, 0), ["sm_60", "sm_70", "sm_90"], True),
        ((8, 9), ["sm_75", "sm_86", "sm_90"], True),
        ((12, 0), ["sm_70", "sm_90"], False),
        ((12, 0), ["sm_70", "sm_90a", "compute_90"], True),
        ((9, 4), ["gfx90a", "gfx942"], True),
    ],
)
def test_a_card_that_torch_has_no_kernels_for_is_not_used(machine, monkeypatch, caplog, card, built, runs):
    machine("cuda")
    for name, answer in {"arch_list": built, "device_capability": card, "device_name": "card"}.items():
        monkeypatch.setattr(torch.cuda, f"get_{name}", lambda answer=answer: answer)
    assert choose_device().type == ("cuda" if runs else "cpu")
    if not runs:
        assert f"card is sm_{card[0]}{card[1]}" in caplog.text
        with pytest.raises(RadscribeError, match="TORCH=cu126"), using_device("cuda"):
            pass


@pytest.mark.parametrize(("name", "message"), [("mps", "no such device"), ("gpu", "auto, cpu, cuda, mps")])
def test_a_missing_or_unknown_device_is_refused_at_once(machine, name, message):
    machine(None)
    with pytest.raises(RadscribeError, match=message), using_device(name):
        pass
    assert choose_device().type == "cpu"


@pytest.mark.parametrize(("kind", "waits"), [("mps", True), ("cuda", False)])
def test_only_a_copy_to_cuda_may_outlast_its_source(kind, waits):
    batch = Batch.of(Images(torch.zeros(1, 2, 2, 1), (1,)), [[1, 2]])
    with mock.patch.object(torch.Tensor, "to") as to:
        batch.to(torch.device(kind))
    assert {call.kwargs["non_blocking"] for call in to.call_args_list} == {not waits}


def test_a_mac_pools_an_uneven_grid_on_its_cpu():
    class OnMps(torch.Tensor):
        is_mps = True

        def cpu(self):
            return self.as_subclass(torch.Tensor)

        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            assert "adaptive_avg_pool" not in function.__name__, "MPS needs sizes that divide"
            return super().__torch_function__(function, types, args, kwargs)

    entry = {"encoder": tiny.VIT | {"grid": 3}, "decoder": tiny.GPT2}
    encoder, pixels = tiny.captioner(tiny.experiment(entry)).encoder, torch.rand(2, *tiny.IMAGES.shape)
    assert encoder(pixels.as_subclass(OnMps)).tolist() == encoder(pixels).tolist()


def test_hub_kernels_are_off_unless_asked_for_and_the_caller_s_environment_is_kept(monkeypatch):
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    with quietly():
        assert os.environ["USE_HUB_KERNELS"] == "0"
    assert "USE_HUB_KERNELS" not in os.environ
    monkeypatch.setenv("USE_HUB_KERNELS", "1")
    with quietly():
        assert os.environ["USE_HUB_KERNELS"] == "1"


@pytest.mark.parametrize(
    "error", [MemoryError(), torch.OutOfMemoryError(), RuntimeError("can't allocate memory")]
)
def test_running_out_of_memory_names_the_setting_to_lower(error):
    advice = r"Captioning ran out .* experiments\.mine\.training\.micro_batch_size=1"
    with pytest.raises(RadscribeError, match=advice), advising_on_memory("Captioning", "mine"):
        raise error


def test_another_error_is_not_blamed_on_memory():
    with pytest.raises(RuntimeError, match="shape"), advising_on_memory("Training", "mine"):
        raise RuntimeError("wrong shape")
