"""BiomedCLIP, MedSigLIP and RAD-DINO at a tiny size, in the files that each is published as."""

from unittest import mock

import pytest
import timm
import torch
import transformers

from radscribe.core.storage import write_json
from radscribe.experiments import job_runner
from radscribe.imaging.settings import ImageSettings
from radscribe.models.building import checkpoint_size, new_captioner, stored_captioner
from radscribe.models.settings import EncoderSettings, ModelSettings, VisionLanguageSettings
from tests.tiny_vision_language import gemma3, qwen2_vl

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.3, 0.25]


def biomedclip(folder):
    tower = timm.create_model("test_vit", num_classes=0).eval()
    weights = {f"visual.trunk.{name}": value for name, value in tower.state_dict().items()}
    torch.save(
        weights | {"visual.head.proj.weight": torch.ones(4, 64)}, folder / "open_clip_pytorch_model.bin"
    )
    vision = {"timm_model_name": "test_vit", "timm_pool": "", "timm_proj": "linear", "image_size": 160}
    card = {"model_cfg": {"vision_cfg": vision}, "preprocess_cfg": {"mean": MEAN, "std": STD}}
    write_json(folder / "open_clip_config.json", card)
    return 160, tower.forward_features


def medsiglip(folder):
    vision = SMALL | {"intermediate_size": 64, "image_size": 56, "patch_size": 14}
    text = SMALL | {"intermediate_size": 64, "vocab_size": 8}
    network = transformers.SiglipModel(transformers.SiglipConfig(text_config=text, vision_config=vision))
    network.eval().save_pretrained(folder)
    transformers.SiglipImageProcessor(image_mean=MEAN, image_std=STD).save_pretrained(folder)
    return 56, lambda values: network.vision_model(values).last_hidden_state


def rad_dino(folder):
    network = transformers.Dinov2Model(transformers.Dinov2Config(**SMALL, image_size=70, patch_size=14))
    network.eval().save_pretrained(folder)
    transformers.BitImageProcessor(image_mean=MEAN, image_std=STD).save_pretrained(folder)
    return 70, lambda values: network(values).last_hidden_state


@pytest.mark.parametrize("publish", [biomedclip, medsiglip, rad_dino])
@torch.no_grad()
def test_it_loads_by_name_at_its_own_size_and_is_stored(publish, tmp_path):
    size, published = publish(tmp_path)
    settings, images = ModelSettings(EncoderSettings(str(tmp_path))), ImageSettings(size)
    assert checkpoint_size(settings) == size
    captioner = new_captioner(settings, images, {}, [], [])
    captioner.save_weights(tmp_path / "model")
    pixels = torch.randint(255, (1, *images.shape), dtype=torch.uint8)
    wanted = published(((pixels / 255 - torch.tensor(MEAN)) / torch.tensor(STD)).permute(0, 3, 1, 2))
    for each in (captioner, stored_captioner(tmp_path / "model", settings, images, {})):
        torch.testing.assert_close(each.encoder(pixels)[:, -16:], wanted[:, -16:], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("publish", "size"), [(gemma3, 48), (qwen2_vl, None)])
def test_a_vision_language_model_s_size_is_its_tower_s_if_that_has_one(publish, size, tmp_path):
    publish(tmp_path)
    assert checkpoint_size(ModelSettings(vision_language=VisionLanguageSettings(str(tmp_path)))) == size


@pytest.mark.parametrize(("size", "notices"), [(32, 1), (48, 0)])
def test_training_says_when_images_are_smaller_than_the_checkpoint_s(size, notices, tmp_path):
    gemma3(tmp_path)
    settings = ModelSettings(vision_language=VisionLanguageSettings(str(tmp_path)))
    with mock.patch.object(job_runner, "logger") as logger:
        job_runner._mention_size("mine", mock.Mock(settings=settings, images=ImageSettings(size)))
    assert [call.args[1:] for call in logger.info.call_args_list] == [("mine", 32, 48)] * notices
