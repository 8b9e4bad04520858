"""Keeps a server's queue moving, and a worker warm for the next click."""

import logging
import threading

from classifier.runs import queue
from classifier.runs.events import SAVING
from classifier.runs.workers import Spare
from classifier.workspace import Workspace

_POLL_SECONDS = 0.5


class Dispatcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._spare = Spare()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._loop, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """Runs in progress go on; waiting ones start when a server is next up."""
        self._closing.set()
        self._thread.join()
        self._spare.dismiss()

    def advance(self) -> None:
        queue.advance(self._workspace, self._spare)

    def _loop(self) -> None:
        while not self._closing.wait(_POLL_SECONDS):
            try:
                self.advance()
                # Loading TensorFlow would take a core from a run that is training.
                if all(
                    run.state == "queued" or run.history.stage == SAVING
                    for run in queue.active_runs(self._workspace)
                ):
                    self._spare.warm()
            except Exception:  # A full disk, say, must not end the queue for good.
                logging.getLogger(__name__).exception("The queue could not advance")
                self._closing.wait(10)
