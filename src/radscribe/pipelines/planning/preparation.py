"""The cost of the data pipelines, from reading the whole corpus and preparing samples of it."""

import copy
import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from radscribe.corpora import checking
from radscribe.corpora.corpus import Corpus, Study
from radscribe.corpora.folds import with_folds
from radscribe.corpora.source import would_draw
from radscribe.pipelines.planning.rehearsal import Rehearsal
from radscribe.pipelines.planning.steps import Step

_PIPELINES = ("data_engineering", "concept_annotation", "llm_cleaning")
# The first sample pays for imports. The other two both start worker processes, so they differ only in size.
_SAMPLES = (12, 110, 330)


class Preparation:
    """`studies` is the whole study table, less missing images. `sample` has been through the pipelines."""

    def __init__(self, catalog: CatalogProtocol, pipelines: Mapping[str, Pipeline], folder: Path) -> None:
        self._catalog, self._pipelines, self._folder = catalog, pipelines, folder
        settings, raw_folder = catalog.load("params:corpus"), catalog.load("raw_folder")
        # The real folders, so that archives are unpacked once, and pseudonyms are those of the run.
        given = {"cache": catalog.load("cache"), "raw_folder": raw_folder}
        self.draws = would_draw(settings, raw_folder)
        if self.draws:
            fewer = {"demo_studies": min(settings.demo_studies, _SAMPLES[-1])}
            given = {"params:corpus": settings.model_copy(update=fewer)}
        reading = Rehearsal(catalog, folder / "corpus", given)
        self._reading = reading.run(pipelines["data_engineering"].to_outputs("unchecked_studies"))
        self._source, self.corpus = reading.load("corpus_source"), reading.load("unchecked_studies")
        # A sample would count only its own problems, and list them in a folder that is deleted.
        checking.settle_bad_images(self.corpus, self._source, {})
        if self.corpus.problems or not self.corpus.studies:
            checking.stop_on_problems(self.corpus, self._source)
        self.studies = self.corpus.study_table(self._source.folder)
        self._shuffled = _shuffled(self.corpus)
        self._runs = [self._rehearse(size, sum(_SAMPLES[:n])) for n, size in enumerate(_SAMPLES)]
        self.sample = self._runs[-1][0]
        if settings.folds:
            self.studies = with_folds(self.studies, settings.folds, settings.seed)
        if self.draws:
            self._reading *= settings.demo_studies / len(self.studies)
            self.studies = self.studies.iloc[np.arange(settings.demo_studies) % len(self.studies)]

    def prepared(self, studies: Sequence[Study]) -> Rehearsal:
        """These studies' images, and enough others to pass the checks of a corpus."""
        others = [study for study in self._draw(_SAMPLES[0], 0) if study not in studies]
        rehearsal = self._rehearsal([*studies, *others], "chosen")
        rehearsal.run(self._pipelines["data_engineering"])
        return rehearsal

    def steps(self, prepared_share: float) -> list[Step]:
        """`prepared_share` of the studies cost what they do the second time."""
        first, small, large = (costs for _, costs in self._runs)
        sizes = [len(rehearsal.load("unchecked_studies").studies) for rehearsal, _ in self._runs]
        if prepared_share:
            small, large = (
                (1 - prepared_share) * costs + prepared_share * self._run(rehearsal)
                for rehearsal, costs in self._runs[1:]
            )
        each = (
            (large - small).clip(min=0) / (sizes[2] - sizes[1]) if sizes[2] > sizes[1] else large / sizes[2]
        )
        totals = large + each * (len(self.studies) - sizes[2])
        totals[:, 0] += first[:, 0]
        views, texts = int(self.studies["images"].map(len).sum()), f"{len(self.studies):,} texts"
        new = round(views * (1 - prepared_share))
        preparing = (
            f"prepare {'about ' * (new < views)}{new:,} images" if new else "reuse the prepared images"
        )
        backend = self._catalog.load("params:cleaning").backend
        cleaning = Step("llm_cleaning", f"clean {texts} by rules", *totals[2])
        if backend != "rules":
            cleaning = Step(
                "llm_cleaning", f"clean up to {texts} with {backend}, which a plan never asks", None
            )
        return [
            Step("data_engineering", f"{'draw' if self.draws else 'read'} the corpus", *self._reading),
            Step("data_engineering", preparing, *totals[0]),
            Step("concept_annotation", f"annotate {texts}", *totals[1]),
            cleaning,
        ]

    def _rehearse(self, size: int, start: int) -> tuple[Rehearsal, np.ndarray]:
        rehearsal = self._rehearsal(self._draw(size, start), str(size))
        return rehearsal, self._run(rehearsal)

    def _run(self, rehearsal: Rehearsal) -> np.ndarray:
        """(pipelines, 2): seconds and bytes."""
        return np.array([rehearsal.run(self._pipelines[name]) for name in _PIPELINES])

    def _draw(self, size: int, start: int) -> list[Study]:
        """Each split's share, and no study of an earlier sample while there are others."""
        least, drawn = max(4, self._source.settings.folds or 0), []
        for studies in self._shuffled:
            share = len(studies) / len(self.corpus.studies)
            first = round(start * share) % len(studies)
            drawn += [*studies[first:], *studies[:first]][: max(least, round(size * share))]
        return drawn

    def _rehearsal(self, studies: Sequence[Study], name: str) -> Rehearsal:
        load, cache = self._catalog.load, self._folder / name / "cache"
        cache.mkdir(parents=True)
        corpus = copy.deepcopy(dataclasses.replace(self.corpus, studies=list(studies), left_out=[]))
        given: dict[str, Any] = {
            "unchecked_studies": corpus,
            "corpus_source": dataclasses.replace(self._source, cache=cache),
            # A plan sends no text anywhere, and loads no language model.
            "params:cleaning": load("params:cleaning").model_copy(update={"backend": "rules"}),
            "params:concepts": load("params:concepts").model_copy(update={"min_frequency": 1}),
        }
        return Rehearsal(self._catalog, self._folder / name, given)


def _shuffled(corpus: Corpus) -> list[list[Study]]:
    """The studies of each split."""
    splits = defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(corpus.studies)):
        splits[corpus.studies[row].split].append(corpus.studies[row])
    return list(splits.values())
