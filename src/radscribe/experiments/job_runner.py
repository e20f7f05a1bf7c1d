"""Running a job file, which holds no test study. The model appears beside it, in `model/`."""

import dataclasses
import gc
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import torch
from filelock import Timeout
from torch.utils.tensorboard import SummaryWriter

import radscribe
from radscribe.batching.examples import StudyText
from radscribe.core.device import advising_on_memory
from radscribe.core.errors import RadscribeError
from radscribe.core.hub import pinning, quietly, revisions
from radscribe.core.storage import replacing
from radscribe.imaging.store import ImageStore
from radscribe.models.artefact import Artefact
from radscribe.models.building import checkpoint_size, new_captioner
from radscribe.models.captioner import Captioner
from radscribe.scoring.metrics.ngrams import CiderScorer
from radscribe.scoring.metrics.pairs import score_pairs, score_texts
from radscribe.training.runtime import Runtime, own_device
from radscribe.training.self_critical import Reward
from radscribe.training.settings import Experiment, TrainingSettings
from radscribe.training.starting import inherited_record, started_captioner
from radscribe.training.trainer import Callbacks, Data, History, Trainer, kept_epoch
from radscribe.training.validation import Scorer
from radscribe.workspace.job_file import MODEL_FOLDER, job_lock, read_job

logger = logging.getLogger("radscribe.job")
_LIBRARIES = ("torch", "transformers", "tokenizers", "timm", "numpy")
_CHECKPOINTS = "checkpoints"
OnEpoch = Callable[[dict[str, float]], None]


def run_job(path: Path, on_epoch: OnEpoch | None = None) -> Path:
    """Train, or go on training, and return the model's folder. `on_epoch` may raise to prune a trial."""
    job, folder = read_job(path), path.parent
    is_first_process = os.environ.get("RANK", "0") == "0"
    try:
        lock = job_lock(folder).acquire(timeout=0) if is_first_process else nullcontext()
        pins = pinning(folder / job["revisions"]) if job.get("revisions") else nullcontext()
        advice = advising_on_memory("Training", job["experiment"]["family"] or job["name"])
        with lock, pins, advice, _own_random_draws(), quietly():
            return _make_model(job, folder, on_epoch)
    except Timeout:
        raise RadscribeError(f"Another process is running {path}. Wait for it to end.") from None
    finally:
        # The next model needs this one's memory, which reference cycles may still hold.
        gc.collect()
        torch.cuda.empty_cache()


def _own_random_draws() -> AbstractContextManager[None]:
    """The caller's random numbers go on afterwards as if nothing had been trained."""
    on_gpu = own_device().type == "cuda"
    return torch.random.fork_rng([torch.cuda.current_device()] if on_gpu else [])


def _make_model(job: dict[str, Any], folder: Path, on_epoch: OnEpoch | None) -> Path:
    if (folder / MODEL_FOLDER).exists():
        return folder / MODEL_FOLDER
    experiment = Experiment.from_dict(job["experiment"])
    train, validation = ([StudyText(**study) for study in job[split]] for split in ("train", "validation"))
    data = Data(train, validation, ImageStore(folder / job["store"]), folder / job["cache"])
    runtime = Runtime(experiment.training.mixed_precision)
    torch.manual_seed(experiment.seed)
    texts, groups = [study.text for study in train], [study.group for study in train]
    start = Artefact.open(folder / job["start_from"]) if job.get("start_from") else None
    if start:
        captioner = started_captioner(start, experiment.model, data.store.settings)
    else:
        captioner = new_captioner(experiment.model, data.store.settings, job["concepts"], texts, groups)
    if runtime.is_main and not start:
        _mention_size(job["name"], captioner)
    # Without a decoder there is nothing to train, and the encoder is stored as it is.
    trains = experiment.model.has_decoder
    history = _train(captioner, experiment, data, job, folder, runtime, on_epoch) if trains else []
    if runtime.is_main:
        record = {
            "seed": experiment.seed,
            "versions": {"radscribe": radscribe.__version__}
            | {name: metadata.version(name) for name in _LIBRARIES},
            "device": runtime.device.type,
            "precision": str(runtime.precision or torch.float32).removeprefix("torch."),
            "processes": runtime.processes,
            "best_epoch": kept_epoch(history, experiment.training) or None,
            "history": history,
            "experiment": dataclasses.asdict(experiment),
            **(inherited_record(start) if start else {"revisions": revisions(experiment.checkpoints)}),
        }
        with replacing(folder / MODEL_FOLDER) as draft:
            draft.mkdir()
            captioner.save_weights(draft)
            Artefact(
                draft, captioner.settings, experiment.decoding, captioner.images, captioner.concepts, record
            ).write()
        shutil.rmtree(folder / _CHECKPOINTS, ignore_errors=True)
    runtime.close()
    return folder / MODEL_FOLDER


def _mention_size(name: str, captioner: Captioner) -> None:
    if (trained_at := checkpoint_size(captioner.settings) or 0) > captioner.images.size:
        logger.info(
            "%s gives %d px images to an encoder that was trained at %d px. "
            "`image_size: checkpoint` shows it more, and takes longer.",
            *(name, captioner.images.size, trained_at),
        )


def _train(
    captioner: Captioner,
    experiment: Experiment,
    data: Data,
    job: dict[str, Any],
    folder: Path,
    runtime: Runtime,
    on_epoch: OnEpoch | None,
) -> History:
    curves = SummaryWriter(folder / job["curves"], flush_secs=10) if runtime.is_main else None

    def after_step(step: int, loss: float) -> None:
        if curves:
            curves.add_scalar("step/train_loss", loss, step)

    def after_epoch(row: dict[str, float]) -> None:
        shown = {name: value for name, value in row.items() if name not in ("epoch", "validation_studies")}
        if curves:
            figures = ", ".join(f"{name} {value:.3f}" for name, value in shown.items())
            logger.info("%s, epoch %d: %s", job["name"], row["epoch"], figures)
            for name, value in shown.items():
                curves.add_scalar(f"epoch/{name}", value, row["epoch"])
        if on_epoch:
            on_epoch(row)

    scorer, reward = _judges(experiment.training, [study.text for study in data.train], job["scoring"])
    callbacks = Callbacks(scorer, after_step, after_epoch, reward)
    checkpoints = folder / _CHECKPOINTS
    trainer = Trainer(captioner, experiment, data, checkpoints, runtime, callbacks, job["checkpoint_seconds"])
    try:
        return trainer.run()
    finally:
        if curves:
            curves.close()


def _judges(
    training: TrainingSettings, texts: list[str], scoring: Any
) -> tuple[Scorer | None, Reward | None]:
    """The scores of validation, and the reward of self-critical training."""
    if not training.metrics:
        return None, None
    from radscribe.scoring.settings import EvaluationSettings

    settings, rewarding = EvaluationSettings(**scoring), training.self_critical
    scorer = partial(score_texts, metrics=training.metrics, protocol=settings.protocol, settings=settings)
    if rewarding.epochs and rewarding.reward == "cider":
        return scorer, CiderScorer(texts).score
    return scorer, partial(score_pairs, metric=rewarding.reward, settings=settings)
