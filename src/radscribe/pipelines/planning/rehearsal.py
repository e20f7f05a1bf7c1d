"""Running a pipeline's real nodes in memory, away from all that is stored."""

from pathlib import Path
from typing import Any

import numpy as np
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from radscribe.core import timing
from radscribe.datasets.folders import CacheDataset


class Rehearsal:
    """A stand-in for the catalog. It has the run's parameters, and each folder is one below `folder`."""

    def __init__(self, catalog: CatalogProtocol, folder: Path, given: dict[str, Any]) -> None:
        self.values, self._catalog, self._folder, self._given = dict(given), catalog, folder, set(given)

    def load(self, name: str) -> Any:
        if name in self.values:
            return self.values[name]
        if isinstance(self._catalog.get(name), CacheDataset):
            return CacheDataset(str(self._folder / name)).load()
        return self._catalog.load(name)

    def run(self, pipeline: Pipeline) -> np.ndarray:
        """Run the nodes whose outputs were not given. Gives the seconds taken and the bytes written."""
        held, started = bytes_below(self._folder), timing.clock()
        for node in pipeline.nodes:
            if not self._given.issuperset(node.outputs):
                self.values |= node.run({name: self.load(name) for name in node.inputs})
        return np.array([timing.clock() - started, bytes_below(self._folder) - held])


def bytes_below(folder: Path) -> int:
    """Hard links count once."""
    files = (path.stat() for path in folder.rglob("*") if path.is_file())
    return sum({file.st_ino: file.st_size for file in files}.values())
