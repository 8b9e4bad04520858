import pytest
from playwright.sync_api import expect

from benchmarks import harness
from classifier.runs import queue

expect.set_options(timeout=45_000)


@pytest.fixture(scope="package")
def browser():
    if not harness.find_chromium():
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    with harness.chromium() as browser:
        yield browser


@pytest.fixture
def server(browser, workspace):
    with harness.Server(workspace.root) as server:
        yield server
    for run in queue.active_runs(workspace):
        queue.delete(run)


@pytest.fixture
def page(browser, server):
    """Fails the test if a script throws, or the page asks for anything beyond the server."""
    page = browser.new_page(viewport={"width": 1280, "height": 720}, base_url=server.url)
    page.set_default_timeout(45_000)
    faults = []
    page.on("pageerror", faults.append)
    local = (server.url, "data:", "blob:")
    page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
    yield page
    page.close()
    assert faults == []
