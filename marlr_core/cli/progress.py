"""The core's progress callback, as a bar on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from marlr_core.parallel import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a callback that draws on standard error, if that is a terminal."""
    with tqdm(disable=None, leave=False, delay=0.5, unit="") as bar:
        current = ""

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal current
            if stage != current:
                current = stage
                bar.set_description(stage, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        yield progress
