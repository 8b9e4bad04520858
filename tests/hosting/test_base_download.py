"""A base's first download, from a stand-in for the hub that drops connections."""

import hashlib
import random
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from classifier.core.errors import PretrainedBaseError
from classifier.core.threads import no_progress
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import SMALL

MB = 10**6
WEIGHTS = random.Random(0).randbytes(4 * MB)
BASE = replace(SMALL, size=len(WEIGHTS), sha256=hashlib.sha256(WEIGHTS).hexdigest())


class Hub(BaseHTTPRequestHandler):
    """Redirects to the file, as the real one does. Each connection sends its allowance of bytes."""

    def do_GET(self):
        hub = self.server
        if self.path != "/file":
            return self.answer(302, {"Location": "/file"})
        if not hub.allowances:
            return self.answer(503, {})
        hub.starts.append(start := int(self.headers["Range"].strip("bytes=-")))
        content = hub.content[start:] if hub.has_ranges else hub.content
        self.answer(206 if hub.has_ranges else 200, {"Content-Length": len(content)})
        return self.wfile.write(content[: hub.allowances.pop(0)])

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.content, hub.has_ranges, hub.starts = WEIGHTS, True, []
        address = f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/{{revision}}/{{filename}}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


@pytest.fixture
def files(workspace):
    return BaseFiles(workspace, BASE)


def test_a_dropped_connection_is_taken_up_and_each_megabyte_counts_once(hub, files):
    hub.allowances, reports = [MB, 2 * MB, MB], []
    assert files.fetch(lambda task, *counts: reports.append(counts)).read_bytes() == WEIGHTS
    assert hub.starts == [0, MB, 3 * MB]
    assert reports == sorted(reports)
    assert set(reports) == {(done, 4) for done in range(5)}


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_failed_download_says_so_and_the_next_goes_on_from_there(has_ranges, hub, files):
    hub.allowances, hub.has_ranges = [3 * MB], has_ranges
    with pytest.raises(PretrainedBaseError, match=r"can't be downloaded.*try again"):
        files.fetch(no_progress)
    assert not files.weights.exists()
    hub.allowances = [4 * MB]
    assert files.fetch(no_progress).read_bytes() == WEIGHTS
    assert hub.starts == [0, 3 * MB]
    assert list(files.folder.iterdir()) == [files.weights]


@pytest.mark.parametrize(
    "content", [b"<h1>Sign in to the school's network</h1>", bytes(4 * MB)], ids=["page", "zeros"]
)
def test_what_is_not_the_weights_is_dropped(content, hub, files):
    hub.content, hub.allowances = content, [4 * MB]
    with pytest.raises(PretrainedBaseError, match="arrived damaged"):
        files.fetch(no_progress)
    assert not any(files.folder.iterdir())
