"""Whether a sentence states, denies or doubts each of its mentions."""

import re
from collections.abc import Sequence

from radscribe.concepts.mention import Mention, Status

_BE = r"(?:is|are|was|were|be|been|appears?|remains?)"
_SEEN = (
    r"(?:seen|identified|visuali[sz]ed|visible|present|evident|noted|observed|detected|detectable|found"
    r"|appreciated|demonstrated|apparent|shown|depicted|discernible|suspected)"
)
_SHOWS = (
    r"(?:show(?:s|ed|ing|n)?|reveal(?:s|ed|ing)?|demonstrat(?:es?|ed|ing)|depict(?:s|ed|ing)?"
    r"|confirm(?:s|ed|ing)?|display(?:s|ed|ing)?|indicat(?:es?|ed|ing)|identif(?:y|ies)|detects?)"
)
_ADVERBS = r"(?:(?:\w+ly|well|now|since|also|again|been|be)\s+){0,3}"
_GONE = r"(?:resolved|cleared|disappeared|removed|resected|excised|withdrawn|subsided)"
_GOING = r"(?:resolution|clearing|clearance|disappearance|removal)"
_SIGN = r"(?:\s+(?:\w+\s+){0,2}?(?:evidence|signs?|findings?|features?)\s+(?:of|for))?"

