import gc
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import classifier
from classifier.core.workspace import Workspace
from classifier.jobs.workers import ENVIRONMENT
from classifier.models.pretrained.bases.catalog import SMALL, USUAL_BASES
from tests.builders import QUICK, train_here, write_shapes

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

os.environ.update(ENVIRONMENT)  # For the tests that use TensorFlow in this process.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every command compiles the package again.
gc.set_threshold(50_000)  # With TensorFlow loaded, frequent collections take a tenth of the time.

NOT_QUICK = {"browser", "fetched_bases", "npm_file", "shared_data"}
"""Fixtures that need Chromium, the network or the public datasets."""


def pytest_addoption(parser):
    parser.addoption(
        "--quick",
        action="store_true",
        help="leave out tests that need a browser, a download or another Python, or are slow",
    )


def pytest_ignore_collect(collection_path, config):
    if config.getoption("quick") and collection_path == Path(__file__).with_name("browser"):
        return True
    return None


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)


def is_quick(item):
    return NOT_QUICK.isdisjoint(item.fixturenames) and not item.get_closest_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Starting a command, a server or a worker takes seconds. Shared fixtures may still do it."""
    start = subprocess.Popen.__init__

    def start_unless_python(self, args, *rest, **options):
        if args[0] == sys.executable and threading.current_thread() is threading.main_thread():
            pytest.skip("it starts another Python, so it is not quick")
        start(self, args, *rest, **options)

    with pytest.MonkeyPatch.context() as patch:
        if item.config.getoption("quick"):
            patch.setattr(subprocess.Popen, "__init__", start_unless_python)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.config.getoption("quick"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """No test touches the real data folder."""
    monkeypatch.setenv("CNN_WORKBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CNN_WORKBENCH_BASES", raising=False)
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


@pytest.fixture(scope="session")
def fetched_bases(request, tmp_path_factory):
    """A copy of the bases that pytest's cache keeps converted, since tests may damage them."""
    if request.config.getoption("quick"):  # A test has asked for it in mid-run.
        pytest.skip("it needs the bases, so it is not quick")
    home = Workspace(request.config.cache.mkdir("bases"))
    try:
        classifier.fetch_bases(workspace=home)
    except classifier.WorkbenchError as error:
        if "can't be downloaded" not in str(error):
            raise
        pytest.skip(str(error))
    return shutil.copytree(home.bases, tmp_path_factory.mktemp("bases") / "bases")


@pytest.fixture
def bases(fetched_bases, monkeypatch):
    """Makes every base ready, for any workspace."""
    monkeypatch.setenv("CNN_WORKBENCH_BASES", str(fetched_bases))
    return fetched_bases


@pytest.fixture(scope="session")
def shapes_beside_the_bases(fetched_bases, shapes_folder):
    return classifier.load_dataset(shapes_folder, workspace=Workspace(fetched_bases.parent))


@pytest.fixture(scope="session")
def runs_by_base(shapes_beside_the_bases):
    names = [*(base.name for base in USUAL_BASES), "joined"]
    return {name: train_here(shapes_beside_the_bases, "fast", base=name) for name in names}


@pytest.fixture
def on_base(runs_by_base, bases):
    """A finished run for each choice of base. Tests must not change them."""
    return runs_by_base


@pytest.fixture(scope="session")
def fine_tuned(shapes_beside_the_bases):
    """Its head has hardly begun, which leaves fine-tuning something to gain."""
    changes = {"epochs": 1, "learning_rate": 1e-4, "fine_tune_stages": 1, "fine_tune_epochs": 2}
    return train_here(shapes_beside_the_bases, "fast", base=SMALL.name, **changes)
