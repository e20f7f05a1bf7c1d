"""The node of the llm_cleaning pipeline."""

from pathlib import Path
from typing import Any

import pandas as pd

from radscribe.cleaning.cleaner import clean_texts
from radscribe.cleaning.settings import CleaningSettings


def clean_study_texts(
    studies: pd.DataFrame,
    study_concepts: pd.DataFrame,
    settings: CleaningSettings,
    replies: Path,
    cache: Path,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Clean each study's text, given the names of its concepts."""
    texts = studies[["id", "text"]].merge(study_concepts[["id", "names"]], on="id")
    return clean_texts(texts, settings, replies, cache)
