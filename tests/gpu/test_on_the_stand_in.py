"""The faults that showed only on CUDA, where processes are spawned, or with a hub in reach."""

import hashlib
import http.server
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
import torch
import transformers

from radscribe.batching.captions import caption_studies
from radscribe.imaging.store import ImageStore
from radscribe.models.artefact import Artefact
from radscribe.models.decoding_settings import DecodingSettings
from radscribe.models.networks import load_network
from radscribe.training.checkpoints import TrainState
from radscribe.training.optimisation import Optimisation
from radscribe.training.runtime import Runtime
from tests import tiny
from tests.gpu import stand_in
from tests.tiny_vision_language import VISION_LANGUAGE


@contextmanager
def hub_of(folder):
    """A model hub on loopback, with that folder's files in every repository."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = folder / self.path.rpartition("/")[2]
            body = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if body else 404)
            headers = (
                {"ETag": hashlib.sha256(body).hexdigest()} if body else {"X-Error-Code": "EntryNotFound"}
            )
            for name, value in (headers | {"X-Repo-Commit": "0" * 40, "Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def load_a_checkpoint_without_safetensors(folder):
    config = transformers.AutoConfig.from_pretrained(folder / "hub")
    with mock.patch("transformers.modeling_utils.auto_conversion") as convert:
        load_network(transformers.AutoModel, "some/network", config)
        for thread in threading.enumerate():
            if "conversion" in thread.name:
                thread.join()
    return {"second_download": convert.called}


def train_and_caption(folder):
    """As on Colab's T4, with no network, and with processes spawned."""
    multiprocessing.set_start_method("spawn")
    local = {part: {"checkpoint": str(folder / "local" / part)} for part in ("encoder", "decoder")}
    local["encoder"]["normalisation"] = "imagenet"
    experiment = tiny.experiment(local | {"max_tokens": 4})
    store, captioner = ImageStore(folder / "store"), tiny.captioner(experiment)
    chats = [tiny.experiment(VISION_LANGUAGE[kind](folder / kind)) for kind in ("gemma3", "qwen2_vl")]
    adapted = [tiny.captioner(each) for each in chats]

    # Weights that fp16 would hold exactly, so that only its overflow speaks against it.
    for weights in adapted[0].parameters():
        weights.data = (64 * weights.data).round() / 64
    adapted[0].save_weights(folder / "gemma")
    stored = Artefact(folder / "gemma", chats[0].model, chats[0].decoding, tiny.IMAGES, {}, {})

    def dtypes_of_stored(bf16):
        with mock.patch("torch.cuda.is_bf16_supported", return_value=bf16):
            return sorted(
                {f"{w.device} {w.dtype}" for w in stored.load().parameters() if not w.requires_grad}
            )

    def backward(loss):
        assert loss.requires_grad and loss.is_cuda
        for weights in captioner.parameters():
            weights.grad = torch.ones_like(weights)

    with (
        mock.patch.object(socket.socket, "connect", side_effect=ConnectionRefusedError) as connect,
        mock.patch.object(ImageStore, "__reduce_ex__", side_effect=AssertionError("the store is copied")),
        mock.patch.object(torch.Tensor, "backward", backward),
        mock.patch.object(tiny, "captioner", lambda _: captioner),
        stand_in.cuda(bf16=False),
    ):
        trainer, state = tiny.trainer(experiment, store, folder), TrainState()
        trainer.train_epoch([[forms[0] for forms in trainer.samples]] * 2, state)
        captions = caption_studies(captioner, trainer.builder, tiny.STUDIES, DecodingSettings("beam"), 4)
        runtimes = [Runtime(True), Runtime(True)]
        for network, chat, runtime in zip(adapted, chats, runtimes, strict=True):
            Optimisation(network, chat, runtime)
        return {
            "adapted": sorted({f"{w.device} {w.dtype}" for each in adapted for w in each.parameters()}),
            "stored": [dtypes_of_stored(bf16=True), dtypes_of_stored(bf16=False)],
            "where": [str(captioner.device), str(trainer.runtime.precision)],
            "steps": state.batch,
            "gemma": [str(runtimes[0].precision), runtimes[0].scaler.is_enabled()],
            "captions": len(captions),
            "connections": connect.call_count,
        }


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand_in")
    tiny.write_store(folder / "store")
    captioner = tiny.captioner(tiny.experiment(tiny.COMPOSED["swin_gpt2"]))
    captioner.save_weights(folder / "local")
    captioner.codec.tokenizer.save_pretrained(folder / "local/decoder")
    captioner.encoder.network.config.save_pretrained(folder / "hub")
    torch.save(captioner.encoder.network.state_dict(), folder / "hub/pytorch_model.bin")
    asked = ("USE_HUB_KERNELS", "DISABLE_SAFETENSORS_CONVERSION", "HF_", "TRANSFORMERS_OFFLINE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(asked)}
    with hub_of(folder / "hub") as address:
        environment |= {"HF_ENDPOINT": address, "HF_HOME": str(folder / "home"), "no_proxy": "127.0.0.1"}
        command, checkout = (
            [sys.executable, "-m", "tests.gpu.test_on_the_stand_in", folder],
            Path(__file__).parents[2],
        )
        ended = subprocess.run(command, cwd=checkout, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(ended.stdout)


def test_a_local_model_s_tensors_meet_on_the_card_in_fp16_with_every_connection_refused(found):
    """The gradients are made up, so this shows placement and types, and nothing of learning."""
    assert found["where"] == ["cuda:0", "torch.float16"]
    assert (found["steps"], found["captions"], found["connections"]) == (2, 4, 0)


def test_a_chat_model_published_in_bf16_is_held_in_fp32_on_a_gpu_without_bf16(found):
    assert found["adapted"] == ["cuda:0 torch.float32"]


def test_a_stored_lora_model_s_base_is_held_in_bf16_where_the_gpu_has_it(found):
    assert found["stored"] == [["cuda:0 torch.bfloat16"], ["cuda:0 torch.float32"]]


def test_gemma_trains_in_float32_on_a_gpu_without_bf16(found):
    assert found["gemma"] == ["None", False]


def test_a_checkpoint_that_ships_only_bin_is_downloaded_once(found):
    assert not found["second_download"]


if __name__ == "__main__":
    place = Path(sys.argv[1])
    print(json.dumps(load_a_checkpoint_without_safetensors(place) | train_and_caption(place)))
