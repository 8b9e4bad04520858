"""The Dockerfile's copies, health check and command. They run here, without a container."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from benchmarks.harness import ROOT, free_port
from tests.builders import wait_for


def instructions(name):
    lines = (ROOT / "Dockerfile").read_text("utf-8").splitlines()
    return [line.removeprefix(name).strip() for line in lines if line.startswith(f"{name} ")]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it takes a POSIX shell")
def test_the_copied_files_serve_a_healthy_demo(tmp_path):
    (image := tmp_path / "app").mkdir()
    for source, target in map(str.split, instructions("COPY")):
        copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
        copy(ROOT / source, image / target)
    port = free_port()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    shell = {"shell": True, "cwd": image, "env": os.environ | {"PORT": str(port), "PATH": path}}
    [command], [check] = instructions("CMD"), instructions("HEALTHCHECK CMD")

    def is_healthy():
        return subprocess.run(check, capture_output=True, **shell).returncode == 0

    assert not is_healthy()
    with subprocess.Popen(f"{command} --address 127.0.0.1", **shell) as server:
        try:
            wait_for(is_healthy, pause=1)
            visitor = requests.Session()
            assert visitor.get(f"http://127.0.0.1:{port}").url == f"http://127.0.0.1:{port}/"
            assert visitor.get(f"http://127.0.0.1:{port}/api/plotly.js").ok
        finally:
            server.terminate()
