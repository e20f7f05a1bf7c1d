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
from radscribe.training.memory import keep_freed_memory
from radscribe.training.optimisation import Optimisation, learning_rate
from radscribe.training.self_critical import Reward, rewarded_part
from radscribe.training.settings import Experiment, TrainingSettings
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
    reward: Reward | None = None


@dataclass(frozen=True)
class Data:
    train: Sequence[Study]
    validation: Sequence[Study]
    store: ImageStore
    cache: Path


def best_epoch(history: History, criterion: str) -> int:
    """The first epoch with the lowest validation loss or the highest score; 0 before any."""
    merits = [-row["validation_loss"] if criterion == "loss" else row[criterion] for row in history]
    return int(history[int(np.argmax(merits))]["epoch"]) if merits else 0


def kept_epoch(history: History, settings: TrainingSettings) -> int:
    """The best cross-entropy epoch, unless a self-critical one that began from it scores higher."""
    best = best_epoch([row for row in history if not row.get("self_critical")], settings.select_on)
    later = [row for row in history if row.get("self_critical")]
    return best_epoch([history[best - 1], *later], settings.self_critical.reward) if later else best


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
        if accelerator.device.type == "cpu":
            keep_freed_memory()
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
        while phase := self._next_phase(position.history):
            self_critical = phase == "self_critical"
            if self_critical and not position.batch and not position.history[-1].get("self_critical"):
                self.accelerator.wait_for_everyone()
                self.checkpoints.restore_best(kept_epoch(position.history, settings))
                self.optimisation.optimizer.state.clear()
            self.enter_phase(position.epoch)
            batches = plan_epoch(self.samples, settings.batch_size, self.experiment.seed, position.epoch)
            self.train_epoch(batches, position, self_critical)
            started = time.monotonic()
            tokens = sum(len(example.tokens) for batch in batches for example in batch)
            row = {"epoch": position.epoch, "train_loss": position.loss / tokens}
            row |= {"self_critical": 1} if self_critical else {}
            row |= validation.run(self.callbacks.score)
            if not math.isfinite(row["validation_loss"]):
                raise DivergedError(position.epoch)
            row["seconds"] = position.seconds + time.monotonic() - started
            position = Position([*position.history, row])
            best = kept_epoch(position.history, settings)
            if best == row["epoch"]:
                self.checkpoints.save_best(best)
            self.checkpoints.save(position, best)
            if self.callbacks.on_epoch:
                self.callbacks.on_epoch(row)
        if self.accelerator.is_main_process:
            self.checkpoints.restore_best(kept_epoch(position.history, settings))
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

    def train_epoch(
        self, batches: Sequence[Sequence[Example]], position: Position, self_critical: bool = False
    ) -> None:
        """Go through the batches from `position` on, moving it along."""
        accelerator, process = self.accelerator, self.accelerator.process_index
        rest = batches[position.batch :]
        shares = Shares(rest, self.feeder, self.settings.micro_batch_size, process, accelerator.num_processes)
        # Samples are scored by the model that drew them, so self-critical epochs have no dropout.
        self.captioner.train(not self_critical)
        for module in self.captioner.modules():
            # These have no dropout of their own, and cuDNN gives their gradient only in training mode.
            if isinstance(module, torch.nn.RNNBase):
                module.train()
        saved = looked = time.monotonic()
        recent, recent_tokens = torch.zeros((), device=accelerator.device), 0
        steps = zip(rest, shares.load(accelerator.device), strict=True)
        for examples, parts in track(steps, f"Epoch {position.epoch}", len(rest)):
            step = (position.epoch - 1) * len(batches) + position.batch
            torch.manual_seed(
                np.random.SeedSequence([self.experiment.seed, step, process]).generate_state(1)[0]
            )
            rate = learning_rate(self.settings, step, self.settings.epochs * len(batches))
            if self_critical:
                assert self.callbacks.reward is not None
                rewarding = self.settings.self_critical
                with accelerator.autocast():
                    parts = [
                        rewarded_part(self.captioner, part, rewarding, self.callbacks.reward)
                        for part in parts
                    ]
                rate = rewarding.learning_rate
            # A batch holds texts of one length. Dividing by its own token count would weigh the words of
            # short texts more than shuffled batches do, and teach the model to stop early.
            recent += self.optimisation.accumulate(parts, self._mean_tokens * len(examples), len(examples))
            self.optimisation.apply(rate)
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
                self.checkpoints.save(position, kept_epoch(position.history, self.settings))
                saved = time.monotonic()

    def _next_phase(self, history: History) -> str | None:
        plain = [row for row in history if not row.get("self_critical")]
        # Patience runs only once the whole model learns.
        waiting_since = max(best_epoch(plain, self.settings.stop_on), self.settings.frozen_epochs)
        if len(plain) < min(self.settings.epochs, waiting_since + self.settings.patience):
            return "cross_entropy"
        return "self_critical" if len(history) - len(plain) < self.settings.self_critical.epochs else None