# At one position the first kind that matches wins, so a longer phrase stands before the words within it.
_CUES = {
    "idle": rf"""
        (?:no|without|not)\s+(?:(?:any|a|significant|substantial|appreciable|interval|further|acute|obvious
            |definite|major|\w+ly)\s+){{0,3}}
            (?:change[ds]?|increased?|decreased?|improve\w+|worsen\w+|progression|reduction|growth|difference)
            (?=\s*(?:$|[,.;:)]|(?:in|of|to|from|since|compared|with|and|is|was)\b))
        | not\s+(?:only|just) | no\s+doubt | gram.negative | no(?=\.?\s*\d+\b(?!\s*[.cm]))
        | (?:with\s+(?:and|or)\s+)?without\s+(?:\w+\s+){{0,2}}?(?:contrast|gadolinium)
            (?!\s+(?:extrav|leak|enh))
        | (?:not|partial(?:ly)?|partly|incomplete(?:ly)?|near(?:ly)?|almost|largely|mostly|no|without|some
            |marked(?:ly)?|significant(?:ly)?|substantial|slight|gradual|further|continued|progressive)
            [\s-]+(?:(?:yet|been|complete|completely|fully|entirely|total|interval)\s+){{0,2}}(?:{_GONE}|{_GOING})
        | (?:before|prior\s+to|during|for)\s+(?:the\s+)?{_GOING}
        | (?:not|no\s+longer)\s+{_ADVERBS}{_SEEN}\s+
            (?:previously|before|(?:on|in)\s+(?:the\s+)?(?:prior|previous))
        | not\s+previously\s+{_SEEN} | (?:that|which)\s+(?:was|were|had)\s+(?:not\s+)?{_ADVERBS}{_SEEN}
        | (?:consistent|compatible|in\s+keeping)\s+with | (?:in|of|on|\d)\s*may | may\s+\d+
    """,
    "doubt_after": rf"""
        (?:can\s?not|can['’]t|could\s+not|not)\s+{_ADVERBS}(?:excluded|ruled\s+out)
        | (?:difficult|hard|impossible)\s+to\s+{_ADVERBS}exclude(?=\s*(?:$|[,.;)]))
        | not\s+well[\s-]+{_SEEN}
        | {_BE}\s+{_ADVERBS}(?:suspected(?!\s+(?:as|to)\b)|possible|questioned|questionable|probable|suggested
            |unlikely|equivocal|favou?red|considered(?!\s+[a-z])|a\s+(?:possibility|consideration))
        | {_BE}\s+(?:\w+\s+)?likely(?=\s*(?:$|[,.;)]|present))
        | (?:may|might|could)\s+{_ADVERBS}(?:present|have\s+(?:this|a\s+similar))
    """,
    "doubt": rf"""
        (?:can\s?not|can['’]t|could\s+not|not|to)\s+{_ADVERBS}(?:exclude|rule\s+out) | rule\s+out | r/o
        | (?:(?:may|might|could)\s*{_ADVERBS}|(?:possibly|probably|likely|perhaps|presumably)\s+)
            (?:(?:due|secondary)\s+to|caused\s+by)
        | maybe(?:\s+(?:due|secondary)\s+to)? | possibl[ey]
        | probabl[ey] | (?:un)?likely | perhaps | presum(?:ed|ably|ptive) | equivocal
        | (?:may|might|could)(?!\s+(?:not|{_ADVERBS}{_SEEN}))(?:\s+{_ADVERBS}(?:be|{_SHOWS}))?
        | question(?:able|ed|ably)? | suspect(?:ed)? | suspicion | suspicious\s+(?:for|of)
        | concern(?:ing)?\s+for | worrisome
        | suggest(?:s|ed|ing|ive|ion)? | possibility | favou?r(?:s|ed|ing)? | differential(?:\s+\w+){{0,2}}
        | (?:evaluat|assess|correlat)\w+\s+(?:clinically\s+)?for | if(?:\s+there\s+is)? | borderline
        | (?:in)?sensitive\s+(?:for|in|to)\s+(?:the\s+)?detect\w*
    """,
    "either": r"versus | vs",
    "deny_after": rf"""
        (?:not|no\s+longer|cannot|\w+n['’]t)\s+{_ADVERBS}{_SEEN}(?!\s+(?:any|a|an|to)\b)
        | {_BE}\s+not(?=\s*(?:$|[.;]))
        | (?:{_BE}|has|have|had)\s+{_ADVERBS}(?:{_GONE}|absent|excluded|ruled\s+out|gone|negative(?!\s+for))
        | (?:{_GONE}|absent|none|excluded|ruled\s+out)
            (?=\s*(?:$|[,.;)]|(?:after|on|with|following|in|and)\b))
        | (?<=:\s)(?:no|negative)(?=\s*(?:$|[,.;]))
        | removal(?!\s+of) | (?<=-)free
    """,
    "deny": rf"""
        (?:not|fail(?:s|ed)?\s+to|\w+n['’]t)\s+{_ADVERBS}
            (?:{_SHOWS}|associated\s+with|(?:consistent|compatible)\s+with)
        | (?:no|without|w/o){_SIGN} | not | (?:is|are|was|were)n['’]t | neither | nor
        | negative\s+for | (?:free|clear|devoid)\s+of
        | (?:absence|lack|{_GOING})\s+of | absent | resolved | ruled\s+out | ruling\s+out | exclud(?:ed|es)
        | rather\s+than
    """,
    "stop": rf"""
        but | however | although | though | yet | except | apart\s+from | aside\s+from
        | other\s+than | besides
        | whereas | while | which | despite | because | due\s+to | secondary\s+to | caused\s+by | after
        | following | since | with | there\s+(?:is|are|was|were|has|have) | otherwise | only
        | status\s+post | s/p | post(?=[\s-]+(?:\w+\s+){{0,2}}(?:placement|insertion|removal|biopsy)\b)
        | (?<!previously\s)(?<!is\s)(?<!are\s)(?<!was\s)(?<!were\s){_SHOWS} | note\s+the
    """,
}
_CUE = re.compile(
    r"\b(?=\w)(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _CUES.items()) + r")\b",
    re.IGNORECASE | re.VERBOSE,
)
_VERB = re.compile(rf"\b(?:{_BE}|has|have|had|persists?|measures?)\b", re.IGNORECASE)
_LISTED_VERB = re.compile(rf"{_BE}\s+{_ADVERBS}{_SEEN}", re.IGNORECASE)
_JOINT = re.compile(r",\s*(?:and\b)?|\band\b|—|\s[-–]\s", re.IGNORECASE)
_OR = re.compile(r"\bn?or\b", re.IGNORECASE)
_DETERMINED = re.compile(r"\s*(?:the|left|right|bilateral)\b", re.IGNORECASE)
_TAKEN = re.compile(_GOING, re.IGNORECASE)
_ASSERTING = re.compile(
    r"\s*(?:an?|small|tiny|mild(?:ly)?|moderate(?:ly)?|severe(?:ly)?|marked|minimal|stable|unchanged"
    r"|persistent|persisting|normal|presence|development|appearance|insertion|placement|improvement"
    r"|worsening|new|\d+)\b",
    re.IGNORECASE,
)
# "No enhancement of the mass" takes the mass for granted.
_GRANTED = re.compile(
    r"(?<!recurrence )(?<!development )(?<!presence )(?<!evidence )(?<!visualization )"
    r"\b(?:of|in|within|around|into|from|to|at|on|by|near|along|through|inside|beyond|over)\s+"
    r"(?:the|this|these|that|its|known)\s+(?:(?!(?:or|and|nor|of|to)\b)[\w.-]+\s+){0,5}$",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"\bnon[\s‐‑-]$", re.IGNORECASE)
