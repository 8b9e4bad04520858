"""Starting worker processes. One can be warmed early, since importing TensorFlow takes seconds."""

import json
import os
import secrets
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Self

from classifier.locations import PACKAGE
from classifier.runs.records import WorkerId
from classifier.runs.run import Run, worker_process

ENVIRONMENT = {
    # TensorFlow leaves oneDNN off on processors that it doesn't know, where it is as good.
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
}


class Worker:
    """A process that loads TensorFlow and waits to be given one run."""

    def __init__(self) -> None:
        token = secrets.token_hex(8)
        # It imports this copy of the package, and nothing from the current folder.
        path = os.pathsep.join(filter(None, [_checkout(), os.environ.get("PYTHONPATH")]))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "classifier.training.worker", token],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**ENVIRONMENT, **os.environ, "KERAS_BACKEND": "tensorflow", "PYTHONPATH": path},
            # Detached, so that a run outlives the server and its terminal.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.id = WorkerId(self._process.pid, token)
        threading.Thread(target=self._process.wait, daemon=True).start()
        while self.is_alive and not worker_process(self.id):
            time.sleep(0.002)  # Its command line shows a moment after it starts.

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def give(self, run: Run) -> None:
        assert self._process.stdin
        # If it has just died, the run shows as interrupted.
        with suppress(OSError), self._process.stdin as pipe:
            pipe.write(json.dumps(str(run.folder.absolute())).encode())

    def dismiss(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.kill()


class Spare:
    """Holds at most one idle worker. As a context, it warms one and dismisses it if unused."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self.warm()
        return self

    def __exit__(self, *_: object) -> None:
        self.dismiss()

    def warm(self) -> None:
        with self._lock:
            # One that has died is not replaced yet, or a broken TensorFlow would load forever.
            if not self._worker:
                self._worker = Worker()

    def take(self) -> Worker:
        with self._lock:
            worker, self._worker = self._worker, None
        return worker if worker and worker.is_alive else Worker()

    def dismiss(self) -> None:
        with self._lock:
            worker, self._worker = self._worker, None
        if worker:
            worker.dismiss()


def _checkout() -> str | None:
    """An installed package is found anyway, and its parent must not shadow the standard library."""
    return str(PACKAGE.parent) if (PACKAGE.parent / "pyproject.toml").exists() else None
