"""The `concepts` parameters."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from radscribe.parameters import Parameters


class ConceptSettings(Parameters):
    source: Literal["annotator", "corpus"] = "annotator"
    pack: Path | None = None
    min_frequency: PositiveInt = 5
    max_per_study: PositiveInt = 12
