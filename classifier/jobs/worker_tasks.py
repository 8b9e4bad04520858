"""Work other than training that needs TensorFlow, and so a worker."""

from collections.abc import Iterable
from pathlib import Path

from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.jobs.workers import Spare
from classifier.models.pretrained import base_files
from classifier.models.pretrained.catalog import Base

_WAIT_SECONDS = 0.3


def call_worker(
    workspace: Workspace,
    task: str,
    folder: Path,
    *arguments: str,
    progress: Progress,
    spare: Spare | None = None,
) -> None:
    """One at a time for a whole server: each holds a copy of TensorFlow."""
    lock = workspace.host.lock("chores")
    while True:
        try:
            lock.acquire(timeout=_WAIT_SECONDS)
            break
        except TimeoutError:
            progress("Waiting for another export or download", 0, 0)
    try:
        progress("Loading TensorFlow", 0, 0)
        (spare or Spare()).take(tensorflow=True).call(task, folder, *arguments, progress=progress)
    finally:
        lock.release()


def prepare_bases(
    workspace: Workspace, bases: Iterable[Base], progress: Progress, spare: Spare | None = None
) -> None:
    """Download and convert those that are missing or damaged."""
    if names := [
        base.name for base in bases if not base_files.BaseFiles(workspace, base).is_sound()
    ]:
        call_worker(workspace, "prepare", workspace.root, *names, progress=progress, spare=spare)
