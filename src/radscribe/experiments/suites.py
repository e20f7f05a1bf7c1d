"""Reading experiments and suites from the parameters."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from radscribe.core.errors import RadscribeError
from radscribe.core.parameters import did_you_mean, validated
from radscribe.core.settings import merge, merge_by_path
from radscribe.corpora.settings import CorpusSettings
from radscribe.experiments.outside import Outside
from radscribe.models.settings import EncoderSettings
from radscribe.training.settings import Experiment

_NOT_INHERITED = ("description", "compare_with", "paper_rows", "seeds")
_NAMES_A_NETWORK = ("checkpoint", "architecture", "config")
_MAX_SEEDS = 100


@dataclass(frozen=True)
class Suite:
    """The experiments that one run trains, and the `outside` systems that it only scores, by name."""

    name: str
    experiments: dict[str, Experiment]
    outside: dict[str, Outside] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()  # for want of texts

    @property
    def systems(self) -> dict[str, list[str]]:
        """Each row of the leaderboard, with whose predictions it pools: its folds', or its own."""
        systems: dict[str, list[str]] = {}
        for name, experiment in self.experiments.items():
            systems.setdefault(name.removesuffix(f"_fold{experiment.fold}"), []).append(name)
        return systems | {name: [name] for name in self.outside}

    def without_texts(self) -> Self:
        """For a corpus that has only labels: less every experiment that would train a decoder."""
        writers = {name: each for name, each in self.experiments.items() if each.model.has_decoder}
        left_out = tuple(dict.fromkeys(str(each.family) for each in writers.values()))
        kept = {name: each for name, each in self.experiments.items() if name not in writers}
        if not kept and not self.outside:
            raise RadscribeError(
                f"The corpus has labels and no texts, so {', '.join(left_out)} has nothing to learn to write "
                "from. Choose a findings model: --params suite=laptop_careful"
            )
        return dataclasses.replace(self, experiments=kept, left_out=left_out)

    def encoder(self, checkpoint: str | None) -> EncoderSettings | None:
        """That checkpoint as an experiment pools and runs it, so that both use the same cached features."""
        if not checkpoint:
            return None
        plain = (each for each in self.experiments.values() if each.images == "plain" and not each.image_size)
        default = EncoderSettings(checkpoint, frozen=True, grid=4)
        for encoder in (each.model.encoder for each in plain):
            if dataclasses.replace(encoder, grid=default.grid, precision=default.precision) == default:
                return encoder
        return default


def read_suite(parameters: Mapping[str, Any], name: str | None = None) -> Suite:
    """The suite or single experiment called `name`, by default the one that the parameters choose."""
    name = str(parameters["suite"]) if name is None else name
    entries, suites, overrides = (parameters.get(key, {}) for key in ("experiments", "suites", "overrides"))
    if not all(isinstance(each, Mapping) for each in (entries, suites, overrides)):
        raise RadscribeError(
            "experiments, suites and overrides take names, as in overrides.training.epochs=2."
        )
    if name not in suites and name not in entries:
        raise RadscribeError(
            f"There is no suite or experiment called {name}.{did_you_mean(name, [*suites, *entries])} "
            f"The suites are {', '.join(suites)}."
        )
    experiments: dict[str, Experiment] = {}
    outside: dict[str, Outside] = {}
    members = suites.get(name, name)
    # `--params` cannot carry a list, so there the names are joined by `+`.
    for member in members if isinstance(members, list) else str(members).split("+"):
        entry = _inherit(member, entries)
        _check_name(member)
        if {"predictions", "trained"} & entry.keys():
            outside[member] = validated(Outside, entry, f"experiments.{member}")
        else:
            experiments |= _with_seeds(member, _overridden(entry, overrides))
    if not experiments and not outside:
        raise RadscribeError(f"suites.{name} is empty. List at least one experiment.")
    return Suite(name, _with_folds(experiments, parameters), outside)


def with_values(experiment: Experiment, values: Mapping[str, Any]) -> Experiment:
    """The experiment with some settings replaced, each named by its path, as in `training.batch_size`."""
    changes = merge_by_path({}, values)
    return _validate(experiment.family or "", _changed(dataclasses.asdict(experiment), changes))


