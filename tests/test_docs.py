"""The samples in the docs run as they are written."""

import re
import shlex
import subprocess
import sys

import pytest

from benchmarks.harness import COMMAND, ROOT
from classifier import presets
from classifier.cli.settings_file import read_settings
from tests.builders import write

PAGES = ["README.md", "docs/reference.md"]


def samples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    write(tmp_path, ["photos/mine.png"])
    return lambda *words: subprocess.check_output(words, cwd=tmp_path, text=True)


@pytest.mark.parametrize("page", PAGES)
def test_commands(page, run):
    lines = "".join(samples(page, "sh")).splitlines()
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("cnn-workbench")]
    assert "mine.png" in "".join(run(*COMMAND, *words) for words in commands)


@pytest.mark.parametrize(("page", "start"), [(PAGES[0], "photos/mine.png "), (PAGES[1], "9 0.")])
def test_python(page, start, run):
    [program] = samples(page, "python")
    assert run(sys.executable, "-c", program).startswith(start)


def test_the_settings_file(shapes, tmp_path):
    [text] = samples("docs/reference.md", "toml")
    changes = read_settings(write(tmp_path, {"settings.toml": text.encode()}) / "settings.toml")
    settings = presets.resolve(changes.pop("preset"), shapes, changes)
    assert [block.kernel for block in settings.blocks] == [5, 3]
