"""A concept as one text mentions it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Status = Literal["present", "absent", "uncertain"]
Side = Literal["left", "right", "bilateral"]
Category = Literal["finding", "anatomy", "modality", "device", "other"]


@dataclass(frozen=True)
class Mention:
    """`text[start:end]` are the words; `name` is the concept's own name."""

    cui: str
    name: str
    start: int
    end: int
    status: Status
    side: Side | None
    category: Category


def align_to_tokens(mentions: Sequence[Mention], offsets: Sequence[tuple[int, int]]) -> list[list[int]]:
    """Give the positions of the tokens that overlap each mention.

    `offsets` is a fast tokenizer's `offset_mapping`. Special tokens and padding, whose spans are empty,
    belong to no mention, and a mention that truncation cut off gets no token.
    """
    return [
        [at for at, (start, end) in enumerate(offsets) if max(start, mention.start) < min(end, mention.end)]
        for mention in mentions
    ]
