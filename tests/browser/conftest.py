import os
import shutil
import subprocess
import tarfile

import pytest
from playwright.sync_api import expect

from benchmarks import fake_camera, harness
from classifier.jobs import queue

TIMEOUT = int(os.environ.get("BROWSER_TIMEOUT_MS", 45_000))
expect.set_options(timeout=TIMEOUT)


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    if not harness.find_chromium():
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    with harness.chromium(*fake_camera.flags(tmp_path_factory.mktemp("camera"))) as browser:
        yield browser


@pytest.fixture
def server(browser, workspace):
    with harness.Server(workspace.root) as server:
        yield server
    for run in queue.active_runs(workspace):
        queue.delete(run)


@pytest.fixture
def screen():
    return {"viewport": {"width": 1280, "height": 720}}


@pytest.fixture
def page(browser, server, screen):
    """Fails the test if a script throws, or the page asks for anything beyond the server."""
    page = browser.new_page(base_url=server.url, **screen)
    page.set_default_timeout(TIMEOUT)
    faults = []
    page.on("pageerror", faults.append)
    local = (server.url, "data:", "blob:")
    page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def tfjs_library(request):
    """tf.min.js from npm, kept in pytest's cache."""
    folder = request.config.cache.mkdir("tfjs")
    if not (library := folder / "package" / "dist" / "tf.min.js").exists():
        command = ["npm", "pack", "--silent", "@tensorflow/tfjs@4.22.0"]
        if not shutil.which("npm") or subprocess.run(command, cwd=folder).returncode:
            pytest.skip("@tensorflow/tfjs can't be fetched with npm")
        with tarfile.open(next(folder.glob("*.tgz"))) as package:
            package.extract("package/dist/tf.min.js", folder, filter="data")
    return library
