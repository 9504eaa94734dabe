"""`marlr`: start the dashboard and open it in a browser."""

import socket
import threading
import time
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from marlr_core.errors import InputError

_LOOPBACK = "127.0.0.1"
_EVERY_INTERFACE = "0.0.0.0"
_USUAL_PORTS = range(8501, 8601)


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("dashboard")
    group.add_argument("--port", type=int, help="default: the first free one from 8501")
    group.add_argument("--no-browser", action="store_true", help="don't open a browser")
    group.add_argument(
        "--share",
        action="store_true",
        help="let anyone on your network use the dashboard, without password or encryption",
    )


def run(args: Namespace) -> None:
    from streamlit.net_util import get_internal_ip
    from streamlit.web.cli import main as streamlit

    address = _EVERY_INTERFACE if args.share else _LOOPBACK
    port = free_port(address, args.port)
    lines = [f"marlr is at http://{_LOOPBACK}:{port}"]
    if args.share:
        lines.append(f"Anyone on your network can open it at http://{get_internal_ip()}:{port}")
    lines.append("Press Ctrl-C to stop it.")
    threading.Thread(target=_announce, args=(port, lines, not args.no_browser), daemon=True).start()

    options = [
        f"--server.address={address}",
        f"--server.port={port}",
        # To print its own welcome on a shared server, Streamlit asks a web site for our address.
        "--logger.hideWelcomeMessage=true",
        "--logger.level=warning",
    ]
    # Called as a plain command, it would answer Ctrl-C with "Aborted!" and a status of failure.
    with streamlit.make_context("streamlit", ["run", str(app_path()), *options]) as context:
        streamlit.invoke(context)


def app_path() -> Path:
    """`app.py`: the copy that a wheel carries inside the package, or else the checkout's."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "_app" / "app.py"
    return packaged if packaged.exists() else package.parent / "app.py"


def free_port(address: str, wanted: int | None) -> int:
    """The wanted port if it can be had, or with none wanted the first usual one that can."""
    if wanted is not None and not 0 < wanted < 2**16:
        raise InputError(f"A port is a number from 1 to 65535, not {wanted}.")
    for port in _USUAL_PORTS if wanted is None else [wanted]:
        with suppress(OSError), socket.create_server((address, port)):
            return port
    raise InputError(
        f"Port {wanted or _USUAL_PORTS[0]} is in use or reserved. Choose another with --port."
    )


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0


def _announce(port: int, lines: list[str], open_browser: bool) -> None:
    while not is_listening(port):
        time.sleep(0.05)
    print(*lines, sep="\n", flush=True)
    if open_browser:
        webbrowser.open(f"http://{_LOOPBACK}:{port}")
