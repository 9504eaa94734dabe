"""Loads and compiles the numerical code while the server starts and the browser opens."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module

from streamlit import net_util

kernels_ready = threading.Event()


def load_pandas() -> None:
    """Call before drawing: Plotly fails on a pandas that another thread is still importing."""
    import_module("pandas")


def _warm_up() -> None:
    load_pandas()
    from marlr_core.simulation.scenario import Scenario
    from marlr_core.simulation.study import study_run

    study_run(Scenario(), seed=0, index=0)
    kernels_ready.set()
    # Each full collection would else walk all the libraries' objects, while every visitor waits.
    gc.freeze()


@asynccontextmanager
async def warming_up(app: object) -> AsyncIterator[None]:
    """The server's lifespan."""
    # When another site's page tries to connect, Streamlit would ask a web service for our address.
    net_util.get_external_ip = cache(lambda: None)
    threading.Thread(target=_warm_up, name="marlr-warm-up", daemon=True).start()
    yield
