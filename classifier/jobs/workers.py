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

import psutil

from classifier.core.errors import WorkbenchError
from classifier.core.hardware import usable_cores
from classifier.core.locations import PACKAGE
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.runs.records import Job, WorkerId
from classifier.runs.run import Run, start_time, worker_process

ENVIRONMENT = {
    # TensorFlow leaves oneDNN off on processors that it doesn't know, where it is as good.
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
}
_CORES_PER_RUN = 8  # One run makes good use of this many.


class Worker:
    """A process that loads its libraries and waits for one task of `classifier.worker`."""

    def __init__(self, tensorflow: bool) -> None:
        token = secrets.token_hex(8)
        # It imports this copy of the package, and nothing from the current folder.
        path = os.pathsep.join(filter(None, [_checkout(), os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-P", "-m", "classifier.worker", token]
        if tensorflow:
            command.append("tensorflow")
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**ENVIRONMENT, **os.environ, "KERAS_BACKEND": "tensorflow", "PYTHONPATH": path},
            # Detached, so that a run outlives the server and its terminal.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if sys.platform == "win32":
            with suppress(psutil.NoSuchProcess):
                token = start_time(self._process.pid)
        self.id = WorkerId(self._process.pid, token)
        threading.Thread(target=self._process.wait, daemon=True).start()
        while self.is_alive and not worker_process(self.id):
            time.sleep(0.002)  # Its command line shows a moment after it starts.

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def train(self, workspace: Workspace, run_id: str) -> None:
        """Returns at once. The worker reports through the run's folder."""
        assert self._process.stdout
        self._process.stdout.close()
        self._send("train", workspace, (run_id,))

    def call(self, task: str, workspace: Workspace, *arguments: str, progress: Progress) -> None:
        """Wait for a task, and raise its error. A caller who leaves early ends the worker."""
        assert self._process.stdout
        try:
            self._send(task, workspace, arguments)
            for report in map(json.loads, self._process.stdout):
                match report:
                    case ["progress", what, done, total]:
                        progress(what, done, total)
                    case ["error", message]:
                        raise WorkbenchError(message)
                    case ["done"]:
                        return
            raise WorkbenchError("The worker was killed, or memory ran out. Try again.")
        finally:
            self.dismiss()

    def wait(self) -> None:
        self._process.wait()

    def dismiss(self) -> None:
        assert self._process.stdin
        assert self._process.stdout
        self._process.kill()
        self._process.stdin.close()
        self._process.stdout.close()

    def _send(self, task: str, workspace: Workspace, arguments: tuple[str, ...]) -> None:
        assert self._process.stdin
        # If it has just died, the run shows as interrupted.
        with suppress(OSError), self._process.stdin as pipe:
            pipe.write(json.dumps([task, workspace.roots, *arguments]).encode())


class LocalLauncher:
    """Starts runs on this computer. It can hold an idle worker with TensorFlow, and one without."""

    def __init__(self) -> None:
        self._workers: dict[bool, Worker] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dismiss()

    def slots(self) -> int:
        return max(1, usable_cores() // _CORES_PER_RUN)

    def start(self, run: Run, job: Job) -> None:
        worker = self.take(job.tensorflow)
        job.model_copy(update={"worker": worker.id}).write(run.files.job)
        worker.train(run.workspace, run.id)

    def warm(self, tensorflow: bool) -> None:
        with self._lock:
            # One that has died is not replaced yet, or a broken TensorFlow would load forever.
            if tensorflow not in self._workers:
                self._workers[tensorflow] = Worker(tensorflow)

    def take(self, tensorflow: bool) -> Worker:
        with self._lock:
            worker = self._workers.pop(tensorflow, None)
        return worker if worker and worker.is_alive else Worker(tensorflow)

    def dismiss(self) -> None:
        with self._lock:
            workers, self._workers = self._workers, {}
        for worker in workers.values():
            worker.dismiss()


def _checkout() -> str | None:
    """An installed package is found anyway, and its parent must not shadow the standard library."""
    return str(PACKAGE.parent) if (PACKAGE.parent / "pyproject.toml").exists() else None
