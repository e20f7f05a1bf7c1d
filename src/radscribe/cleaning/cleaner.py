"""From texts to cleaned texts: ask a back end, check what it wrote, and otherwise keep the original."""

from pathlib import Path
from typing import Any

import pandas as pd

from radscribe.cleaning.rules import RULES_VERSION, clean_by_rules
from radscribe.cleaning.settings import CleaningSettings
from radscribe.errors import RadscribeError


def clean_texts(
    texts: pd.DataFrame, settings: CleaningSettings, cache: Path
) -> tuple[pd.DataFrame, dict[str, Any]]:
    if settings.backend != "rules":
        raise RadscribeError("Only cleaning.backend=rules is available.")
    rewrites = [clean_by_rules(text) for text in texts["text"]]
    table = pd.DataFrame(
        {
            "id": list(texts["id"]),
            "raw": list(texts["text"]),
            "text": [new or old for new, old in zip(rewrites, texts["text"], strict=True)],
            "backend": "rules",
            "model_version": RULES_VERSION,
            "fallback": [None if new else "empty" for new in rewrites],
        }
    )
    return table, {
        "backend": "rules",
        "model": RULES_VERSION,
        "requests": 0,
        "tokens": 0,
        "fallbacks": {reason: int(n) for reason, n in table["fallback"].value_counts().items()},
        "words_before": float(table["raw"].str.split().str.len().mean()),
        "words_after": float(table["text"].str.split().str.len().mean()),
    }
