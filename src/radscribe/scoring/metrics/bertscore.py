"""BERTScore's F1, not rescaled, through bert-score."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from radscribe.core.hub import quietly, revision
from radscribe.core.parameters import Parameters
from radscribe.core.progress import track
from radscribe.scoring.metrics.pairs import Pairs
from radscribe.scoring.metrics.signature import library
from radscribe.scoring.metrics.table import UnavailableError
from radscribe.scoring.metrics.tally import Tally

logger = logging.getLogger(__name__)

_MOST_TOKENS = 512
# bert-score keeps the embeddings of all the texts of one call in memory.
_PAIRS_A_CALL = 512
_SECONDS_FOR_THE_HUB = 5


class BertScoreSettings(Parameters):
    """Which network BERTScore reads with, at which layer."""

    checkpoint: str = "microsoft/deberta-xlarge-mnli"
    layer: int | None = Field(default=None, ge=1)
    idf: bool = False


def check(settings: BertScoreSettings) -> None:
    """Look for the checkpoint on disk, then ask the hub whether it has it. Nothing is downloaded."""
    checkpoint = settings.checkpoint
    if (Path(checkpoint) / "config.json").is_file():
        return
    if Path(checkpoint).is_absolute() or checkpoint.startswith("."):
        raise UnavailableError(f"BERTScore finds no config.json in {checkpoint}. Give a checkpoint's folder.")
    import huggingface_hub as hub

    try:
        if not isinstance(hub.try_to_load_from_cache(checkpoint, "config.json"), str):
            hub.get_hf_file_metadata(hub.hf_hub_url(checkpoint, "config.json"), timeout=_SECONDS_FOR_THE_HUB)
    except Exception as error:
        raise _cannot_use(checkpoint, error) from error


def tally(pairs: Pairs, name: str) -> Tally:
    return pairs.once_each(lambda distinct: _bertscore(distinct, pairs.references, pairs.parameters(name)))


def _bertscore(pairs: Sequence[tuple[str, str]], references: list[str], settings: BertScoreSettings) -> Tally:
    """A pair with an empty side scores 0. `references` is the corpus that idf is counted in."""
    try:
        model, tokenizer, layer = _load(settings.checkpoint, revision(settings.checkpoint), settings.layer)
        scores = _score(pairs, model, tokenizer, _weights(tokenizer, references if settings.idf else None))
    except UnavailableError:
        raise
    except Exception as error:
        # Any checkpoint may be named, and its failure must not cost the other scores.
        raise _cannot_use(settings.checkpoint, error) from error
    signature = (
        f"checkpoint={settings.checkpoint}|layer={layer}|idf={'references' if settings.idf else 'no'}"
        f"|{library('bert-score')}|{library('transformers')}"
    )
    return Tally.of_mean(scores, signature)


def _score(pairs: Sequence[tuple[str, str]], model: Any, tokenizer: Any, weights: Any) -> np.ndarray:
    from bert_score.utils import bert_cos_score_idf

    texts = list({text for pair in pairs for text in pair})
    tokens = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
    length_of = dict(zip(texts, map(len, tokens), strict=True))
    room = tokenizer.model_max_length - tokenizer.num_special_tokens_to_add()
    if cut := sum(length > room for length in length_of.values()):
        logger.warning("BERTScore reads the first %d tokens of a text, which cuts %d of them.", room, cut)
    rows = [row for row, pair in enumerate(pairs) if all(length_of[text] for text in pair)]
    scores = np.zeros(len(pairs))
    for start in track(range(0, len(rows), _PAIRS_A_CALL), "BERTScore"):
        batch = rows[start : start + _PAIRS_A_CALL]
        predictions, references = ([pairs[row][side] for row in batch] for side in (0, 1))
        found = bert_cos_score_idf(
            model, references, predictions, tokenizer, weights, batch_size=32, device=model.device
        )
        scores[batch] = found[:, 2].cpu().numpy()
    return scores


def _weights(tokenizer: Any, corpus: Sequence[str] | None) -> Any:
    from bert_score.utils import get_idf_dict

    if corpus is None:
        return defaultdict(lambda: 1.0, {tokenizer.cls_token_id: 0.0, tokenizer.sep_token_id: 0.0})
    texts = [text for text in corpus if text]
    if len(set(texts)) < 2:
        raise UnavailableError("BERTScore with idf needs two references that differ. Turn idf off.")
    return get_idf_dict(texts, tokenizer, nthreads=0)


@lru_cache(maxsize=2)
def _load(checkpoint: str, commit: str | None, layer: int | None) -> tuple[Any, Any, int]:
    import torch
    from bert_score.utils import model2layers
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    from radscribe.core.device import choose_device

    config = AutoConfig.from_pretrained(checkpoint, revision=commit)
    depth = config.num_hidden_layers
    # bert-score lists the layer that its authors tuned, for some checkpoints without their publisher.
    layer = layer or model2layers.get(checkpoint) or model2layers.get(checkpoint.rpartition("/")[2], depth)
    if layer > depth:
        raise UnavailableError(f"{checkpoint} has {depth} layers, so BERTScore cannot use layer {layer}.")
    # bert-score's own loader would take any path with "t5" in it for a T5.
    config.num_hidden_layers = layer
    with quietly():
        model = AutoModel.from_pretrained(checkpoint, revision=commit, config=config, dtype=torch.float32)
    if config.is_encoder_decoder:
        model = model.get_encoder()
    # bert-score asks for this space on each call, which transformers 5 ignores.
    spaced = {"add_prefix_space": True} if config.model_type in ("roberta", "gpt2", "bart") else {}
    tokenizer = AutoTokenizer.from_pretrained(checkpoint, revision=commit, **spaced)
    positions = getattr(config, "max_position_embeddings", _MOST_TOKENS)
    tokenizer.model_max_length = min(tokenizer.model_max_length, positions, _MOST_TOKENS)
    return model.eval().to(choose_device()), tokenizer, layer


def _cannot_use(checkpoint: str, error: Exception) -> UnavailableError:
    cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
    return UnavailableError(
        f"BERTScore cannot use the checkpoint {checkpoint} ({cause}). Fetch it with "
        f"`hf download {checkpoint}`, or name another checkpoint or a folder that holds one."
    )
