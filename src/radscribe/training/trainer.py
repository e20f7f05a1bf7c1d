"""The training loop: epochs, frozen phases, early stopping, and resuming after a kill."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from radscribe.imaging.store import ImageStore
from radscribe.models.captioner import Captioner
from radscribe.progress import track
from radscribe.training.batches import Shares, plan_epoch
from radscribe.training.checkpoints import Checkpoints, DivergedError, Position
from radscribe.training.examples import Example, Feeder, Study
from radscribe.training.features import FeatureCache
from radscribe.training.optimisation import Optimisation, learning_rate
from radscribe.training.settings import Experiment
from radscribe.training.validation import Scorer, Validation

logger = logging.getLogger(__name__)
History = list[dict[str, float]]
# Reading the loss makes the CPU wait for the GPU, so it is not done at every step.
_STEPS_BETWEEN_LOOKS = 10


@dataclass(frozen=True)
class Callbacks:
    score: Scorer | None = None
    on_step: Callable[[int, float], None] | None = None  # the step, and the recent loss per token
    on_epoch: Callable[[dict[str, float]], None] | None = None  # may raise to end the training


@dataclass(frozen=True)
class Data:
    train: Sequence[Study]
    validation: Sequence[Study]
    store: ImageStore
    cache: Path


def best_epoch(history: History, criterion: str) -> int:
    """The first epoch with the lowest validation loss or the highest score; 0 before any."""
    merits = [-row["validation_loss"] if criterion == "loss" else row[criterion] for row in history]
    return int(np.argmax(merits)) + 1 if merits else 0


class Trainer:
    def __init__(
        self,
        captioner: Captioner,
        experiment: Experiment,
        data: Data,
        folder: Path,
        accelerator: Accelerator,
        callbacks: Callbacks,
        checkpoint_seconds: float,
    ) -> None:
        self.captioner, self.experiment, self.data = captioner, experiment, data
        self.accelerator, self.callbacks, self.checkpoint_seconds = accelerator, callbacks, checkpoint_seconds
        self.settings = experiment.training
        self.optimisation = Optimisation(captioner, experiment, accelerator)
        self.checkpoints = Checkpoints(folder, self.optimisation)
        self.feeder = Feeder(captioner, data.store)
        self.samples = [forms for study in data.train for forms in self.feeder.training_forms(study)]
        self._mean_tokens = float(np.mean([len(forms[0].tokens) for forms in self.samples]))

    def run(self) -> History:
        """Train to the end, and leave the main process's captioner with the best epoch's weights."""
        position, settings = self.checkpoints.resume(), self.settings
        if position != Position():
            logger.info("Resuming in epoch %d, after batch %d.", position.epoch, position.batch)
        validation = Validation(self.captioner, self.feeder, self.data.validation, settings, self.accelerator)
        while not self._is_over(position.history):
            self.enter_phase(position.epoch)
            batches = plan_epoch(self.samples, settings.batch_size, self.experiment.seed, position.epoch)
            self.train_epoch(batches, position)
            started = time.monotonic()
            tokens = sum(len(example.tokens) for batch in batches for example in batch)
            row = {"epoch": position.epoch, "train_loss": position.loss / tokens}
            row |= validation.run(self.callbacks.score)
            if not math.isfinite(row["validation_loss"]):
                raise DivergedError(position.epoch)
            row["seconds"] = position.seconds + time.monotonic() - started
            position = Position([*position.history, row])
            best = best_epoch(position.history, settings.select_on)
            if best == row["epoch"]:
                self.checkpoints.save_best(best)
            self.checkpoints.save(position, best)
            if self.callbacks.on_epoch:
                self.callbacks.on_epoch(row)
        if self.accelerator.is_main_process:
            self.checkpoints.restore_best(best_epoch(position.history, settings.select_on))
        return position.history

    def enter_phase(self, epoch: int) -> None:
        """Freeze or free the pretrained parts, and use cached features while the encoder rests."""
        resting = self.captioner.pretrained_parameters() if epoch <= self.settings.frozen_epochs else []
        for weights in self.optimisation.weights.values():
            weights.requires_grad_(True)
        for weights in resting:
            weights.requires_grad_(False)
        encoder = self.captioner.encoder
        if (
            not encoder
            or self.experiment.augmentation.images
            or any(w.requires_grad for w in encoder.parameters())
        ):
            self.feeder.features = None
        elif self.feeder.features is None:
            features = self.feeder.features = FeatureCache(self.data.cache, encoder, self.data.store)
            studies = (*self.data.train, *self.data.validation)
            rows = [row for study in studies for row in self.data.store.rows[study.id]]
            features.fill(rows[self.accelerator.process_index :: self.accelerator.num_processes])
            self.accelerator.wait_for_everyone()
            features.refresh()

    def train_epoch(self, batches: Sequence[Sequence[Example]], position: Position) -> None:
        """Go through the batches from `position` on, moving it along."""
        accelerator, process = self.accelerator, self.accelerator.process_index
        rest = batches[position.batch :]
        shares = Shares(rest, self.feeder, self.settings.micro_batch_size, process, accelerator.num_processes)
        self.captioner.train()
        saved = looked = time.monotonic()
        recent, recent_tokens = torch.zeros((), device=accelerator.device), 0
        steps = zip(rest, shares.load(accelerator.device), strict=True)
        for examples, parts in track(steps, f"Epoch {position.epoch}", len(rest)):
            step = (position.epoch - 1) * len(batches) + position.batch
            torch.manual_seed(
                np.random.SeedSequence([self.experiment.seed, step, process]).generate_state(1)[0]
            )
            # A batch holds texts of one length. Dividing by its own token count would weigh the words of
            # short texts more than shuffled batches do, and teach the model to stop early.
            recent += self.optimisation.accumulate(parts, self._mean_tokens * len(examples), len(examples))
            self.optimisation.apply(learning_rate(self.settings, step, self.settings.epochs * len(batches)))
            recent_tokens += sum(len(example.tokens) for example in examples)
            position.batch += 1
            if position.batch % _STEPS_BETWEEN_LOOKS and position.batch < len(batches):
                continue
            loss = float(accelerator.reduce(recent, "sum"))
            if not math.isfinite(loss):
                raise DivergedError(position.epoch)
            if self.callbacks.on_step:
                self.callbacks.on_step(step + 1, loss / recent_tokens)
            position.loss += loss
            position.seconds += time.monotonic() - looked
            recent, recent_tokens, looked = torch.zeros_like(recent), 0, time.monotonic()
            if looked - saved >= self.checkpoint_seconds:
                self.checkpoints.save(position, best_epoch(position.history, self.settings.select_on))
                saved = time.monotonic()

    def _is_over(self, history: History) -> bool:
        # Patience runs only once the whole model learns.
        waiting_since = max(best_epoch(history, self.settings.stop_on), self.settings.frozen_epochs)
        return len(history) >= min(self.settings.epochs, waiting_since + self.settings.patience)
