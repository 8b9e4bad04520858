"""The published ranges, the lock and the supported systems agree."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

import run
from benchmarks.harness import ROOT

SYSTEMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "windows", "aarch64-apple-darwin")


def uv(*words, cwd=ROOT, **settings):
    command = [sys.executable, "-m", "uv", *words]
    subprocess.run(command, cwd=cwd, env=os.environ | settings, check=True)


def test_the_launcher_and_the_package_name_the_same_pythons():
    allowed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
        "requires-python"
    ]
    versions = [f"3.{minor}" for minor in range(8, 20)]
    assert tuple(SpecifierSet(allowed).filter(versions)) == run.SUPPORTED
    assert f'# requires-python = "{allowed}"' in (ROOT / "run.py").read_text("utf-8")


def test_an_environment_without_a_supported_python_is_made_again(monkeypatch):
    calls = []
    monkeypatch.setattr(run, "uv", lambda *words: calls.append(words[:2]))
    monkeypatch.setattr(run, "program", lambda *_: sys.executable)
    run.install("requirements.txt")
    assert calls == [("pip", "install")]
    monkeypatch.setattr(run, "SUPPORTED", ("3.99",))
    run.install("requirements.txt")
    assert calls[1:] == [("venv", "--clear"), ("pip", "install")]


def test_locking_again_changes_nothing(tmp_path):
    for name in ("pyproject.toml", "README.md", *run.LOCKS):
        shutil.copy(ROOT / name, tmp_path)
    for name, options in run.LOCKS.items():
        uv(*run.COMPILE, *options, "--output-file", name, cwd=tmp_path)
        assert (tmp_path / name).read_text() == (ROOT / name).read_text(), "Run `make lock`."


@pytest.mark.parametrize("python", run.SUPPORTED)
@pytest.mark.parametrize("system", SYSTEMS)
def test_every_locked_package_has_a_wheel(system, python):
    words = (
        "pip",
        "compile",
        "-q",
        "--no-deps",
        "--only-binary",
        ":all:",
        "--python-version",
        python,
    )
    # The developers' ONNX Runtime needs a later macOS than the app does.
    for name, macos in (("requirements.txt", "13.0"), ("requirements-dev.txt", "14.0")):
        uv(*words, "--python-platform", system, name, MACOSX_DEPLOYMENT_TARGET=macos)
