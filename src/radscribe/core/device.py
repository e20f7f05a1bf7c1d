"""Where networks run. Importing this needs no torch."""

import logging
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Literal, get_args

from radscribe.core.errors import RadscribeError

if TYPE_CHECKING:
    import torch

logger = logging.getLogger(__name__)
DeviceName = Literal["auto", "cpu", "cuda", "mps"]
_wanted = ["auto"]


@contextmanager
def using_device(name: str) -> Iterator[None]:
    """Networks that are loaded in this block run on that device. One that is missing is refused at once."""
    if name not in get_args(DeviceName):
        raise RadscribeError(f"device is {name}, and must be one of {', '.join(get_args(DeviceName))}.")
    _wanted.append(name)
    try:
        if name in ("cuda", "mps"):
            choose_device()
        yield
    finally:
        _wanted.pop()


def wanted_device() -> str:
    """The name that was asked for, to pass on to another process."""
    return _wanted[-1]


def choose_device() -> "torch.device":
    """The device that was asked for, or else a GPU if there is one."""
    import torch

    wanted = wanted_device()
    found = None if wanted == "cpu" else torch.accelerator.current_accelerator(check_available=True)
    unsupported = _unsupported_card() if found and found.type == "cuda" else None
    device = found if found and not unsupported else torch.device("cpu")
    if wanted not in ("auto", device.type):
        cause = (unsupported or _unusable_gpu()) if wanted == "cuda" else None
        raise RadscribeError(
            f"device is {wanted}, but {cause or 'torch finds no such device here.'} "
            "Choose the device auto or cpu to run without it."
        )
    _announce(device.type, wanted, unsupported)
    return device


@contextmanager
def advising_on_memory(step: str, experiment: str) -> Iterator[None]:
    import torch

    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error):
            raise RadscribeError(
                f"{step} ran out of memory. Work through each batch in smaller parts: "
                f"--params experiments.{experiment}.training.micro_batch_size=1"
            ) from error
        raise


def describe(kind: str) -> str:
    import torch

    return f"cuda ({torch.cuda.get_device_name()})" if kind == "cuda" else kind


def cpu_has_bf16() -> bool:
    import torch

    return torch.cpu._is_avx512_bf16_supported()


def cpu_has_int8() -> bool:
    """Whether oneDNN's int8 matrix product is fast here, as it is on x86 from AVX2 on."""
    import torch

    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()


@cache
def _announce(kind: str, wanted: str, unsupported: str | None) -> None:
    """Once in a process."""
    if (kind, wanted) == ("cpu", "auto") and (cause := unsupported or _unusable_gpu()):
        logger.warning("Networks run on the CPU, because %s", cause)
    else:
        logger.info("Networks run on %s.", describe(kind))


def _unsupported_card() -> str | None:
    """Why this build of torch would find no kernel for the card, which it does not check by itself."""
    import torch

    built, (major, minor) = torch.cuda.get_arch_list(), torch.cuda.get_device_capability()
    targets = [(kind, int(number)) for kind, number in re.findall(r"(sm|compute)_(\d+)", " ".join(built))]
    card = 10 * major + minor
    # Machine code runs on later cards of its own generation, and PTX on all later ones. ROCm lists neither.
    if not targets or any(n <= card and (kind == "compute" or n // 10 == major) for kind, n in targets):
        return None
    return (
        f"this machine's {torch.cuda.get_device_name()} is sm_{card}, and torch {torch.__version__} was "
        f"built for {', '.join(built)}. Install another build: a V100 takes `make install TORCH=cu126`."
    )


def _unusable_gpu() -> str | None:
    """Why torch cannot use the card that NVIDIA's driver lists, if it lists one."""
    import torch

    listed = ""
    if program := shutil.which("nvidia-smi"):
        query = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
        with suppress(OSError, subprocess.SubprocessError):
            listed = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True).stdout
    if not listed.strip():
        return None
    card, _, driver = listed.splitlines()[0].rpartition(", ")
    build = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "without CUDA"
    return (
        f"torch cannot use this machine's {card}: the driver is {driver}, and torch {torch.__version__} "
        f"was built {build}. Install a torch build that suits the driver, and check CUDA_VISIBLE_DEVICES."
    )
