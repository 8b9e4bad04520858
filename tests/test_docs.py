"""The samples in the docs run as they are written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.harness import COMMAND, ROOT
from classifier.cli.arguments import parse
from classifier.cli.settings_file import read_settings
from classifier.models import presets
from tests.builders import write

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def samples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    return [shlex.split(line, comments=True) for line in "".join(samples(page, "sh")).splitlines()]


def documented_certificate(folder):
    """The classroom guide's certificate and key, for loopback."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    [words] = [words for words in commands("docs/classroom.md") if words[0] == "openssl"]
    words = [word.replace("192.168.1.20", "127.0.0.1") for word in words]
    if sys.platform == "win32":
        words += ["-config", "NUL"]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    write(tmp_path, ["photos/mine.png"])
    programs = {"cnn-workbench": COMMAND, "python": [sys.executable]}
    return lambda program, *words: subprocess.check_output(
        [*programs.get(program, [program]), *words], cwd=tmp_path, text=True
    )


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", ["mine.png"]),
        ("docs/reference.md", ["mine.png", "right on 1,200 images (validation)"]),
        ("docs/exports.md", ['"probabilities"', "Conv2D", "with 1 run"]),
        ("docs/lesson.md", ["It is overfitting"]),
    ],
)
def test_commands(page, printed, run, request):
    if "predict imagenet" in (ROOT / page).read_text("utf-8"):
        request.getfixturevalue("bases")
    ours = [w for w in commands(page) if w[0] in ("cnn-workbench", "python") and "venv" not in w]
    output = "".join(run(*words) for words in ours)
    assert [text for text in printed if text not in output] == []


def test_the_classroom_s_commands(run, bases):
    """`tests/hosting` and `tests/browser/test_hosting.py` run those that serve."""
    for words in commands("docs/classroom.md"):
        if words[1] == "app":
            assert parse(words[1:]).share
        elif words[0] == "cnn-workbench":
            run(*words)


def test_the_certificate_outlasts_two_school_years(tmp_path):
    certificate, _ = documented_certificate(tmp_path)
    seconds = str(2 * 365 * 24 * 3600)
    subprocess.run(["openssl", "x509", "-in", certificate, "-checkend", seconds], check=True)


@pytest.mark.parametrize(
    ("page", "start"),
    [("README.md", f"{Path('photos/mine.png')} "), ("docs/reference.md", "9 (0.")],
)
def test_python(page, start, run):
    [program] = samples(page, "python")
    assert run("python", "-c", program).startswith(start)


def test_the_settings_file(shapes, tmp_path):
    [text] = samples("docs/reference.md", "toml")
    changes = read_settings(write(tmp_path, {"settings.toml": text.encode()}) / "settings.toml")
    settings = presets.resolve(changes.pop("preset"), shapes, changes)
    assert [block.kernel for block in settings.blocks] == [5, 3]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        content = (page.parent / file if file else page).read_bytes().lower().replace(b" ", b"-")
        assert f"#-{anchor}\n".encode() in content.translate(None, b"(`)") or not anchor
