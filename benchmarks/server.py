"""A real dashboard on loopback, for the benchmarks that visit one."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import environ
from socket import create_server


@contextmanager
def dashboard(environment: Mapping[str, str] | None = None) -> Iterator[tuple[int, int]]:
    """Start `marlr` and yield its port and process id. Raises if it crashed or logged an error."""
    with create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "marlr_core", "--no-browser", f"--port={port}"]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, env={**environ, **(environment or {})}
        ) as process,
    ):
        try:
            assert process.stdout
            process.stdout.readline()  # It prints its address once it listens.
            yield port, process.pid
            crashed = process.poll() is not None
        finally:
            process.kill()
        log.seek(0)
        errors = log.read()
    if crashed or "Traceback" in errors:
        raise RuntimeError(f"The server failed:\n{errors}")
