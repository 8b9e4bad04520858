"""Hand runs to other machines, through any `concurrent.futures` executor.

They must see the data folder at the same path, since only the place of a run's folder is sent.
"""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import cache

from classifier.core.errors import RunError
from classifier.core.workspace import Workspace
from classifier.jobs.workers import Worker
from classifier.runs.records import Job, Outcome
from classifier.runs.run import Run, RunFiles


class Cluster:
    def __init__(self, executor: Executor, slots: Callable[[], int]) -> None:
        self._executor, self.slots = executor, slots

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
            future = self._executor.submit(execute, run.workspace.roots, run.id, job.tensorflow)
        except BaseException:
            lease.release()
            raise
        future.add_done_callback(ended)


@cache
def connect(address: str) -> Cluster:
    """To a Dask scheduler. Each of its workers trains one run at a time."""
    try:
        from distributed import Client
    except ImportError:
        raise RunError("A cluster takes Dask. Run: pip install 'cnn-workbench[cluster]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(
            f"No Dask scheduler answers at '{address}'. Start one with 'dask scheduler', and give "
            "the address that it prints."
        ) from error

    def workers() -> int:
        return len(client.nthreads()) if client.status == "running" else 0

    return Cluster(client.get_executor(pure=False), workers)


def execute(roots: list[str], run_id: str, tensorflow: bool) -> None:
    """On the other machine. The run gets a process of its own, as it does here."""
    workspace = Workspace.from_roots(roots)
    if not RunFiles(folder := workspace.root / "runs" / run_id).info.exists():
        raise FileNotFoundError(f"a worker can't see {folder}; mount the data folder there")
    worker = Worker(tensorflow)
    worker.train(workspace, run_id)
    worker.wait()


def _failure(run: Run, error: BaseException | None) -> Outcome:
    cause = f"{type(error).__name__}: {error}"[:200] if error else "its worker was killed"
    message = f"The cluster lost this run ({cause}). Continue it to go on from its last epoch."
    return Outcome(state="failed", message=message, epochs=run.history.epochs)
