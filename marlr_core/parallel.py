"""Independent tasks on joblib, each with a random stream of its own."""

import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, closing
from typing import TypeAlias, TypeVar

import numpy as np
from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend

from marlr_core.arrays import Seed
from marlr_core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Called with (stage, done, total) on the caller's thread. It may raise to stop the work.
Progress: TypeAlias = Callable[[str, int, int], None]

# Stopping early is how a moved slider abandons its run, so joblib's notice of it is noise.
warnings.filterwarnings("ignore", r"\d+ tasks (have been|which were)", UserWarning, "joblib")


def run_tasks(
    function: Callable[[Item], Result], items: Iterable[Item], *, ordered: bool = True
) -> Generator[Result, None, None]:
    """Yield each `function(item)`. `joblib.parallel_config` chooses where they run."""
    _, configured_jobs = get_active_backend()
    return_as = "generator" if ordered else "generator_unordered"
    parallel = Parallel(n_jobs=configured_jobs or -1, prefer="threads", return_as=return_as)
    with closing(parallel(delayed(function)(item) for item in items)) as results:
        yield from results


def collect(
    function: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress | None
) -> list[Result]:
    """All the results of `run_tasks`, reporting progress after each."""
    collected = []
    with closing(run_tasks(function, items)) as results:
        for result in results:
            collected.append(result)
            if progress:
                progress(stage, len(collected), len(items))
    return collected


def on_this_thread() -> AbstractContextManager[object]:
    """For a caller that is a task itself: the tasks started inside run here, one by one."""
    config: AbstractContextManager[object] = parallel_config(backend="sequential", n_jobs=1)
    return config


def root_seed(rng: Seed) -> int:
    """One integer that stands for `rng`, and is `rng` itself when that is an integer."""
    if isinstance(rng, int | np.integer):
        if rng < 0:
            raise InputError(f"The seed must be 0 or more, not {rng}.")
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError):
        raise InputError(f"rng takes a whole number or a NumPy generator, not {rng!r}.") from None


def stream(seed: int, *task: int) -> np.random.Generator:
    """The generator of one task, the same whichever worker runs it and when."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=task))
