"""Telling a study's own modality from that of an examination which its text advises or recalls."""

import re

from radscribe.concepts.mention import Mention

_REACH = 120  # characters
_BEFORE = re.compile(
    r"\b(?:(?:recommend|advise|suggest|consider|prior|previous|recent|outside)"
    r"|(?:correlat|compar)\w+ (?:with|to)|further \w+(?: \w+){0,3} (?:with|by)|better \w+ (?:on|with|by))"
    r"(?: [\w-]+){0,5} $",
    re.IGNORECASE,
)
_AFTER = re.compile(
    r"(?:[ /-]\w+){0,8}? (?:(?:is|are) (?:recommended|advised|suggested|warranted|indicated)|would"
    r"|(?:may|might|can|could|should) be "
    r"(?:of|helpful|useful|warranted|indicated|performed|obtained|considered))\b",
    re.IGNORECASE,
)


def is_own_modality(text: str, mention: Mention) -> bool:
    """Whether it is an affirmed modality, and none such as "Recommend CT" or "on the prior MRI"."""
    return (
        mention.category == "modality"
        and mention.is_affirmed
        and not _BEFORE.search(text, max(0, mention.start - _REACH), mention.start)
        and not _AFTER.match(text, mention.end)
    )
