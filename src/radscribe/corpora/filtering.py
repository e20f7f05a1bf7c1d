"""Keeping the studies of some body parts or modalities."""

import logging
from collections import Counter
from collections.abc import Callable, Collection

from radscribe.corpora.corpus import Corpus, Study
from radscribe.corpora.settings import CorpusSettings
from radscribe.corpora.subjects import BODY_PARTS, MODALITIES, Subject, plain_name, subject_called

logger = logging.getLogger(__name__)

FindCuis = Callable[[str], Collection[str]]


def filter_studies(corpus: Corpus, settings: CorpusSettings, find_cuis: FindCuis) -> None:
    """Apply `corpus.body_parts` and `corpus.modalities`.

    `find_cuis` reads a text's concepts, for a study that has neither the column nor concepts of its own.
    """
    _keep(corpus, "body_part", "body_parts", settings.body_parts, BODY_PARTS, find_cuis)
    _keep(corpus, "modality", "modalities", settings.modalities, MODALITIES, find_cuis)


def _keep(
    corpus: Corpus,
    column: str,
    parameter: str,
    wanted: Collection[str],
    subjects: Collection[Subject],
    find_cuis: FindCuis,
) -> None:
    if not wanted or not corpus.studies:
        return
    cells = {getattr(study, column) or "" for study in corpus.studies}
    codes = {name: _code(name, subjects) for name in (*wanted, *cells)}

    def matches(study: Study) -> list[str]:
        cell = getattr(study, column) or ""
        cuis = study.cuis or (() if cell else find_cuis(study.text))
        known = {codes[cell], *map(str.lower, cuis)}
        return [name for name in wanted if codes[name] in known]

    matched = {study.id: matches(study) for study in corpus.studies}
    counts = Counter(name for names in matched.values() for name in names)
    for name in wanted:
        if not counts[name]:
            choices = sorted(cells - {""})[:20] or [subject.name for subject in subjects]
            corpus.problems.append(
                f"corpus.{parameter}: no study matches '{name}'. Name a CUI, or one of: {', '.join(choices)}."
            )
    corpus.leave_out(f"other {column.replace('_', ' ')}", lambda study: not matched[study.id])
    logger.info(
        "corpus.%s kept %s of %s studies (%s).",
        parameter,
        f"{len(corpus.studies):,}",
        f"{len(matched):,}",
        ", ".join(f"{name} {counts[name]:,}" for name in wanted),
    )


def _code(name: str, subjects: Collection[Subject]) -> str:
    """What all the names of one subject share."""
    subject = subject_called(name, subjects)
    return plain_name(subject.cui if subject else name)
