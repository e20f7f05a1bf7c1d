"""How much of validation and test a model could simply remember."""

import pandas as pd


def verbatim_shares(studies: pd.DataFrame) -> dict[str, float]:
    """The share of each held-out split's texts that occur in training, case and white space aside."""
    texts = studies["text"].map(lambda text: " ".join(text.casefold().split()))
    known = texts.isin(set(texts[studies["split"] == "train"]))
    shares = known.groupby(studies["split"]).mean()
    return {split: float(shares.get(split, 0.0)) for split in ("validation", "test")}
