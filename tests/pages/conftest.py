"""The app without a browser, through Streamlit's AppTest."""

import shutil

import pytest
from streamlit.components.v2 import manifest_scanner
from streamlit.runtime.pages_manager import PagesManager
from streamlit.runtime.scriptrunner import script_runner
from streamlit.testing.v1 import AppTest, app_test
from streamlit.testing.v1.util import patch_config_options

import classifier
from classifier.core.locations import APP_FOLDER
from classifier.core.workspace import Workspace
from classifier.jobs.dispatcher import Dispatcher
from classifier.runs.run import list_runs
from tests.builders import QUICK, train_here
from ui import shell
from ui.server import access, lifespan


class CallableRunner(app_test.LocalScriptRunner):
    """AppTest can only run a script, and this app's entry point is a function."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self._script_entrypoint = shell.show


@pytest.fixture
def visit(workspace, monkeypatch):
    """`visit("train", dataset=...)` opens that address in a new session, and returns its AppTest.

    Runs that a page starts stay queued, and `train_here(run)` trains one.
    """
    monkeypatch.setattr(app_test, "LocalScriptRunner", CallableRunner)
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    # Each session would search every installed package for components, which takes half a second.
    monkeypatch.setattr(manifest_scanner, "scan_component_manifests", lambda *_, **__: [])
    # It would clear Keras's session after each draw. The app has none, but this process does.
    monkeypatch.setattr(script_runner, "_clean_problem_modules", lambda: None)
    monkeypatch.setattr(Dispatcher, "advance", lambda self: None)
    lifespan.dispatcher.cache_clear()

    def visit(page, **query):
        app = AppTest(APP_FOLDER / "app.py", default_timeout=120)
        app.query_params = query
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception
        return app

    with patch_config_options({"server.address": "127.0.0.1"}):
        yield visit
    lifespan.dispatcher.cache_clear()


@pytest.fixture
def sign_in(workspace, monkeypatch):
    """Shares the server. `sign_in("ann")` is a student, and `sign_in()` is the teacher."""
    monkeypatch.setenv("CNN_WORKBENCH_SHARE", "code")

    def sign_in(name=None):
        own = workspace.guest(name) if name else workspace
        monkeypatch.setattr(access, "admitted", lambda cookies: own)
        return own

    return sign_in


@pytest.fixture(scope="session")
def workspace_with_runs(shapes_folder, tmp_path_factory):
    home = Workspace(tmp_path_factory.mktemp("two-runs"))
    dataset = classifier.load_dataset(shapes_folder, workspace=home)
    for epochs in (1, 12):
        train_here(dataset, **QUICK | {"epochs": epochs})
    return home


@pytest.fixture
def runs(workspace_with_runs, workspace):
    """Two finished runs on the shapes, in the test's own workspace: of 12 epochs, and of one."""
    shutil.copytree(workspace_with_runs.root, workspace.root, dirs_exist_ok=True)
    return list_runs(workspace)
