"""What the user asked of a run. The nodes depend on it, so it is known before they are built."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from kedro.io.core import generate_timestamp

from radscribe.core.errors import RadscribeError
from radscribe.core.parameters import validated
from radscribe.corpora.reading import lacks_texts
from radscribe.corpora.schema import has_texts
from radscribe.corpora.settings import CorpusSettings
from radscribe.corpora.source import corpus_folder
from radscribe.datasets.table import TableDataset
from radscribe.experiments.suites import Suite, read_suite
from radscribe.workspace.corpus_settings import CorpusMemory, flatten
from radscribe.workspace.layout import Layout

# Each pipeline, in the order in which they run, and what the log calls it.
STAGES = {
    "data_engineering": "Reading the corpus and preparing its images",
    "concept_annotation": "Finding the concepts in the texts",
    "llm_cleaning": "Cleaning the texts",
    "tuning": "Searching for settings",
    "modeling": "Training",
    "evaluation": "Predicting and scoring",
    "reporting": "Writing the report",
}
DEFAULT_RUN = tuple(stage for stage in STAGES if stage != "tuning")
# The two addresses may hold a password, and `force` was meant for one run.
_NOT_REPEATED = ("tuning.storage", "modeling.mlflow", "modeling.force")


@dataclass(frozen=True)
class Run:
    parameters: dict[str, Any]
    env: str | None = None
    given: dict[str, Any] = field(default_factory=dict)  # what came from --params
    layout: Layout = field(default_factory=lambda: Layout(Path(), "", None, {}))
    memory: CorpusMemory = field(default_factory=CorpusMemory)
    started: str = field(default_factory=generate_timestamp)

    @property
    def repeatable(self) -> dict[str, Any]:
        """The parameters, as far as they may be stored."""
        return {
            group: {key: each for key, each in values.items() if f"{group}.{key}" not in _NOT_REPEATED}
            if isinstance(values, dict)
            else values
            for group, values in self.parameters.items()
        }

    @property
    def record(self) -> Path:
        """Where the run leaves what is needed to run it again."""
        return self.layout.folder("runs_folder") / f"{self.started}.json"

    @property
    def reproduce_command(self) -> str:
        record = os.path.relpath(self.record, self.layout.root) if self.layout.catalog else "RECORD"
        return shlex.join(["radscribe", "reproduce", record, "NEW_FOLDER"])

    def command(self, pipelines: str | None = None) -> str:
        """This run as a command to type, with other pipelines if they are named."""
        words = ["kedro", "run"]
        if self.env and self.env != "local":
            words += ["--env", self.env]
        if pipelines:
            words += ["--pipelines", pipelines]
        typed = {name: value for name, value in flatten(self.given) if name not in _NOT_REPEATED}
        return shlex.join([*words, "--params", as_typed(typed, ",")] if typed else words)

    def renewing(self, dataset: str, pipelines: str) -> str:
        """The command that writes a dataset again. A search is run under its own experiment's name."""
        if not dataset.startswith("tuning_"):
            return self.command(pipelines)
        given = self.given | {"suite": dataset.removeprefix("tuning_")}
        return Run(self.parameters, self.env, given).command("tuning")

    def after_tuning(self, searches: set[str]) -> "Run | None":
        """The run of an experiment that takes its settings from one of these datasets, if there is one."""
        for name, entry in self.parameters["experiments"].items():
            if isinstance(entry, dict) and f"tuning_{entry.get('tuned_from')}" in searches:
                return Run(self.parameters, self.env, self.given | {"suite": name, "tuning": {}})
        return None

    @cached_property
    def has_texts(self) -> bool:
        """The corpus's files say so, since it may be yet to be read. Where they are gone, its table does."""
        settings = validated(CorpusSettings, self.parameters["corpus"], "corpus")
        with suppress(RadscribeError, OSError):
            return not lacks_texts(corpus_folder(settings, self.layout.folder("raw_folder")), settings)
        studies = self.layout.newest("studies")
        return not studies or has_texts(TableDataset(str(studies)).load())


def run_of(context: Any) -> Run:
    """Of a Kedro context."""
    return context.config_loader.run


def suite_of(run: Run) -> Suite:
    """Less the experiments that learn from texts, where the corpus has none."""
    suite = read_suite(run.parameters)
    return suite if run.has_texts else suite.without_texts()


def as_typed(values: dict[str, Any], separator: str = ", ") -> str:
    """Parameters by their whole names, as --params takes them."""

    def word(value: Any) -> str:
        if isinstance(value, list | tuple):
            return "+".join(map(str, value)) or "[]"
        return "null" if value is None else str(value)

    return separator.join(f"{name}={word(value)}" for name, value in values.items())