# Shorthand: "?left pneumonia", "pneumonia?", "pneumonia (?)" and "effusion (-)".
_QUERIED = ("finding", "device")
_QUERY_BEFORE = re.compile(r"\?\s*(?:[a-z-]+\s+){0,3}$", re.IGNORECASE)
_QUERY_AFTER = re.compile(r"\?++(?![A-Za-z])|\s*\(\?\)")
_MINUS_AFTER = re.compile(r"\s*\([-−–]\)")
_ARTICLE_AND_SIDE = re.compile(r"\s*(?:(?:the|a|left|right|both)\s+)*", re.IGNORECASE)
_ADJACENT_ONLY = re.compile(r"removal|free", re.IGNORECASE)
_CIRCUMSTANCE = re.compile(r"after|following|post|status|due|secondary|caused", re.IGNORECASE)
_HEALED = re.compile(r"resolved|cleared|disappeared|subsided", re.IGNORECASE)
_MISSING = re.compile(r"absen|removal", re.IGNORECASE)
_PREPOSITION = re.compile(r"\b(?:of|in|within|at|on|over|from|to|near|along)\b", re.IGNORECASE)


def statuses(sentence: str, mentions: Sequence[Mention]) -> list[Status]:
    """Judge `mentions`, whose spans count from the start of `sentence`."""
    cues = [cue for cue in _CUE.finditer(sentence) if cue.lastgroup != "idle"]
    outside = [cue for cue in cues if not any(each.start <= cue.start() < each.end for each in mentions)]
    # "Borderline heart size" is one term, which carries its own doubt.
    doubts = {cue.start() for cue in cues if cue.lastgroup == "doubt"}
    found = [(mention, _status(sentence, mention, mentions, outside)) for mention in mentions]
    return [
        "uncertain"
        if status == "present" and (mention.start in doubts or _is_queried(sentence, mention, mentions))
        else status
        for mention, status in found
    ]


def _is_queried(sentence: str, mention: Mention, mentions: Sequence[Mention]) -> bool:
    if "?" not in sentence or mention.category not in _QUERIED:
        return False
    earlier = [each.end for each in mentions if each.category in _QUERIED and each.end <= mention.start]
    before = _QUERY_BEFORE.search(sentence, max(earlier, default=0), mention.start)
    return bool(before or _QUERY_AFTER.match(sentence, mention.end))


def _status(
    sentence: str, mention: Mention, mentions: Sequence[Mention], cues: Sequence[re.Match[str]]
) -> Status:
    if mention.category != "anatomy" and _PREFIX.search(sentence, max(mention.start - 4, 0), mention.start):
        return "absent"
    if mention.category in _QUERIED and _MINUS_AFTER.match(sentence, mention.end):
        return "absent"
    if not cues or mention.category == "modality":
        return "present"
    before = [cue for cue in cues if cue.end() <= mention.start]
    after = _next_cue(mention, mentions, cues)
    if mention.category == "anatomy":
        return "absent" if _organ_is_missing(sentence, mention, mentions, before, after) else "present"
    clause_end = after.start() if after and after.lastgroup == "stop" else len(sentence)
    status = _from_before(sentence, mention, mentions, before, clause_end)
    if status == "present" and after and _reaches_back(sentence, mention, after):
        if after.lastgroup == "deny_after":
            return "absent"
        if after.lastgroup in ("doubt_after", "either"):
            return "uncertain"
    return status


def _next_cue(
    mention: Mention, mentions: Sequence[Mention], cues: Sequence[re.Match[str]]
) -> re.Match[str] | None:
    later = [cue for cue in cues if cue.start() >= mention.end]
    # "The pneumothorax after biopsy has resolved" is about the pneumothorax.
    if len(later) > 1 and _CIRCUMSTANCE.match(later[0][0]) and _HEALED.search(later[1][0]):
        between = [each for each in mentions if mention.end <= each.start < later[1].start()]
        if later[1].lastgroup == "deny_after" and all(each.category != "finding" for each in between):
            return later[1]
    return later[0] if later else None


