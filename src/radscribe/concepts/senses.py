"""Words whose concept depends on their company: "the heart is enlarged" reports cardiomegaly."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from radscribe.concepts.lexicon import Concept
from radscribe.concepts.mention import Mention

_HEART, _ENLARGEMENT, _FLUID, _EFFUSION = "C0018787", "C0442800", "C0444611", "C0013687"
_PLEURAL_EFFUSION, _PERICARDIAL_EFFUSION = "C0032227", "C0031039"
_LUNGS = ("local:lung", "C0225706", "C0225730", "C1261074", "C1261075", "C1261076", "C1261077")
_JOINTS = ("local:joint", "local:knee", "local:hip", "local:shoulder", "local:elbow", "local:ankle")

# (the general concept, the organ that it is said of) -> the particular concept
_SAID_OF = {
    (_ENLARGEMENT, _HEART): "C2733397",
    (_ENLARGEMENT, "C0023884"): "local:hepatomegaly",
    (_ENLARGEMENT, "C0037993"): "local:splenomegaly",
    (_ENLARGEMENT, "C0024204"): "C0497156",
    ("local:thickening", "local:pleura"): "local:pleural-thickening",
    **{(general, "local:pleura"): _PLEURAL_EFFUSION for general in (_FLUID, _EFFUSION)},
    **{(general, "local:pericardium"): _PERICARDIAL_EFFUSION for general in (_FLUID, _EFFUSION)},
    **{(_EFFUSION, joint): "local:joint-effusion" for joint in _JOINTS},
    **{("local:collapse", lung): "C0004144" for lung in _LUNGS},
    **{("C0013604", lung): "local:pulmonary-edema" for lung in _LUNGS},
}
_GENERAL = {general for general, _ in _SAID_OF}
_LINK = re.compile(
    r"(?:[\s-]+(?:\w+ly|is|are|was|were|has|been|appears?|remains?|again|still|now|not|of|in|within|the|size|to"
    r"|mild|moderate|borderline|stable|unchanged|persistent|at|least|somewhat|left|right|both|x{4}))*[\s-]+",
    re.IGNORECASE,
)
# In a text about the chest alone, a bare "effusion" is a pleural one.
_CHEST = {*_LUNGS, "C0817096", "C0032326", "C0004144", "local:consolidation", "local:costophrenic-angle"}
_CHEST |= {_PLEURAL_EFFUSION, "local:pleura", "local:pulmonary-edema", "local:pneumonia", "C2733397"}
_OTHER_CAVITIES = {*_JOINTS, "local:pericardium", _PERICARDIAL_EFFUSION, "C0000726", "local:peritoneum"}


def narrow_senses(text: str, mentions: Sequence[Mention], concepts: Mapping[str, Concept]) -> list[Mention]:
    """Give general words the particular concept that their neighbours imply, where `concepts` has it."""
    narrowed = list(mentions)
    mentioned = {mention.cui for mention in mentions}
    for at, mention in enumerate(mentions):
        if mention.cui not in _GENERAL:
            continue
        cui = _said_of(text, mention, mentions[at + 1 : at + 2]) or _said_of(
            text, mention, mentions[at - 1 : at]
        )
        bare_effusion = text[mention.start : mention.end].lower().startswith("effusion")
        if not cui and bare_effusion and mentioned & _CHEST and not mentioned & _OTHER_CAVITIES:
            cui = _PLEURAL_EFFUSION
        if concept := concepts.get(cui or ""):
            narrowed[at] = replace(mention, cui=concept.cui, name=concept.name, category=concept.category)
    return narrowed


def _said_of(text: str, mention: Mention, neighbours: Sequence[Mention]) -> str | None:
    for organ in neighbours:
        if _LINK.fullmatch(text, min(mention.end, organ.end), max(mention.start, organ.start)):
            return _SAID_OF.get((mention.cui, organ.cui))
    return None
