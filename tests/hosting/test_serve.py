"""`cnn-workbench serve`, as a real process on loopback."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

import classifier
from benchmarks.harness import COMMAND
from classifier.classroom import network
from classifier.cli.arguments import parse
from classifier.cli.model_server import MAX_UPLOAD_MB, public_urls
from tests.builders import interpreter

pytestmark = pytest.mark.slow


@contextmanager
def serving(run, *flags):
    """Yields the process, and the link that it prints."""
    command = [*COMMAND, "serve", run.name, "--port", "0", *flags]
    settings = os.environ | {"CNN_WORKBENCH_HOME": str(run.workspace.root)}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stdout if "Ctrl-C" in line)
            yield interpreter(process.pid), re.search(r"http\S+", line)[0]
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def served(trained):
    with serving(trained) as (process, link), httpx2.Client(base_url=link, timeout=60) as client:
        yield process, client


@pytest.fixture
def photo(shapes_folder):
    return shapes_folder / "test" / "disc" / "0.png"


def test_a_body_and_a_form_get_the_app_s_answer_without_tensorflow(served, trained, photo):
    process, client = served
    ours = classifier.predict(trained, photo)[0].summary()
    del ours["path"], ours["nearest"]
    assert client.post("predict", content=photo.read_bytes()).json() == ours
    assert client.post("predict", files={"image": photo.read_bytes()}).json() == ours
    libraries = [Path(each.path).as_posix() for each in process.memory_maps()]
    assert any("/ai_edge_litert/" in path for path in libraries)
    assert not any("/site-packages/tensorflow/" in path for path in libraries)


def test_bad_uploads_are_refused_with_a_reason(served, photo):
    _, client = served
    content, megabyte = photo.read_bytes(), bytes(2**20)
    for request, status, reason in (
        ({}, 400, "No image arrived"),
        ({"files": {"a": content, "b": content}}, 400, "Too many files"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data"}}, 400, "boundary"),
        ({"json": {"image": "x"}}, 415, "not a JPEG"),
        ({"content": content[:90]}, 422, "cut short"),
        ({"content": megabyte * (MAX_UPLOAD_MB + 1)}, 413, "at most 32 MB"),
        ({"content": iter([megabyte] * (MAX_UPLOAD_MB + 1))}, 413, "at most 32 MB"),
    ):
        response = client.post("predict", **request)
        assert (response.status_code, reason in response.json()["error"]) == (status, True)
    assert client.get("predict").status_code == 405
    assert client.post("predict", content=content).json()["label"] == "disc"


def test_it_serves_only_its_own_computer(served):
    process, client = served
    assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    assert client.get("").status_code == 200
    assert client.get("", headers={"host": "other.example"}).status_code == 400
    assert client.get("", headers={"x-forwarded-for": "192.0.2.1"}).status_code == 403


def test_a_taken_port_is_one_clear_line(served, trained, monkeypatch):
    monkeypatch.setenv("CNN_WORKBENCH_HOME", str(trained.workspace.root))
    command = [*COMMAND, "serve", trained.id, "--port", str(served[1].base_url.port)]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert "Choose another with --port" in failed.stderr.splitlines()[-1]


def test_a_shared_model_has_a_link_for_each_network(monkeypatch):
    monkeypatch.setattr(network, "own_addresses", lambda: ["10.8.0.2", "192.168.1.20"])
    arguments = parse(["serve", "first", "--share"])
    assert public_urls(arguments, "0.0.0.0", 80) == ["http://10.8.0.2:80", "http://192.168.1.20:80"]
    assert public_urls(arguments, "192.168.1.20", 80) == ["http://192.168.1.20:80"]


def test_a_shared_model_needs_its_code(trained, photo):
    with serving(trained, "--share", "--address", "127.0.0.1") as (_, link):
        url, code = link.split("?code=")
        with httpx2.Client(base_url=url, timeout=60) as client:
            assert "disc" in client.get(link).text
            assert "Enter the code" in client.get("").text
            assert "disc" not in client.get("?code=wrong").text

            def status(**request):
                return client.post("predict", content=photo.read_bytes(), **request).status_code

            assert [status(), status(params={"code": "猫"})] == [403, 403]
            assert status(params={"code": code.lower()}) == 200
            assert status(headers={"authorization": f"Bearer {code}"}) == 200
