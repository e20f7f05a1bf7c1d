"""Notes about marks drawn on a figure: arrows, asterisks, circles and coloured lines."""

import re

_COLOUR = r"(?:white|black|red|yellow|blue|green|orange|purple|pink|gr[ae]y|brown|violet|cyan|magenta)"
_STROKE = r"(?:dotted|dashed|broken|solid|continuous)"
_STYLE = (
    rf"(?:{_COLOUR}|{_STROKE}|light|dark|colou?red|thick|thin|long|short|small|large|big|bold|open|closed"
    r"|hollow|filled|full|empty|outlined|curved|straight|oblique|notched|double|single|headed|two|three"
    r"|horizontal|vertical|upper|lower|top|bottom|up|down|left|right)"
)
_ARROW = r"(?:arrow[ -]?heads?|arrows?(?: marks?)?|asterisks?)"
# A bare "line" may be a catheter, and a "ring" or "white area" a finding, so these need a colour or stroke.
_DRAWN = rf"(?:{_COLOUR}|{_STROKE}) (?:circles?|stars?|box(?:es)?|outlines?|ovals?|triangles?|rectangles?)"
_LINE = rf"(?!white|black)(?:{_COLOUR}|dotted|dashed) lines?"
_ARTICLE = r"(?:(?:the|an?) )?"
_MARK = rf"\b{_ARTICLE}(?:{_STYLE}(?:[ -]|,? and )){{0,4}}(?:{_ARROW}|{_DRAWN}|{_LINE})\b(?![ -]sign)"
_MARKS = rf"{_MARK}(?: and {_MARK})?"
_MARKED_BY = (
    r"(?:as )?(?:shown|indicated|marked|denoted|highlighted|outlined|delineated|depicted|demonstrated"
    r"|noted|identified|illustrated|represented|labell?ed|encircled|pointed(?: out| to| at)?) (?:by|with|in)"
)
_POINTS = (
    r"(?:(?:is|are) )?(?:(?:show|depict|highlight|mark|represent|reveal)(?:s|ing)?"
    r"|(?:indicat|denot|demonstrat|delineat|outlin|illustrat)(?:e|es|ing)"
    r"|point(?:s|ing)? (?:to|towards?|at|out))\b"
)
_SHAPE = r"(?:circles?|stars?|box(?:es)?|triangles?|ovals?)"

_NOTE = re.compile(
    rf"(?:(?:please )?see |{_MARKED_BY} )?(?:{_MARKS}(?: [a-z1-9]| above| below)?"
    rf"|{_ARTICLE}(?:{_STYLE} ){{0,3}}{_SHAPE}|(?:{_STYLE} ){{0,2}}(?:{_COLOUR}|{_STROKE}) lines?)"
    rf"|(?:in )?(?!white|black|gr[ae]y){_COLOUR}|(?:{_COLOUR} )?[*†→←]+|arrowed|(?:en)?circled(?: area)?",
    re.I,
)
_LEAD_IN = re.compile(rf"^{_MARKS} {_POINTS} ", re.I)
_IN_PROSE = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in [
        (rf"\b(is|are|was|were) {_MARKED_BY} {_MARKS}(?= ?[.,;]|$| and | while )", r"\1 shown"),
        (rf",? {_MARKED_BY} {_MARKS}(?= ?[.,;]|$)", ""),
        (rf"(?:,? {_MARKED_BY}|(?: showing)? with) {_MARKS} {_POINTS}", " showing"),
        (rf"(^|[.,;:] ?| and | while | whereas ){_MARKS} {_POINTS}", r"\1the image shows"),
        (rf" ?(?=(?-i:[A-Z])){_MARKS} {_POINTS}", ". The image shows"),
        (rf"(^|[.;] ?){_MARKS} ?[:=—] ?", r"\1"),
    ]
]


def is_arrow_note(part: str) -> bool:
    """Whether this part of a bracket only names a mark, as "thin white arrows" does."""
    return _NOTE.fullmatch(part) is not None


def without_lead_in(part: str) -> str:
    """Turn "arrow shows the stent" into "the stent"."""
    return _LEAD_IN.sub("", part)


def drop_arrows_in_prose(sentence: str) -> str:
    """Remove the marks that a sentence speaks of, and keep what they point at."""
    if re.search(_MARK, sentence, re.I):
        for pattern, replacement in _IN_PROSE:
            sentence = pattern.sub(replacement, sentence)
    return sentence
