"""Judging a captioner on the validation studies. Each process takes a share, and every study counts once."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list, gather_object
from torch.nn import functional

from radscribe.models.captioner import Captioner
from radscribe.models.composed import ComposedCaptioner
from radscribe.models.settings import DecodingSettings
from radscribe.training.batches import chunks
from radscribe.training.examples import Feeder, Study
from radscribe.training.prediction import predict, predict_as_oracle
from radscribe.training.settings import TrainingSettings

Scorer = Callable[[list[str], list[str]], dict[str, float]]


class Validation:
    def __init__(
        self,
        captioner: Captioner,
        feeder: Feeder,
        studies: Sequence[Study],
        settings: TrainingSettings,
        accelerator: Accelerator,
    ) -> None:
        self._captioner, self._feeder, self._accelerator = captioner, feeder, accelerator
        self._size = settings.inference_batch_size
        own = slice(accelerator.process_index, None, accelerator.num_processes)
        examples = sorted(map(feeder.example, studies[own]), key=lambda example: len(example.tokens))
        self._batches = chunks(examples, self._size)
        sample = np.random.default_rng(0).permutation(len(studies))[: settings.validation_studies]
        self._written = [studies[n] for n in sample][own]

    @torch.no_grad()
    def run(self, score: Scorer | None) -> dict[str, float]:
        self._captioner.eval()
        with self._accelerator.autocast():
            self._calibrate()
            results = self._loss()
            return results | self._scores(score) if score else results

    def _calibrate(self) -> None:
        captioner = self._captioner
        if not (captioner.fusion and isinstance(captioner, ComposedCaptioner)):
            return
        rows = []
        for examples in self._batches:
            seen = captioner.see(self._feeder.batch(examples).images.to(captioner.device))
            logits = captioner.fusion.head(seen.summary).float().cpu()
            rows += [(row.clone(), example.concepts) for row, example in zip(logits, examples, strict=True)]
        rows = gather_object(rows)
        truth = [torch.tensor([0, *concepts]) for _, concepts in rows]
        padded = torch.nn.utils.rnn.pad_sequence(truth, batch_first=True)
        captioner.fusion.calibrate(torch.stack([row for row, _ in rows]), padded)

    def _loss(self) -> dict[str, float]:
        sums = []
        for examples in self._batches:
            batch = self._feeder.batch(examples).to(self._captioner.device)
            labels = batch.tokens[batch.is_token]
            loss = functional.cross_entropy(self._captioner(batch).logits.float(), labels, reduction="sum")
            sums.append((float(loss), len(labels), len(examples)))
        total, tokens, studies = map(sum, zip(*gather_object(sums), strict=True))
        return {"validation_loss": total / tokens, "validation_studies": studies}

    def _scores(self, score: Scorer) -> dict[str, float]:
        captioner, studies, greedy = self._captioner, self._written, DecodingSettings()
        if captioner.settings.oracle:
            captions = predict_as_oracle(captioner, self._feeder, studies, greedy, self._size)
        else:
            captions = predict(captioner, self._feeder, [study.id for study in studies], greedy, self._size)
        pairs = gather_object(
            [(caption.text, study.text) for caption, study in zip(captions, studies, strict=True)]
        )
        main = self._accelerator.is_main_process
        # BERTScore's DeBERTa overflows in half precision.
        with torch.autocast(captioner.device.type, enabled=False):
            scores = score([text for text, _ in pairs], [text for _, text in pairs]) if main else None
        return broadcast_object_list([scores])[0]
