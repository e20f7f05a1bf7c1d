"""Loading from a folder or the model hub."""

import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from radscribe.core.errors import RadscribeError
from radscribe.core.process import silenced

# By default transformers fetches and runs kernels from the hub, even for a network in a local folder,
# and downloads a checkpoint that ships only `.bin` a second time, as safetensors.
_ONLY_WHAT_IS_ASKED_FOR = {"USE_HUB_KERNELS": "0", "DISABLE_SAFETENSORS_CONVERSION": "1"}
_LONGEST_CAUSE = 400


@contextmanager
def quietly() -> Iterator[None]:
    """Every `from_pretrained` runs in this block, so that it fetches nothing but the checkpoint.

    It also hides transformers' bars, and its lists of the weights that are left out on purpose.
    """
    from transformers import logging

    with ExitStack() as undo, silenced("transformers"):
        for name in _ONLY_WHAT_IS_ASKED_FOR.keys() - os.environ.keys():
            os.environ[name] = _ONLY_WHAT_IS_ASKED_FOR[name]
            undo.callback(os.environ.pop, name, None)
        if logging.is_progress_bar_enabled():
            undo.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        yield


@contextmanager
def loading(name: str | None) -> Iterator[None]:
    """Turn whatever goes wrong with a checkpoint into one message. Missing weights are checked apart."""
    try:
        with quietly():
            yield
    except RadscribeError:
        raise
    except Exception as error:
        if page := _gated_page(error):
            raise RadscribeError(
                f"{name} is gated. Accept its terms at {page}, and then run `hf auth login`, "
                "or set HF_TOKEN to a token of that account."
            ) from error
        cause = _opening(" ".join(str(error).split()))
        raise RadscribeError(
            f"{name} cannot be loaded: {cause} Check the name or folder and the connection to the model hub."
        ) from error


def revisions(checkpoints: Iterable[str]) -> dict[str, str]:
    """The commit of each hub checkpoint that has been loaded. A local folder has none."""
    from huggingface_hub import try_to_load_from_cache

    on_hub = (name for name in checkpoints if not Path(name).is_dir())
    found = {name: try_to_load_from_cache(name, "config.json") for name in on_hub}
    return {name: Path(path).parent.name for name, path in found.items() if isinstance(path, str)}


def weight_bytes(checkpoint: str) -> int:
    """The size of a checkpoint's weights, without downloading them."""
    from huggingface_hub import model_info, try_to_load_from_cache

    def within(folder: Path) -> int:
        return _weights_among({str(file): file.stat().st_size for file in folder.rglob("*.*")})

    if Path(checkpoint).is_dir():
        return within(Path(checkpoint))
    with loading(checkpoint):
        config = try_to_load_from_cache(checkpoint, "config.json")
        if isinstance(config, str) and (size := within(Path(config).parent)):
            return size
        files = model_info(checkpoint, files_metadata=True).siblings or []
    return _weights_among({file.rfilename: file.size or 0 for file in files})


def _weights_among(sizes: dict[str, int]) -> int:
    safe, pickled = (
        sum(n for name, n in sizes.items() if name.endswith(end)) for end in (".safetensors", ".bin")
    )
    return safe or pickled


def _opening(message: str) -> str:
    """As many whole sentences as fit a few lines. Some errors go on to list hundreds of model types."""
    if len(message) > _LONGEST_CAUSE and (whole := re.match(r".*[.!?](?= )", message[:_LONGEST_CAUSE])):
        return whole[0]
    short = textwrap.shorten(message, _LONGEST_CAUSE, placeholder=" ...")
    return short if short.endswith((".", "!", "?")) else f"{short}."


def _gated_page(error: BaseException) -> str | None:
    """transformers wraps the hub's refusal in an error of its own, which names the model's page."""
    from huggingface_hub.errors import GatedRepoError

    if not isinstance(error.__cause__, GatedRepoError):
        return None
    page = re.search(r"https://huggingface\.co/[\w./-]*\w", str(error))
    return page[0] if page else "its page on huggingface.co"
