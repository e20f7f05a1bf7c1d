"""The edits that need no model: synonyms and swaps."""

import re
from itertools import pairwise

from radscribe.augmentation.edits import Edit, substitute
from radscribe.augmentation.vocabulary import MOVABLE, SYNONYMS


def synonym_edits(text: str) -> list[Edit]:
    edits = (
        substitute(text, *match.span(), other)
        for match in SYNONYMS.pattern.finditer(text)
        for other in SYNONYMS.others[match[0].lower()]
    )
    return [edit for edit in edits if edit]


def swap_edits(text: str) -> list[Edit]:
    """Exchange two harmless neighbours. Words never cross punctuation, so each stays in its clause."""
    edits = []
    for first, second in pairwise(re.finditer(r"[\w/'-]+", text)):
        # A capital "A" may be a label, as in "type A".
        words = [word.lower() for word in (first[0], second[0]) if word != "A"]
        if text[first.end() : second.start()] == " " and len(MOVABLE.intersection(words)) == 2:
            swapped = f"{second[0]} {first[0]}"
            edits.append(
                Edit(first.start(), second.end(), swapped.capitalize() if first[0].istitle() else swapped)
            )
    return edits
