"""Keeps a server's queue moving, and workers warm for the next click."""

import logging
import threading

from classifier.core.quotas import quotas_of
from classifier.core.text import duration
from classifier.core.workspace import Workspace
from classifier.jobs import queue
from classifier.jobs.workers import LocalLauncher
from classifier.runs.events import SAVING

_IDLE_SECONDS, _BUSY_SECONDS = 0.5, 0.15
_GRACE = 1.5
"""A run is admitted on an estimate, and is stopped only well beyond the limit."""


class Dispatcher:
    def __init__(self, workspace: Workspace, cluster: queue.Launcher | None = None) -> None:
        self._workspace = workspace
        self.local = LocalLauncher()
        self._launcher = cluster or self.local
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._loop, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """Runs in progress go on; waiting ones start when a server is next up."""
        self._closing.set()
        self._thread.join()
        self.local.dismiss()

    def advance(self) -> None:
        queue.advance(self._workspace, self._launcher)

    def _loop(self) -> None:
        pause = _IDLE_SECONDS
        while not self._closing.wait(pause):
            try:
                order = queue.entries(self._workspace)
                # Advancing takes the queue's lock, which holds up everybody who presses Start.
                if not all(entry.running for entry in order[: self._launcher.slots()]):
                    self.advance()
                    order = queue.entries(self._workspace)
                for entry in order:
                    _stop_if_overdue(entry)
                if self._launcher is self.local:
                    self._warm(order)
                pause = _BUSY_SECONDS if len(order) > 1 else _IDLE_SECONDS
            except Exception:  # A full disk, say, must not end the queue for good.
                logging.getLogger(__name__).exception("The queue could not advance")
                pause = 5

    def _warm(self, order: list[queue.Entry]) -> None:
        if waiting := [entry for entry in order if not entry.running]:
            self.local.warm(waiting[0].job.tensorflow)
        # Loading a worker that nobody waits for would take a core from a run that is training.
        elif all(entry.open().history.stage == SAVING for entry in order):
            self.local.warm(tensorflow=False)
            self.local.warm(tensorflow=True)


def _stop_if_overdue(entry: queue.Entry) -> None:
    limits = entry.running and quotas_of(entry.owner)
    if limits and entry.job.elapsed > _GRACE * (allowed := 60 * limits.run_minutes):
        queue.stop(entry.open(), f"This server allows {duration(allowed)} for a run.")
