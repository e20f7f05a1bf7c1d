"""Recognising a folder's layout."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from radscribe.corpora import manifest, roco
from radscribe.corpora.corpus import Corpus, Source, relative_name, some_of
from radscribe.errors import RadscribeError


@dataclass(frozen=True)
class Layout:
    needs: str
    find: Callable[[Path], list[Path]]
    """The files by which a folder is known to have this layout."""
    read: Callable[[Source], Corpus]


LAYOUTS = {
    "manifest": Layout(
        "manifest.csv, with the columns image and text", manifest.find_manifest, manifest.read_manifest
    ),
    "rocov2": Layout("{train,valid,test}_captions.csv and the images", roco.find_roco, roco.read_roco),
}


def recognise(folder: Path, named: str | None) -> str:
    """The layout of `folder`: the one that is `named`, or the only one that fits."""
    if named:
        if LAYOUTS[named].find(folder):
            return named
        raise RadscribeError(
            f"{folder} does not have the layout '{named}', which needs {LAYOUTS[named].needs}. "
            f"It holds {_contents(folder)}. Correct corpus.path or corpus.layout."
        )
    fitting = {
        name: found for name in LAYOUTS if name != "hospital" and (found := LAYOUTS[name].find(folder))
    }
    if len(fitting) == 1:
        return fitting.popitem()[0]
    if fitting:
        lines = [
            f"  {name}: found {some_of([relative_name(path, folder) for path in found])}; needs {LAYOUTS[name].needs}"
            for name, found in fitting.items()
        ]
        raise RadscribeError(
            "\n".join([f"{folder} fits several layouts. Choose one with corpus.layout=NAME:", *lines])
        )
    # DICOM files beside a table describe other layouts too, so this one is tried last.
    if LAYOUTS["hospital"].find(folder):
        return "hospital"
    lines = [f"  {name}: {layout.needs}" for name, layout in LAYOUTS.items()]
    raise RadscribeError(
        "\n".join(
            [
                f"{folder} fits no layout. It holds {_contents(folder)}. Point corpus.path at a folder with one of:",
                *lines,
            ]
        )
    )


def _contents(folder: Path) -> str:
    return some_of(sorted(path.name + "/" * path.is_dir() for path in folder.iterdir()), 8) or "nothing"
