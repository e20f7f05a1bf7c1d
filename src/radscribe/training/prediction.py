"""Writing captions for stored studies."""

from collections.abc import Sequence

from radscribe.models.captioner import Caption, Captioner
from radscribe.models.oracle import oracle_captions
from radscribe.models.settings import DecodingSettings
from radscribe.progress import track
from radscribe.training.batches import chunks
from radscribe.training.examples import Feeder, Study


def predict(
    captioner: Captioner, feeder: Feeder, ids: Sequence[str], decoding: DecodingSettings, batch_size: int
) -> list[Caption]:
    """Captions from the images alone: this function is given no reference."""
    captioner.eval()
    return [
        caption
        for part in track(chunks(ids, batch_size), "Writing captions")
        for caption in captioner.generate(
            feeder.images([feeder.rows(i) for i in part]).to(captioner.device), decoding
        )
    ]


def predict_as_oracle(
    captioner: Captioner,
    feeder: Feeder,
    studies: Sequence[Study],
    decoding: DecodingSettings,
    batch_size: int,
) -> list[Caption]:
    captioner.eval()
    batches = (
        feeder.batch([feeder.example(study) for study in part]) for part in chunks(studies, batch_size)
    )
    return [
        caption
        for batch in batches
        for caption in oracle_captions(captioner, batch.to(captioner.device), decoding)
    ]
