"""Work other than training that needs TensorFlow, and so a worker."""

from collections.abc import Iterable

from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.jobs.workers import LocalLauncher
from classifier.models.pretrained.bases import base_files
from classifier.models.pretrained.bases.catalog import Base

_WAIT_SECONDS = 0.3


def call_worker(
    workspace: Workspace,
    task: str,
    *arguments: str,
    progress: Progress,
    launcher: LocalLauncher | None = None,
) -> None:
    """One at a time for a whole server: each holds a copy of TensorFlow."""
    lock = workspace.host.lock("worker-task")
    while True:
        try:
            lock.acquire(timeout=_WAIT_SECONDS)
            break
        except TimeoutError:
            progress("Waiting for another export or download", 0, 0)
    try:
        progress("Loading TensorFlow", 0, 0)
        (launcher or LocalLauncher()).take(tensorflow=True).call(
            task, workspace, *arguments, progress=progress
        )
    finally:
        lock.release()


def prepare_bases(
    workspace: Workspace,
    bases: Iterable[Base],
    progress: Progress,
    launcher: LocalLauncher | None = None,
) -> None:
    """Download and convert those that are missing or damaged."""
    if names := [
        base.name for base in bases if not base_files.BaseFiles(workspace, base).is_sound()
    ]:
        call_worker(workspace, "prepare", *names, progress=progress, launcher=launcher)
