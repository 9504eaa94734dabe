"""Install marlr on first use and start it, with nothing but Python and pip.

python run.py            opens the dashboard; any arguments go to `marlr`
python run.py --tests    runs the tests

It installs into the active virtual environment, or else into `.venv` beside this file.
"""

import os
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def installed_python(extras: str) -> str:
    """The Python of an environment that has this checkout and its dependencies."""
    if sys.prefix != sys.base_prefix:
        home, python = Path(sys.prefix), sys.executable
    else:
        home = ROOT / ".venv"
        if not (home / "pyvenv.cfg").exists():
            venv.create(home, symlinks=sys.platform != "win32")
        python = str(Path(sysconfig.get_path("scripts", "venv", {"base": str(home)}), "python"))
        python += sysconfig.get_config_var("EXE")

    # pip needs the network, so it runs again only when there is something new to install.
    receipt = home / f"marlr{extras}.installed"
    wanted = bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if not receipt.exists() or receipt.read_bytes() != wanted:
        pip = [sys.executable, "-m", "pip", "--python", python]
        install = [*pip, "install", "--editable", f".{extras}"]
        if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
            sys.exit("marlr could not be installed. pip says why above.")
        receipt.write_bytes(wanted)
    return python


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--tests"]:
        command, folder = [installed_python("[test]"), "-m", "pytest", *arguments[1:]], ROOT
    else:
        command, folder = [installed_python(""), "-m", "marlr_core", *arguments], None
    # `marlr` is not on the PATH here, so a report's command must name this script.
    environment = os.environ | ({} if folder else {"MARLR_RUN_SCRIPT": sys.argv[0]})
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the command, which ends.
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        return process.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
