"""What a run says as it goes, and at its end."""

import logging
import os
import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from radscribe.pipelines.run import DEFAULT_RUN, STAGES, Run, as_typed
from radscribe.reports.results import Results
from radscribe.reports.verdict import in_a_sentence, model_to_use

logger = logging.getLogger(__name__)


class RunLog(logging.Handler):
    """Announces each stage, and gathers the warnings so as to repeat them at the end."""

    def __init__(self, run: Run, stages: Collection[str]) -> None:
        super().__init__(logging.WARNING)
        skipped = () if run.has_texts else ("concept_annotation", "llm_cleaning")
        self._run, self._stages = run, [each for each in STAGES if each in stages and each not in skipped]
        self._begun: set[str] = set()
        self._warnings: dict[str, None] = {}
        self.results: Results | None = None

    @contextmanager
    def listening(self) -> Iterator[None]:
        logging.getLogger("radscribe").addHandler(self)
        try:
            yield
        finally:
            logging.getLogger("radscribe").removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._warnings[record.getMessage()] = None

    def say_what_the_corpus_keeps(self, is_read: bool) -> None:
        """`is_read` says whether this run reads the corpus again."""
        run, memory = self._run, self._run.memory
        corpus = f"The corpus {run.layout.corpus}"
        if memory.env and not run.layout.env:
            logger.warning("%s was read with --env %s, which this command lacks.", corpus, memory.env)
        if memory.kept:
            logger.info("%s keeps the settings that it was read with: %s.", corpus, as_typed(memory.kept))
        if (changes := as_typed(memory.changes(run.parameters))) and is_read:
            logger.info("%s is now read with %s.", corpus, changes)
        elif changes:
            logger.warning("%s takes %s only when data_engineering runs.", corpus, changes)

    def say_what_is_left_out(self, experiments: Collection[str]) -> None:
        if not self._run.has_texts:
            logger.info(
                "The corpus has labels and no texts, so this run leaves out %s.",
                ", ".join([*experiments, "concepts", "cleaning and the scores of wording"]),
            )

    def begin(self, stage: str) -> None:
        if stage in self._stages and stage not in self._begun:
            self._begun.add(stage)
            logger.info("[%d/%d] %s", self._stages.index(stage) + 1, len(self._stages), STAGES[stage])

    def end(self, written: set[str]) -> None:
        """`written` are the datasets that the run saved."""
        lines = [f"Done, with {len(self._warnings)} warning{'s' * (len(self._warnings) > 1)}:"]
        lines = [*lines, *(f"  - {each}" for each in self._warnings)] if self._warnings else ["Done."]
        if self.results:
            lines.append(f"Verdict: {in_a_sentence(self.results)}")
        if "report" in written:
            lines.append(f"Report:  {_shown(self._run.layout.folder('report'))}")
        elif "report_to_share" in written:
            copy = max(self._run.layout.folder("report_to_share").glob("[!.]*/"))
            lines.append(f"Report:  {_shown(copy)} is the copy to share. Send that folder and no other.")
        if following := self._next_command(written):
            lines.append(f"Next:    {following}")
        logger.info("\n".join(lines))

    def _next_command(self, written: set[str]) -> str | None:
        if not self.results:
            later = list(STAGES)[list(STAGES).index(self._stages[-1]) + 1 :] if self._stages else []
            pipelines = ",".join(stage for stage in later if stage in DEFAULT_RUN)
            run = self._run.after_tuning(written) if self._stages[-1:] == ["tuning"] else self._run
            return run.command(pipelines) if run and pipelines else None
        model = model_to_use(self.results)
        if not (model and self._run.layout.newest(f"model_{model}")):
            return None
        return shlex.join(["radscribe", "serve", _shown(self._run.layout.folder(f"model_{model}"))])


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
