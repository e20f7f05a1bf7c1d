"""Repairing the characters of a text."""

import ftfy

_PLAIN = str.maketrans("\u2010\u2011\u2212\u2217", "---*", "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060")


def repair_characters(text: str) -> str:
    """Undo mojibake, straighten quotes and hyphens, drop invisible marks and leave single spaces."""
    return " ".join(ftfy.fix_text(text).translate(_PLAIN).split())