def _from_before(
    sentence: str,
    mention: Mention,
    mentions: Sequence[Mention],
    cues: Sequence[re.Match[str]],
    clause_end: int,
) -> Status:
    status: Status = "present"
    for cue in reversed(cues):
        if cue.lastgroup not in ("deny", "doubt", "either"):
            break
        if not _reaches_forward(sentence, cue, mention, mentions, clause_end):
            break
        if cue.lastgroup == "deny":
            return "absent"
        # "No opacity to suggest pneumonia" denies it; "no effusion, possible pneumonia" does not.
        status = "uncertain"
        if sentence[: cue.start()].rstrip().endswith((",", " and")) and not _OR.search(sentence, cue.end()):
            break
    return status


def _reaches_forward(
    sentence: str, cue: re.Match[str], mention: Mention, mentions: Sequence[Mention], clause_end: int
) -> bool:
    gap = sentence[cue.end() : mention.start]
    if gap.count(")") > gap.count("(") or (cue.lastgroup == "deny" and _GRANTED.search(gap)):
        return False
    for joint in _JOINT.finditer(sentence, cue.end(), mention.start):
        if _VERB.search(sentence, cue.end(), joint.start()):
            return False
        following = _JOINT.search(sentence, joint.end(), clause_end)
        verb = _VERB.search(sentence, joint.end(), following.start() if following else clause_end)
        if _OR.search(sentence, joint.end(), verb.start() if verb else clause_end):
            continue
        # "No effusion and a left pneumothorax" turns; "removal of the drain and the left stent" does not.
        if _DETERMINED.match(sentence, joint.end()) and not ("," not in joint[0] and _TAKEN.match(cue[0])):
            return False
        if _ASSERTING.match(sentence, joint.end()) or cue[0].lower() == "not":
            return False
        # In "suggesting infarction (arrow), and thrombus (star)" the note closes the doubt.
        if cue.lastgroup == "doubt" and sentence[: joint.start()].rstrip().endswith(")"):
            return False
        # A last item shares the list's "is seen", unless a lone comma parts two clauses.
        lone_comma = (
            joint[0].strip() == ","
            and not _JOINT.search(sentence, cue.end(), joint.start())
            and any(cue.end() <= each.start < joint.start() for each in mentions)
        )
        if verb and (lone_comma or not _LISTED_VERB.match(sentence, verb.start())):
            return False
    return True


def _reaches_back(sentence: str, mention: Mention, cue: re.Match[str]) -> bool:
    """Is the mention the subject of the cue, or one of a list of subjects?"""
    gap = sentence[mention.end : cue.start()]
    if _ADJACENT_ONLY.match(cue[0]):
        return len(gap) <= 1
    if _GRANTED.search(sentence, 0, mention.start) or (
        mention.category == "other" and _HEALED.search(cue[0])
    ):
        return False
    if gap.count("(") > gap.count(")") and not gap.rstrip().endswith("("):
        return False
    joints = list(_JOINT.finditer(gap))
    if not joints or (not gap[joints[-1].end() :].strip() and len(joints) <= 2):
        return True
    if _VERB.search(gap, 0, joints[-1].start()):
        return False
    if _OR.search(gap, joints[-1].start()):
        return True
    predicate = sentence[mention.end + joints[-1].end() : cue.end()]
    singular = re.search(r"\b(?:is|was|has)\b", predicate, re.IGNORECASE)
    return "and" in joints[-1][0].lower() and not singular


def _organ_is_missing(
    sentence: str,
    mention: Mention,
    mentions: Sequence[Mention],
    before: Sequence[re.Match[str]],
    after: re.Match[str] | None,
) -> bool:
    """Only a cue about the organ itself takes it away: "no nodule in the lung" leaves the lung there."""
    if any(0 <= other.start - mention.end <= 1 and other is not mention for other in mentions):
        return False
    cue = before[-1] if before else None
    if cue and _MISSING.match(cue[0]) and _ARTICLE_AND_SIDE.fullmatch(sentence, cue.end(), mention.start):
        return True
    return bool(
        after
        and after.lastgroup == "deny_after"
        and not re.search("clear|negative|free", after[0], re.IGNORECASE)
        and not _VERB.sub("", sentence[mention.end : after.start()]).strip()
        and not _PREPOSITION.search(sentence, cue.end() if cue else 0, mention.start)
    )
