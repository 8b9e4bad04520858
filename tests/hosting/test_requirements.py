"""The published ranges, the lock and the supported systems agree."""

import shutil
import subprocess
import sys
import tomllib
from itertools import product
from urllib.parse import unquote

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename
from packaging.version import Version

import run
from benchmarks.harness import ROOT

SYSTEMS = {
    "Linux x86_64": ("posix", "linux"),
    "Linux aarch64": ("posix", "linux"),
    "Windows AMD64": ("nt", "win32"),
    "Darwin arm64": ("posix", "darwin"),
}
"""Python's names for each supported system and processor."""
NEWEST_GLIBC = 28
# The developers' ONNX Runtime needs a later macOS than the app does.
MACOS = {"requirements.txt": (13, 0), "requirements-dev.txt": (14, 0)}


def uv(*words, cwd=ROOT):
    return subprocess.check_output([sys.executable, "-m", "uv", *words], cwd=cwd, text=True)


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


def installable_tags(system, machine, version, macos):
    if system == "Darwin":
        platforms = list(tags.mac_platforms(macos, machine))
    elif system == "Linux":
        platforms = [f"manylinux_2_{minor}_{machine}" for minor in range(5, NEWEST_GLIBC + 1)]
        platforms += [f"manylinux{name}_{machine}" for name in (1, 2010, 2014)]
    else:
        platforms = ["win_amd64"]
    interpreter = f"cp{version[0]}{version[1]}"
    return {
        *tags.cpython_tags(version, [interpreter], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    }


def without_a_wheel(packages, computer, python, macos):
    (system, machine), (os_name, platform) = computer.split(), SYSTEMS[computer]
    environment = {
        "os_name": os_name,
        "sys_platform": platform,
        "platform_system": system,
        "platform_machine": machine,
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    installable = installable_tags(system, machine, Version(python).release, macos)
    for package in packages:
        if "marker" not in package or Marker(package["marker"]).evaluate(environment):
            names = [
                unquote(wheel["url"]).rpartition("/")[2] for wheel in package.get("wheels", [])
            ]
            if all(installable.isdisjoint(parse_wheel_filename(name)[3]) for name in names):
                yield package["name"]


@pytest.mark.parametrize("lock", MACOS)
def test_every_locked_package_has_a_wheel(lock):
    """One resolution lists every wheel. One for each system would download them all."""
    options = ("--no-deps", "--universal", "--python-version", run.SUPPORTED[0])
    listing = uv("pip", "compile", "--format", "pylock.toml", *options, lock)
    packages = tomllib.loads(listing)["packages"]
    for computer, python in product(SYSTEMS, run.SUPPORTED):
        assert list(without_a_wheel(packages, computer, python, MACOS[lock])) == []
    assert "ai-edge-litert" in without_a_wheel(packages, "Darwin arm64", python, (11, 0))
