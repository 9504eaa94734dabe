"""The `--scheduler` option, which sends the core's tasks to a Dask cluster."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager

from marlr_core.errors import InputError

_CONNECT_SECONDS = 5


def add_scheduler_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, whose workers have marlr installed",
    )


@contextmanager
def workers(scheduler: str | None) -> Iterator[None]:
    """Run the core calls made inside on the cluster at `scheduler`, or on this machine."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    from joblib import parallel_config

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client, parallel_config(backend="dask"):
        yield
