"""The installed command works away from the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distributions

import pytest
from packaging.requirements import Requirement
from playwright.sync_api import expect

from benchmarks.harness import ROOT, Server, press
from run import program
from tests.hosting.test_server import assert_safe


def call(*words, cwd):
    return subprocess.check_output(list(map(str, words)), cwd=cwd, text=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A commit of the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(
        ROOT,
        folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".git", "*venv", ".uv", ".*cache"),
    )
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for words in (("init", "-q"), ("add", "-A"), (*identity, "commit", "-qm", "Test")):
        call("git", *words, cwd=folder)
    return folder


def install(target, environment):
    venv.create(environment)
    [packages] = environment.glob("**/site-packages")
    # The dependencies are borrowed from this environment, which saves a large download.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = ("-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation")
    call(program(environment, "python"), *pip, "--no-compile", target, cwd=environment)
    [installed] = distributions(path=[str(packages)])
    return packages, installed


def contents_of(installed):
    hashes = {file: file.hash.value for file in installed.files if file.parts[0] == "classifier"}
    return hashes, installed.requires, installed.read_text("entry_points.txt")


def test_the_installed_command_trains_and_serves(repository, browser, workspace, tmp_path):
    """It is installed from a wheel. Installing from git must give the very same files."""
    call(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, cwd=repository)
    [wheel], environment = tmp_path.glob("*.whl"), tmp_path / "environment"
    packages, installed = install(wheel, environment)
    _, from_git = install(f"git+{repository.as_uri()}", tmp_path / "from-git")
    assert contents_of(from_git) == contents_of(installed)
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    required = (line for line in installed.requires if "extra ==" not in line)
    assert set(map(Requirement, required)) == set(map(Requirement, listed))
    assert {path.name for path in packages.iterdir() if not path.suffix} == {"classifier"}

    command = program(environment, "cnn-workbench")
    words = ("train", "fashion-mnist", "--preset", "tiny", "--epochs", 1, "--json")
    assert json.loads(call(command, *words, cwd=tmp_path))["test_accuracy"] > 0.6
    with (
        Server(workspace.root, (command, "--port"), tmp_path) as server,
        browser.new_page() as page,
    ):
        assert_safe(server)
        page.goto(f"{server.url}/train")
        expect(page.locator(".js-plotly-plot")).to_be_visible()
        press(page, "Try it")
        expect(page.locator(".wb-prediction")).to_have_count(12)
