"""One training, from a job file: `python -m radscribe.job JOB.json`, alone or under torchrun.

The file holds training and validation studies only. The model appears beside it, in `model/`.
"""

import dataclasses
import logging
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import nullcontext
from importlib import metadata
from pathlib import Path
from typing import Any

import torch
from filelock import Timeout
from torch.utils.tensorboard import SummaryWriter

import radscribe
from radscribe.errors import RadscribeError
from radscribe.experiments.job_file import MODEL_FOLDER, job_lock, read_job
from radscribe.imaging.store import ImageStore
from radscribe.models.artefact import Artefact
from radscribe.models.building import new_captioner
from radscribe.storage import replacing, write_json
from radscribe.training.examples import Study
from radscribe.training.optimisation import new_accelerator
from radscribe.training.self_critical import Reward
from radscribe.training.settings import Experiment
from radscribe.training.trainer import Callbacks, Data, Trainer, kept_epoch
from radscribe.training.validation import Scorer

logger = logging.getLogger("radscribe.job")
_LIBRARIES = ("torch", "transformers", "tokenizers", "timm", "accelerate", "numpy")


def run_job(path: Path, on_epoch: Callable[[dict[str, float]], None] | None = None) -> Path:
    """Train, or go on training, and return the model's folder. `on_epoch` may raise to prune a trial."""
    job, folder = read_job(path), path.parent
    is_first_process = os.environ.get("RANK", "0") == "0"
    try:
        with job_lock(folder).acquire(timeout=0) if is_first_process else nullcontext():
            return _train(job, folder, on_epoch)
    except Timeout:
        raise RadscribeError(f"Another process is running {path}. Wait for it to end.") from None
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error):
            name = job["experiment"]["family"] or job["name"]
            raise RadscribeError(
                "Training ran out of memory. Work through each batch in smaller parts: "
                f"--params experiments.{name}.training.micro_batch_size=1"
            ) from error
        raise


def _train(job: dict[str, Any], folder: Path, on_epoch: Callable[[dict[str, float]], None] | None) -> Path:
    if (folder / MODEL_FOLDER).exists():
        return folder / MODEL_FOLDER
    experiment = Experiment.from_dict(job["experiment"])
    train, validation = ([Study(**study) for study in job[split]] for split in ("train", "validation"))
    data = Data(train, validation, ImageStore(folder / job["store"]), folder / job["cache"])
    accelerator = new_accelerator(experiment.training)
    torch.manual_seed(experiment.seed)
    texts, groups = [study.text for study in train], [study.group for study in train]
    captioner = new_captioner(experiment.model, data.store.settings, job["concepts"], texts, groups)
    curves = SummaryWriter(folder / job["curves"], flush_secs=10) if accelerator.is_main_process else None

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

    scorer, reward = (
        _scorer(experiment.training.metrics, job["scoring"]),
        _reward(experiment, texts, job["scoring"]),
    )
    callbacks = Callbacks(scorer, after_step, after_epoch, reward)
    checkpoints = folder / "checkpoints"
    trainer = Trainer(
        captioner, experiment, data, checkpoints, accelerator, callbacks, job["checkpoint_seconds"]
    )
    try:
        history = trainer.run()
    finally:
        if curves:
            curves.close()
    if accelerator.is_main_process:
        record = {
            "seed": experiment.seed,
            "versions": {"radscribe": radscribe.__version__}
            | {name: metadata.version(name) for name in _LIBRARIES},
            "device": accelerator.device.type,
            "processes": accelerator.num_processes,
            "best_epoch": kept_epoch(history, experiment.training),
            "history": history,
            "experiment": dataclasses.asdict(experiment),
        }
        with replacing(folder / MODEL_FOLDER) as draft:
            draft.mkdir()
            captioner.save_weights(draft)
            Artefact(
                draft, experiment.model, experiment.decoding, captioner.images, captioner.concepts, record
            ).write()
        shutil.rmtree(checkpoints)
    accelerator.end_training()
    return folder / MODEL_FOLDER


def _scorer(metrics: list[str], scoring: dict[str, Any]) -> Scorer | None:
    if not metrics:
        return None
    from radscribe.scoring.metrics import score_texts
    from radscribe.scoring.settings import EvaluationSettings

    settings = EvaluationSettings(**scoring)
    return lambda texts, references: score_texts(texts, references, metrics, settings.protocol, settings)


def _reward(experiment: Experiment, train_texts: list[str], scoring: dict[str, Any]) -> Reward | None:
    rewarding = experiment.training.self_critical
    if not rewarding.epochs:
        return None
    from radscribe.scoring.metrics import score_pairs
    from radscribe.scoring.ngrams import CiderScorer
    from radscribe.scoring.settings import EvaluationSettings

    if rewarding.reward == "cider":
        return CiderScorer(train_texts).score
    settings = EvaluationSettings(**scoring)
    return lambda texts, references: score_pairs(texts, references, rewarding.reward, settings)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("radscribe").setLevel(logging.INFO)
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m radscribe.job JOB.json")
    path = Path(sys.argv[1])
    try:
        run_job(path)
    except RadscribeError as error:
        if path.is_file():
            # torchrun buries a worker's last words under its own report, so the launcher reads them here.
            write_json(path.with_name("error.json"), str(error))
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
