"""The server's lifespan: the numerical code loads while the browser opens, and uploads end."""

import asyncio
import gc
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from importlib import import_module

from streamlit import net_util

from marlr_core.dashboard.memory import free_departed

kernels_ready = threading.Event()

# A network with every edge needs first the kernels that the first page needs last.
_COMPILE_FROM_THE_END = """
from marlr_core.simulation.scenario import Scenario
from marlr_core.simulation.study import study_run
study_run(Scenario("dense"), seed=0, index=0)
"""


def load_pandas() -> None:
    """Call before drawing: Plotly fails on a pandas that another thread is still importing."""
    import_module("pandas")


def _warm_up() -> None:
    try:
        load_pandas()
        from marlr_core.simulation.scenario import Scenario
        from marlr_core.simulation.study import study_run

        with _second_compiler():
            study_run(Scenario(), seed=0, index=0)
        kernels_ready.set()
    finally:
        # Each full collection would else walk all the libraries' objects while every visitor waits.
        gc.freeze()
        gc.enable()


@contextmanager
def _second_compiler() -> Iterator[None]:
    """On the very first start another core fills the cache too. A process has only one compiler."""
    from joblib import cpu_count

    from marlr_core import likelihood
    from marlr_core.kernels import has_empty_cache

    if cpu_count() < 2 or not has_empty_cache(likelihood):
        yield
        return
    # -P, or a file in the user's working folder could stand in for a library.
    command = [sys.executable, "-P", "-c", _COMPILE_FROM_THE_END]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@asynccontextmanager
async def warming_up(app: object) -> AsyncIterator[None]:
    # When another site's page tries to connect, Streamlit would ask a web service for our address.
    net_util.get_external_ip = cache(lambda: None)
    gc.disable()  # Until the code is loaded: looking for garbage takes a fifth of that time.
    threading.Thread(target=_warm_up, name="marlr-warm-up", daemon=True).start()
    freeing = asyncio.create_task(free_departed())
    yield
    freeing.cancel()
