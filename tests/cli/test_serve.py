import os
import re
import signal
import socket
import subprocess
import sys
import tomllib
from urllib.request import ProxyHandler, build_opener

import pytest

from marlr_core.cli import serve
from marlr_core.cli.main import main


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        yield taken.getsockname()[1]


def test_a_busy_port_is_passed_over(busy_port, monkeypatch):
    monkeypatch.setattr(serve, "_USUAL_PORTS", range(busy_port, busy_port + 50))
    assert serve.free_port("127.0.0.1", None) > busy_port


def test_a_port_that_cannot_be_had_gets_one_message(busy_port, capsys):
    assert main(["--port", str(busy_port)]) == main(["--port", "70000"]) == 2
    assert capsys.readouterr().err.splitlines() == [
        f"marlr: Port {busy_port} is in use or reserved. Choose another with --port.",
        "marlr: A port is a number from 1 to 65535, not 70000.",
    ]


@pytest.mark.parametrize(
    ("flags", "address", "opened"),
    [
        ([], "127.0.0.1", ["http://127.0.0.1:8501"]),
        (["--share", "--no-browser"], "0.0.0.0", []),
    ],
)
def test_only_share_opens_the_server_to_the_network(flags, address, opened, monkeypatch, capsys):
    started, pages = [], []
    monkeypatch.setattr(
        "streamlit.web.cli.main_run.callback", lambda **given: started.append(given)
    )
    monkeypatch.setattr("streamlit.net_util.get_internal_ip", lambda: "192.0.2.7")
    monkeypatch.setattr("webbrowser.open", pages.append)
    monkeypatch.setattr(serve, "free_port", lambda address, wanted: 8501)
    monkeypatch.setattr(serve, "is_listening", lambda host, port: True)
    monkeypatch.setattr("os.environ", os.environ.copy())
    monkeypatch.setattr("threading.Thread.start", lambda thread: thread.run())
    assert main(flags) == 0
    assert [given["server_address"] for given in started] == [address]
    assert pages == opened
    link = re.search(r"http://192.0.2.7:8501/(\w{12})/", capsys.readouterr().out)
    assert bool(link) == ("--share" in flags)
    assert started[0]["server_baseUrlPath"] == (link and link[1])


@pytest.mark.parametrize("address", ["", "lecture hall"])
def test_sharing_at_no_address_gets_one_message(address, capsys):
    assert main(["--share", address]) == 2
    assert "is not an IPv4 address of this machine" in capsys.readouterr().err


def test_plain_streamlit_run_is_private_too():
    config = tomllib.loads((serve.app_path().parent / ".streamlit/config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["server"]["headless"]
    assert not config["browser"]["gatherUsageStats"]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C can't be sent to one Windows process")
def test_it_serves_from_any_folder_and_ends_quietly_on_ctrl_c(tmp_path):
    command = [sys.executable, "-m", "marlr_core", "--no-browser"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would pass on that it ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            url = process.stdout.readline().split()[-1]
            with build_opener(ProxyHandler({})).open(url) as response:
                assert response.status == 200
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors) == (130, "")


def test_help_loads_none_of_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "marlr_core", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "pandas", "numba", "streamlit"}
