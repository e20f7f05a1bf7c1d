"""Keeping the sections of each report that describe its images."""

from collections import Counter

from radscribe.concepts.pack import annotator_identity
from radscribe.concepts.sections import PREAMBLE, Kind, read_sections
from radscribe.core.errors import RadscribeError
from radscribe.core.row_cache import reusing
from radscribe.corpora.corpus import Corpus, Source

_LAYOUTS = ("manifest", "hospital")
_KINDS: dict[str, set[Kind]] = {
    "findings": {"findings", "combined"},
    "impression": {"impression", "combined"},
    "both": {"findings", "impression", "combined"},
}


def choose_sections(corpus: Corpus, layout: str, source: Source) -> None:
    """Cut each text down to `corpus.report_section`, or warn of what the whole texts hold."""
    choice = source.settings.report_section
    if choice is None and layout in _LAYOUTS:
        with reusing(_unseen_kinds, source.cache, "headings", *annotator_identity()) as unseen_kinds:
            _warn_of_other_sections(corpus, [unseen_kinds(study.text) for study in corpus.studies])
    if choice is None or choice == "all":
        return
    if layout not in _LAYOUTS:
        raise RadscribeError(
            f"corpus.report_section is for manifests and hospital exports, and this corpus is {layout}. "
            "Leave it out. IU X-ray's sections are chosen with corpus.section."
        )
    total = len(corpus.studies)
    with reusing(_chosen_text, source.cache, "sections", *annotator_identity()) as chosen_text:
        for study in corpus.studies:
            study.text = chosen_text(study.text, choice)
    corpus.leave_out("no such section", lambda study: not study.text)
    if total and not corpus.studies:
        raise RadscribeError(
            f"corpus.report_section is {choice}, but none of the {total:,} reports has that section. "
            "Headings such as FINDINGS: and IMPRESSION: are known in English only. Choose another, or all."
        )
    if missing := total - len(corpus.studies):
        corpus.warnings.append(
            f"{missing:,} of {total:,} reports are left out: they lack corpus.report_section={choice}."
        )


def _chosen_text(report: str, choice: str) -> str:
    sections = read_sections(report)
    kinds = [kind for kind, _ in sections]
    wanted = _KINDS[choice]
    if choice != "impression" and _KINDS["findings"].isdisjoint(kinds):
        # The findings have no heading. What stands above the indication is a title.
        first = next((at for at, kind in enumerate(kinds) if kind in PREAMBLE), 0)
        sections, wanted = sections[first:], wanted | {"unheaded"}
    return " ".join(text for kind, text in sections if kind in wanted)


def _unseen_kinds(report: str) -> list[str]:
    return sorted({kind for kind, _ in read_sections(report) if kind in PREAMBLE or kind == "signature"})


def _warn_of_other_sections(corpus: Corpus, found: list[list[str]]) -> None:
    if affected := sum(map(bool, found)):
        counts = Counter(kind for kinds in found for kind in kinds).most_common()
        corpus.warnings.append(
            f"{affected:,} of {len(found):,} reports have sections that no image shows "
            f"({', '.join(f'{kind}: {count:,}' for kind, count in counts)}), and a model will learn to "
            "invent them. Set corpus.report_section to findings, impression or both, or to all to keep them."
        )
