"""Hand runs to other machines, through Dask.

They must see the data folder at the same path, since only the place of a run's folder is sent.
"""

import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

from classifier.core.errors import RunError, cause_of
from classifier.core.workspace import Workspace
from classifier.jobs.workers import Worker
from classifier.runs.records import Job, Outcome
from classifier.runs.run import Run, RunFiles

_PATIENCE_SECONDS = 10
"""How long a Dask client looks for its scheduler before it closes for good."""


class Cluster:
    """A Dask scheduler's workers, each of which trains one run at a time."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client = _new_client(address)
        self._reconnecting = threading.Lock()

    def slots(self) -> int:
        """Zero while the scheduler is away. It reconnects in a thread, since pages ask too."""
        if self._client.status == "closed" and self._reconnecting.acquire(blocking=False):
            threading.Thread(target=self._reconnect, daemon=True).start()
        return len(self._client.nthreads()) if self._client.status == "running" else 0

    def _reconnect(self) -> None:
        try:
            self._client = _new_client(self._address)
        except RunError:
            time.sleep(1)
        finally:
            self._reconnecting.release()

    def start(self, run: Run, job: Job) -> None:
        lease = run.files.lease()
        lease.acquire()
        job.write(run.files.job)

        def ended(future: Future[None]) -> None:
            try:
                with suppress(OSError), run.workspace.queue_lock():
                    # A run that the cluster dropped keeps its job, and waits for another turn.
                    if not future.cancelled() and run.job == job:
                        run.end(_failure(run, future.exception()))
            finally:
                lease.release()

        try:
            executor = self._client.get_executor(pure=False)
            future = executor.submit(execute, run.workspace.roots, run.id, job.tensorflow)
        except BaseException:
            lease.release()
            raise
        future.add_done_callback(ended)


@cache
def connect(address: str) -> Cluster:
    return Cluster(address)


def _new_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise RunError("A cluster takes Dask. Run: pip install '.[cluster]'") from None
    try:
        return Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(
            f"No Dask scheduler answers at '{address}'. Start one with 'dask scheduler', and give "
            "the address that it prints."
        ) from error


def execute(roots: list[str], run_id: str, tensorflow: bool) -> None:
    """On the other machine. The run gets a process of its own, as it does here."""
    workspace = Workspace.from_roots(roots)
    if not RunFiles(folder := workspace.root / "runs" / run_id).info.exists():
        raise FileNotFoundError(f"a worker can't see {folder}; mount the data folder there")
    worker = Worker(tensorflow)
    worker.train(workspace, run_id)
    worker.wait()


def _failure(run: Run, error: BaseException | None) -> Outcome:
    cause = cause_of(error) if error else "its worker was killed"
    message = f"The cluster lost this run ({cause}). Continue it to go on from its last epoch."
    return Outcome(state="failed", message=message, epochs=run.history.epochs)