def _inherit(name: str, entries: Mapping[str, Any], heirs: tuple[str, ...] = ()) -> dict[str, Any]:
    if name in heirs:
        raise RadscribeError(f"experiments.{name} extends itself, by way of {', '.join(heirs)}.")
    if not isinstance(entries.get(name), Mapping):
        raise RadscribeError(f"There is no experiment called {name}.{did_you_mean(name, entries)}")
    entry = dict(entries[name])
    parent = entry.pop("extends", None)
    inherited = _inherit(parent, entries, (*heirs, name)) if parent else {}
    return _changed({key: value for key, value in inherited.items() if key not in _NOT_INHERITED}, entry)


def _changed(entry: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A new `checkpoint` takes the place of an `architecture` and its `config`, and the other way round."""
    for part in ("encoder", "decoder"):
        before, now = (_setting(each, "model", part) for each in (entry, changes))
        if not (isinstance(before, Mapping) and isinstance(now, Mapping)):
            continue
        if now.get("architecture" if before.get("checkpoint") else "checkpoint"):
            kept = {key: value for key, value in before.items() if key not in _NAMES_A_NETWORK}
            entry = {**entry, "model": {**entry["model"], part: kept}}
    return merge(entry, changes)


def _overridden(entry: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Overrides are for a whole suite, so they train no zero-shot row and give no oracle a threshold."""
    merged = _changed(entry, overrides)
    if _setting(entry, "training", "epochs") == 0:
        merged = merge(merged, {"training": {"epochs": 0}})
    if _setting(entry, "model", "oracle") and _setting(overrides, "decoding", "min_confidence") is not None:
        merged = merge(merged, {"decoding": {"min_confidence": None}})
    return merged


def _setting(entry: Mapping[str, Any], section: str, name: str) -> Any:
    return entry[section].get(name) if isinstance(entry.get(section), Mapping) else None


def _check_name(name: str) -> None:
    reserved = ("constant", "tuned_constant", "nearest_image", "context_only", "records")
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or name in reserved:
        raise RadscribeError(
            f"{name!r} cannot name an experiment. "
            "Use letters, digits and underscores, and no baseline's name."
        )


def _with_folds(experiments: dict[str, Experiment], parameters: Mapping[str, Any]) -> dict[str, Experiment]:
    if any(experiment.fold for experiment in experiments.values()):
        raise RadscribeError("An experiment cannot choose its fold. Set corpus.folds, which runs them all.")
    corpus = parameters.get("corpus")
    if not isinstance(corpus, Mapping) or corpus.get("folds") is None:
        return experiments
    folds = validated(CorpusSettings, corpus, "corpus").folds or 1
    if parameters["evaluation"]["split"] != "test":
        raise RadscribeError("corpus.folds scores every study as a test study. Leave out evaluation.split.")
    for name in (name for name, experiment in experiments.items() if experiment.tuned_from):
        raise RadscribeError(
            f"{name} takes settings from a search, which has seen the studies that corpus.folds would test "
            "on. Run an experiment without tuned_from."
        )
    return {
        f"{name}_fold{fold}": dataclasses.replace(experiment, fold=fold)
        for name, experiment in experiments.items()
        for fold in range(1, folds + 1)
    }


def _with_seeds(name: str, entry: dict[str, Any]) -> dict[str, Experiment]:
    seeds = entry.pop("seeds", 1)
    if not isinstance(seeds, int) or not 1 <= seeds <= _MAX_SEEDS:
        raise RadscribeError(
            f"experiments.{name}.seeds is how many seeds to run: 1 to {_MAX_SEEDS}, not {seeds}."
        )
    first = _validate(name, entry | {"family": name})
    return {name: first} | {
        f"{name}_seed{seed}": dataclasses.replace(first, seed=seed, paper_rows=[], compare_with=None)
        for seed in range(first.seed + 1, first.seed + seeds)
    }


def _validate(name: str, entry: dict[str, Any]) -> Experiment:
    return validated(Experiment, entry, f"experiments.{name}")
