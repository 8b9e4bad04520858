"""The classroom guide's Dask commands, on loopback."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil

from benchmarks.harness import free_port
from classifier.jobs import cluster, queue
from classifier.models import presets
from tests.builders import needs_dask, wait_for
from tests.test_docs import commands

QUIET = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def documented_dask(address):
    lines = [words for words in commands("docs/classroom.md") if words[0] == "dask"]
    processes = []
    try:
        for words, host in zip(lines, (address, "127.0.0.1"), strict=True):
            words = [word.replace("tcp://192.168.1.20:8786", address) for word in words]
            command = [sys.executable, "-m", *words, "--host", host, *QUIET]
            processes.append(psutil.Popen(command, stderr=subprocess.DEVNULL))
        yield
    finally:
        for process in processes:
            for each in (process, *process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()


@needs_dask
def test_the_queue_moves_again_after_a_long_outage(bases, shapes, workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 1)
    address = f"tcp://127.0.0.1:{free_port()}"

    def connected():
        with suppress(cluster.RunError):
            return cluster.Cluster(address)

    with documented_dask(address):
        dask = wait_for(connected)
        first_client = dask._client
    wait_for(lambda: first_client.status == "closed")

    settings = presets.resolve("fast", shapes, {"base": "mobilenet-v3-small"})
    run = queue.submit(shapes, settings, "fast")
    queue.advance(workspace, dask)
    assert run.state == "queued"
    with documented_dask(address):
        wait_for(dask.slots)
        queue.advance(workspace, dask)
        wait_for(lambda: not run.is_active)
        dask._client.close()
    assert (run.state, run.test_accuracy >= 0.9) == ("finished", True)
