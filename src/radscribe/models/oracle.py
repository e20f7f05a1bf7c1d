"""The readings of both papers in which the model is given the reference. Never an honest score."""

import torch

from radscribe.models.captioner import Caption, Captioner
from radscribe.models.composed import ComposedCaptioner
from radscribe.models.inputs import Batch
from radscribe.models.settings import DecodingSettings


@torch.no_grad()
def oracle_captions(captioner: Captioner, batch: Batch, decoding: DecodingSettings) -> list[Caption]:
    assert isinstance(captioner, ComposedCaptioner)
    assert captioner.settings.oracle, "only a model labelled as an oracle may see references"
    if captioner.settings.oracle == "concepts":
        images = captioner.encoded(batch.images)
        memory = captioner.remember(captioner.see(images), batch.concepts)
        return [Caption(text) for text in captioner.write(memory, images, decoding)]
    rows = captioner(batch).logits.argmax(1).split(batch.is_token.sum(1).tolist())
    return [Caption(captioner.codec.decode(row.tolist())) for row in rows]
