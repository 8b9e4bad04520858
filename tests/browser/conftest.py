import os
import shutil
import subprocess
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock
from playwright.sync_api import expect

import classifier
from benchmarks import fake_camera, harness
from classifier.core.storage import link_or_copy
from classifier.core.workspace import Workspace
from classifier.jobs import queue
from tests.builders import QUICK, train_here

TIMEOUT = int(os.environ.get("BROWSER_TIMEOUT_MS", 45_000))
expect.set_options(timeout=TIMEOUT)
WITHOUT_WEBGL = """for (const { prototype } of [HTMLCanvasElement, OffscreenCanvas]) {
    const original = prototype.getContext;
    prototype.getContext = function (kind, ...rest) {
        return kind.includes("webgl") ? null : original.call(this, kind, ...rest);
    };
}"""


@pytest.fixture(scope="session")
def camera_flags(tmp_path_factory):
    return fake_camera.flags(tmp_path_factory.mktemp("camera"))


@pytest.fixture(scope="package")
def browser(camera_flags):
    if not harness.find_chromium():
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM to its path")
    with harness.chromium(*camera_flags) as browser:
        yield browser


@pytest.fixture(scope="package")
def desktop(browser, camera_flags, shared_server, tmp_path_factory):
    """A 1280x720 browser with a profile, which caches Streamlit's compiled JavaScript."""
    with browser.browser_type.launch_persistent_context(
        tmp_path_factory.mktemp("profile"),
        executable_path=harness.find_chromium(),
        args=[*harness.QUIET_CHROMIUM, *camera_flags],
        base_url=shared_server.url,
        viewport={"width": 1280, "height": 720},
    ) as context:
        yield context


@pytest.fixture(scope="package")
def shared_server(browser, tmp_path_factory):
    """One serves every test, since it and its warm workers take seconds to start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("CNN_WORKBENCH_BASES", raising=False)
        server = harness.Server(tmp_path_factory.mktemp("served"))
        server.start()
    yield server
    server.stop()


@pytest.fixture
def workspace(workspace, request, monkeypatch):
    """A test that uses the shared server works in that server's data folder, emptied."""
    if "server" not in request.fixturenames:
        return workspace
    served = Workspace(request.getfixturevalue("shared_server").home)
    monkeypatch.setenv("CNN_WORKBENCH_HOME", str(served.root))
    for folder in (served.runs, served.datasets, served.bases, served.root / "scratch"):
        shutil.rmtree(folder, ignore_errors=True)
    if "bases" in request.fixturenames:
        fetched = request.getfixturevalue("fetched_bases")
        shutil.copytree(fetched, served.root / "bases", copy_function=link_or_copy)
    return served


@pytest.fixture
def server(shared_server, workspace):
    yield shared_server
    for run in queue.active_runs(workspace):
        queue.delete(run)


@pytest.fixture
def screen():
    """Playwright's options for a device other than the desktop."""
    return


@pytest.fixture
def page(browser, desktop, server, screen):
    """Fails the test if a script throws, or the page asks for anything beyond the server."""
    page = browser.new_page(base_url=server.url, **screen) if screen else desktop.new_page()
    page.set_default_timeout(TIMEOUT)
    faults = []
    page.on("pageerror", faults.append)
    local = (server.url, "data:", "blob:")
    page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def webgl():
    """Without a graphics card, a large network's shaders take many seconds to compile."""
    return False


@pytest.fixture
def site(browser, webgl, tmp_path):
    """A page, and a plain web server for `tmp_path`. Nothing else may be fetched."""
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    page = browser.new_page(base_url=f"http://127.0.0.1:{server.server_port}")
    page.set_default_timeout(TIMEOUT)
    if not webgl:
        page.add_init_script(WITHOUT_WEBGL)
    page.route("https://**", lambda route: route.abort())
    yield page
    page.close()
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def odd_run(shapes_folder, tmp_path_factory):
    """An own CNN with every activation and a skip. It is unsure, so that errors show."""
    home = Workspace(tmp_path_factory.mktemp("odd"))
    dataset = classifier.load_dataset(shapes_folder, workspace=home)
    classifier.edit(dataset).rename_class("frame", "frame </script><b>猫")
    blocks = [
        {
            "activation": name,
            "pooling": "none",
            "filters": 6,
            "convolutions": 2,
            "skip": name == "elu",
        }
        for name in ("gelu", "leaky_relu", "elu", "silu", "tanh")
    ]
    changes = {"resize": "pad", "color": "grey", "head": "flatten", "dense": [{"units": 8}]}
    return train_here(dataset, **QUICK | changes | {"blocks": blocks, "epochs": 1})


@pytest.fixture(scope="session")
def npm_file(request):
    """`npm_file("ml5@1.0.1", "dist/ml5.min.js")` is that file, kept in pytest's cache."""

    def npm_file(package, path):
        folder = request.config.cache.mkdir(package.replace("/", "-"))
        with FileLock(folder / "lock"):  # The other test process may want it too.
            if not (file := folder / "package" / path).exists():
                command = ["npm", "pack", "--silent", package]
                if not shutil.which("npm") or subprocess.run(command, cwd=folder).returncode:
                    pytest.skip(f"{package} can't be fetched with npm")
                with tarfile.open(next(folder.glob("*.tgz"))) as archive:
                    archive.extract(f"package/{path}", folder, filter="data")
        return file

    return npm_file


@pytest.fixture(scope="session")
def tfjs_library(npm_file):
    return npm_file("@tensorflow/tfjs@4.22.0", "dist/tf.min.js")
