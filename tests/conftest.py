import os
from pathlib import Path

import pytest

import classifier
from classifier.workspace import Workspace
from tests.builders import QUICK, write_shapes

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """No test touches the real data folder."""
    monkeypatch.setenv("CNN_WORKBENCH_HOME", str(tmp_path / "home"))
    return Workspace.default()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip(f"the public datasets are not in {SHARED_DATA}")
    return SHARED_DATA


@pytest.fixture(scope="session")
def shapes_folder(tmp_path_factory):
    return write_shapes(tmp_path_factory.mktemp("source") / "shapes")


@pytest.fixture
def shapes(shapes_folder, workspace):
    return classifier.load_dataset(shapes_folder)


@pytest.fixture(scope="session")
def trained(shapes_folder, tmp_path_factory):
    """A finished run in a workspace of its own. Tests must not change it."""
    home = Workspace(tmp_path_factory.mktemp("trained"))
    return classifier.train(shapes_folder, workspace=home, **QUICK)
