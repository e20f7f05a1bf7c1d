"""The form of a model's reply: one plain caption, of a likely length, in likely characters."""

import re

from radscribe.cleaning.characters import repair_characters

_RADIOLOGY_SIGNS = frozenset("×°µμ±≤≥²³–—")
_LABEL = re.compile(r"^\**(?:new|cleaned|rewritten) caption:\**\s*", re.I)
_NOT_A_CAPTION = re.compile(
    r"^(?:[{#>]|\[[\"{]|[-*] "
    r"|(?:sure|certainly|sorry|here(?: is| are|'s)|as an ai|i(?:'m| am| can\w*| apolog\w+))\b)"
    r"|```|\*\*|</?[a-z]+>|\b(?:caption(?: is)?|concepts):",
    re.I,
)
_FEWEST_WORDS = 3
_ROOM_TO_ENRICH = 20


def unwrap(reply: str) -> str:
    """Take off the label and the quotes that chat models put around an answer."""
    text = _LABEL.sub("", reply.strip())
    return re.sub(r'^["“]([^"“”]*)["”]$', r"\1", text).strip()


def form_problem(original: str, reply: str) -> str | None:
    """The reason to refuse an unwrapped reply, if there is one."""
    rewrite, original = repair_characters(reply), repair_characters(original)
    if not any(character.isalnum() for character in rewrite):
        return "empty"
    if "\n\n" in reply or any(found[0] not in original for found in _NOT_A_CAPTION.finditer(rewrite)):
        return "malformed"
    words, words_before = len(rewrite.split()), len(original.split())
    if not min(_FEWEST_WORDS, words_before) <= words <= 1.5 * words_before + _ROOM_TO_ENRICH:
        return "length"
    # The caption's own letters may stay ("Sjögren"), but not what is left of a wrong encoding.
    allowed = _RADIOLOGY_SIGNS | set(original) - set("\ufffdÂÃâ")
    if not all(character.isascii() or character in allowed for character in rewrite):
        return "characters"
    return None
