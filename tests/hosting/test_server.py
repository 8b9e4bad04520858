import http.client
import sys

import psutil
import pytest

from benchmarks.harness import COMMAND, ROOT, Server
from tests.builders import has_ended, interpreter, spare_workers, wait_for

STREAMLIT_RUN = (sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port")


def status(server, path, host="localhost"):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("GET", path, headers={"Host": host})
    return connection.getresponse().status


def assert_safe(server):
    if sys.platform == "win32":  # Wine doesn't know which process a socket belongs to.
        listening = [c for c in psutil.net_connections() if c.laddr.port == server.port]
    else:
        listening = interpreter(server.process.pid).net_connections()
    assert {c.laddr.ip for c in listening if c.status == "LISTEN"} == {"127.0.0.1"}
    for path in ("/", "/train", "/_stcore/health", "/api/plotly.js"):
        assert (status(server, path), status(server, path, "other.example")) == (200, 400)


def test_the_command_is_safe_and_leaves_no_process(workspace):
    with Server(workspace.root) as server:
        assert_safe(server)
        assert status(server, "/api/datasets/00000000/0.jpg") == 404
        assert status(server, "/api/runs/00000000/curves.csv") == 404
        spares = spare_workers(server)
    wait_for(lambda: all(map(has_ended, spares)))


@pytest.mark.parametrize("inside_checkout", [True, False])
def test_streamlit_run_is_safe_from_any_folder(workspace, tmp_path, inside_checkout):
    with Server(workspace.root, STREAMLIT_RUN, ROOT if inside_checkout else tmp_path) as server:
        assert_safe(server)


@pytest.mark.skipif(sys.platform == "win32", reason="it takes a shell script as the browser")
@pytest.mark.parametrize(
    "command", [(*COMMAND, "--port"), STREAMLIT_RUN], ids=["ours", "streamlit"]
)
def test_a_first_launch_asks_for_no_email_and_opens_the_browser(
    command, workspace, tmp_path, monkeypatch
):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o755)
    settings = {"HOME": tmp_path, "BROWSER": browser, "STREAMLIT_SERVER_HEADLESS": "false"}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    # With no input to read, a prompt would end the server before it listens.
    with Server(workspace.root, command) as server:
        address = wait_for(lambda: opened.exists() and opened.read_text().strip())
    assert address == f"http://localhost:{server.port}"
