"""The decorator for compiled loops, and where their machine code is kept."""

import hashlib
import inspect
import os
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_CONFIG_LOCK = threading.Lock()
# No `parallel=True`: called from two threads it aborts the process. No `fastmath`: we need inf.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL. A kernel may call kernels of its own folder only."""
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    if folder is None:
        return cast(Function, numba.njit(**_OPTIONS)(function))
    # numba reads this setting while decorating, so the caller's own kernels are not redirected.
    with _CONFIG_LOCK:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
        finally:
            numba.config.CACHE_DIR = previous


@cache
def _cache_folder(source_folder: Path) -> Path | None:
    """A writable folder named after all the kernel sources beside this one, if there is any.

    numba would keep a stale kernel when one that it calls changes in another file.
    """
    sources = (path.read_bytes() for path in sorted(source_folder.glob("*.py")))
    digest = hashlib.sha256(b"".join(source for source in sources if b"@kernel" in source))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("marlr"))
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
