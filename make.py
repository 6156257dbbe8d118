"""Sets up .venv and runs a task in it, on any system: python make.py install|demo|test|lint

The Makefile only calls this. Windows has no make, so there it is: py make.py demo
"""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

VENV = Path(".venv")
TASKS = {
    "install": [],
    "demo": [["photograft", "demo"]],
    "test": [["python", "-m", "pytest", "-n", "auto", "--maxprocesses=4", "--dist=loadfile"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
}


def install():
    """Unless .venv is newer than the lists of dependencies."""
    stamp, lists = VENV / "installed", (Path("pyproject.toml"), Path("requirements.lock"))
    if stamp.exists() and all(file.stat().st_mtime <= stamp.stat().st_mtime for file in lists):
        return
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        other = "py -3.13 make.py demo" if os.name == "nt" else "make demo PYTHON=python3.13"
        sys.exit(f"photograft needs Python 3.11 to 3.13. Name one of those, as in: {other}")
    if sys.platform == "linux" and not find_spec("ensurepip"):  # Debian packs it apart.
        run("sh", "scripts/apt-install.sh", "python3-venv")
    print("Installing photograft and its libraries into .venv. It takes a few minutes.", flush=True)
    run(sys.executable, "-m", "venv", VENV)
    pip = installed("python"), "-m", "pip", "install", "--quiet"
    run(*pip, "--requirement", "requirements.lock")
    run(*pip, "--no-deps", "--editable", ".")
    stamp.touch()


def installed(program):
    return VENV / (f"Scripts/{program}.exe" if os.name == "nt" else f"bin/{program}")


def run(*command):
    if status := subprocess.run([*map(str, command)]).returncode:
        sys.exit(status)


def main(arguments):
    if len(arguments) != 1 or arguments[0] not in TASKS:
        sys.exit(f"Name one task: {', '.join(TASKS)}.")
    os.chdir(Path(__file__).resolve().parent)
    install()
    if sys.platform == "linux":
        run("sh", "scripts/install-qt-libraries.sh")
    if arguments == ["test"]:
        # The processes already fill the cores, so threads in the linear algebra would only wait.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for program, *options in TASKS[arguments[0]]:
        run(installed(program), *options)


if __name__ == "__main__":
    main(sys.argv[1:])
