"""Working through many files on every core."""

import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Any, TypeVar, cast

from loky import ProcessPoolExecutor, cpu_count

from radscribe.core.errors import RadscribeError
from radscribe.core.progress import track

T = TypeVar("T")

# Starting the workers takes about a second, which is longer than a few small files take.
_FEW_FILES = 100
_FEW_BYTES = 2_000_000
_FILES_PER_TASK = 16
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def map_files(
    function: Callable[..., T], paths: Sequence[Path], description: str, *arguments: Sequence[Any]
) -> Iterator[tuple[Path, T | RadscribeError]]:
    """Yield each path, in order, with `function`'s result or the problem that it met, showing progress.

    As with `map`, further sequences give `function` its further arguments.
    """
    calls = list(zip(paths, *arguments, strict=True))
    few = len(paths) <= _FEW_FILES and sum(p.stat().st_size for p in paths if p.is_file()) <= _FEW_BYTES
    results = (_attempt(function, call) for call in calls) if few else _in_workers(function, calls)
    return track(zip(paths, results, strict=True), description, len(paths))


def map_views(function: Callable[..., T], views: Iterable[Any], count: int, description: str) -> Iterator[T]:
    """Yield `function`'s result for each of `count` prepared views, in order, holding few at once."""
    if count <= _FEW_FILES:
        return map(function, views)
    results = _in_pool(function, ((view,) for view in views), cpu_count(), _FILES_PER_TASK)
    return track(cast(Iterator[T], results), description, count)


def _attempt(function: Callable[..., T], call: tuple) -> T | RadscribeError:
    try:
        return function(*call)
    except RadscribeError as problem:
        return problem


def _attempt_all(function: Callable[..., T], calls: Sequence[tuple]) -> list[T | RadscribeError]:
    return [_attempt(function, call) for call in calls]


def _in_workers(function: Callable[..., T], calls: Sequence[tuple]) -> Iterator[T | RadscribeError]:
    """A file that kills its worker is a problem like any other: it is named, and the rest go on."""
    workers = min(cpu_count(), len(calls))
    done = 0
    while done < len(calls):
        per_task = max(1, min(_FILES_PER_TASK, len(calls) // (4 * workers)))
        try:
            for result in _in_pool(function, calls[done:], workers, per_task):
                done += 1
                yield result
        except BrokenExecutor:
            # Any file that was under way may be the cause. Alone in a pool, the first to fail is.
            try:
                for result in _in_pool(function, calls[done : done + 2 * workers * per_task], 1, 1, ahead=1):
                    done += 1
                    yield result
            except BrokenExecutor:
                done += 1
                yield RadscribeError(
                    f"{calls[done - 1][0]} crashed the decoder. It is damaged, or memory ran out."
                )


def _in_pool(
    function: Callable[..., T], calls: Iterable[tuple], workers: int, per_task: int, ahead: int = 2
) -> Iterator[T | RadscribeError]:
    # Unlike multiprocessing's, loky's workers neither inherit nor import the main program, and so not torch.
    with ProcessPoolExecutor(
        workers, initializer=_end_with, initargs=(os.getpid(),), env=_ONE_THREAD
    ) as pool:
        rest = iter(calls)
        batches = iter(lambda: list(itertools.islice(rest, per_task)), [])
        tasks = (pool.submit(_attempt_all, function, batch) for batch in batches)
        # Only a few tasks are under way at a time, so that results never pile up in memory.
        waiting: deque[Future] = deque(itertools.islice(tasks, ahead * workers))
        while waiting:
            yield from waiting.popleft().result()
            waiting.extend(itertools.islice(tasks, 1))


def _end_with(parent: int) -> None:
    """The workers of a run that was killed would otherwise wait for it for ever."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
