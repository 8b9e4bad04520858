# /// script
# requires-python = ">=3.11,<3.14"
# ///
"""Install what is needed into .venv, and run it. The same on Windows, macOS and Linux.

    uv run run.py            the app
    uv run run.py train ...  any other `cnn-workbench` command
    uv run run.py quick      the quick tests
    uv run run.py test       all the tests
    uv run run.py dev        only install the developers' tools
    uv run run.py lock       rewrite the requirements files from pyproject.toml

`python run.py` does the same, with any Python from 3.8 on, and fetches uv if it is missing.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SUPPORTED = ("3.11", "3.12", "3.13")
PYTEST = ("pytest", "-n", "2", "--dist", "worksteal")
TESTS = {"test": PYTEST, "quick": (*PYTEST, "--quick", "-rfE")}
COMPILE = (
    *("pip", "compile", "pyproject.toml", "--quiet", "--universal", "--no-annotate"),
    *("--python-version", SUPPORTED[0], "--custom-compile-command", "uv run run.py lock"),
)
LOCKS = {
    "requirements-dev.txt": ("--extra", "cluster", "--extra", "onnx", "--group", "dev"),
    "requirements.txt": ("--constraints", "requirements-dev.txt"),
}


def main(task: str = "app", *words: str) -> None:
    if task == "lock":
        for name, options in LOCKS.items():
            uv(*COMPILE, *options, "--output-file", name, *words)
    elif task == "dev":
        install("requirements-dev.txt")
    elif task in TESTS:
        install("requirements-dev.txt")
        os.chdir(ROOT)
        hand_over(*TESTS[task], *words)
    else:
        install("requirements.txt")
        os.environ["PYTHONPATH"] = str(ROOT)
        hand_over("classifier", task, *words)


def install(requirements: str) -> None:
    """Takes a moment, and no network, when everything is there already."""
    python = program(ENVIRONMENT, "python")
    if not is_supported(python):
        wanted = sys.executable if is_supported(sys.executable) else SUPPORTED[-1]
        uv("venv", "--clear", "--seed", "--python", wanted, ENVIRONMENT)
    # Without bytecode, importing TensorFlow takes twice as long.
    uv("pip", "install", "--compile-bytecode", "--python", python, "-r", requirements)


def is_supported(python: str | Path) -> bool:
    question = [str(python), "-c", "import sys; print(*sys.version_info[:2], sep='.')"]
    try:
        return subprocess.check_output(question, text=True).strip() in SUPPORTED
    except (OSError, subprocess.CalledProcessError):
        return False


def program(environment: Path, name: str) -> Path:
    if sys.platform == "win32":
        return environment / "Scripts" / f"{name}.exe"
    return environment / "bin" / name


def uv(*words: str | Path) -> None:
    found = os.environ.get("UV") or shutil.which("uv") or own_uv()
    if subprocess.call([found, *words], cwd=ROOT):
        sys.exit("That failed. Check the network, and see docs/install.md for what is supported.")


def own_uv() -> Path:
    folder = ROOT / ".uv"
    if not program(folder, "uv").exists():
        venv.create(folder, clear=True, with_pip=True)
        if subprocess.call([program(folder, "python"), "-m", "pip", "install", "--quiet", "uv"]):
            sys.exit("uv could not be installed. Check the network, and try again.")
    return program(folder, "uv")


def hand_over(*words: str) -> None:
    """Run a module in the environment, so that Ctrl-C is its to answer."""
    command = [str(program(ENVIRONMENT, "python")), "-m", *words]
    if sys.platform == "win32":  # It can't replace a process.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
