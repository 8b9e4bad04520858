"""The real download code, against a server on loopback."""

import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from classifier.core.errors import DatasetError
from classifier.data.importing import import_source
from classifier.data.layout.choices import Choices
from classifier.data.sources.downloads import Download, RemoteFile, open_download
from classifier.data.store.records import SplitPlan
from tests.builders import in_folders, write


@pytest.fixture
def served(tmp_path):
    """Two archives laid out as the rock, paper, scissors ones are, and their server."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    files = []
    for name, kind in (("rps", "zip"), ("rps-test-set", "gztar")):
        folder = write(tmp_path / name, in_folders(f"{name}/rock", f"{name}/paper", count=5))
        archive = Path(shutil.make_archive(folder, kind, folder))
        url = f"http://127.0.0.1:{server.server_port}/{archive.name}"
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        files.append(RemoteFile(url, archive.stat().st_size, digest))
    yield Download("Hands", "", "Made by this test.", tuple(files)), server
    server.shutdown()
    server.server_close()


def fetch(download, workspace, progress=lambda *_: None):
    with open_download(download, workspace, progress) as source:
        return import_source(workspace, source, Choices(), SplitPlan())


def test_a_download_becomes_a_credited_dataset(served, workspace):
    reports = []
    dataset = fetch(served[0], workspace, lambda *report: reports.append(report))
    assert (dataset.name, dataset.about.credit) == ("Hands", "Made by this test.")
    assert dataset.counts["test"] == {"paper": 5, "rock": 5}
    assert reports[-1] == ("Downloading megabytes", 1, 1)
    assert list((workspace.root / "scratch").iterdir()) == []


@pytest.mark.parametrize(
    ("fault", "message"),
    [("checksum", "wrong checksum"), ("missing", "404"), ("offline", "you are online")],
)
def test_a_failed_download_is_explained_and_leaves_nothing(served, workspace, fault, message):
    download, server = served
    first, second = download.files
    if fault == "offline":
        server.shutdown()
        server.server_close()
    else:
        changes = {"sha256": "0" * 64} if fault == "checksum" else {"url": f"{second.url}.gone"}
        download = replace(download, files=(first, replace(second, **changes)))
    with pytest.raises(DatasetError, match=message):
        fetch(download, workspace)
    assert [path for path in workspace.root.rglob("*") if path.is_file()] == []
