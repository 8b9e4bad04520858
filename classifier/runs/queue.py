"""The queue of runs. It lives in their folders, so any process can move it along."""

import shutil
from contextlib import suppress
from datetime import UTC, datetime

import psutil

from classifier.config import Settings
from classifier.data.dataset import Dataset
from classifier.errors import RunError, StorageError
from classifier.hardware import usable_cores
from classifier.models.architecture import check_memory, design
from classifier.runs import events
from classifier.runs.examples import choose_examples
from classifier.runs.records import Job, Outcome, RunInfo
from classifier.runs.run import Run, RunFiles, list_runs, worker_process
from classifier.runs.workers import Spare
from classifier.workspace import Workspace, unique_name

MAX_WAITING = 8
_CORES_PER_RUN = 8  # One run makes good use of this many.
_LOADING = events.Stage("Loading TensorFlow")


def submit(dataset: Dataset, settings: Settings, preset: str, name: str | None = None) -> Run:
    """Create a run at the back of the queue."""
    workspace = dataset.workspace
    network = design(settings, len(dataset.classes))
    check_memory(network, settings.batch_size)
    examples = choose_examples(dataset, settings)
    with workspace.lock("queue"):
        _check_room(workspace)
        info = RunInfo(
            name=unique_name(name or f"{preset} on {dataset.name}", list_runs(workspace)),
            created=datetime.now(UTC),
            dataset_id=dataset.id,
            dataset_name=dataset.name,
            preset=preset,
            settings=settings,
            classes=dataset.classes,
            parameters=network.parameters,
        )
        folder = workspace.new_scratch()
        try:
            files = RunFiles(folder)
            info.write(files.info)
            examples.write(files.examples)
            Job(submitted=info.created, epochs=settings.epochs).write(files.job)
            return Run(workspace.publish(folder, workspace.runs))
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def resume(run: Run, epochs: int) -> None:
    """Queue a run that has ended for more epochs."""
    run.settings.changed({"epochs": epochs})  # The same limits as for a new run.
    run.dataset()  # Raises if it is gone.
    with run.workspace.lock("queue"):
        if run.is_active:
            raise RunError(f"'{run.name}' is already training. Wait for it, or stop it.")
        if run.state == "diverged":
            raise RunError(f"'{run.name}' diverged. Start a new run with a lower learning rate.")
        _check_room(run.workspace)
        run.files.stop_request.unlink(missing_ok=True)
        Job(submitted=datetime.now(UTC), epochs=epochs).write(run.files.job)


def stop(run: Run) -> None:
    """Ask a run to end. One that has begun saves its best model first."""
    with run.workspace.lock("queue"):
        if run.state == "running":
            run.files.stop_request.touch()
        elif run.state == "queued":
            run.end(stopped_before_training(run))


def stopped_before_training(run: Run) -> Outcome:
    before = Outcome.read_if_present(run.files.outcome)
    message = "Stopped before training began."
    return Outcome(state="stopped", message=message, epochs=before.epochs if before else 0)


def delete(run: Run) -> None:
    """Delete a run, ending its worker if it has one."""
    with run.workspace.lock("queue"):
        if (job := run.job) and job.worker and (process := worker_process(job.worker)):
            with suppress(psutil.Error):
                process.kill()
                process.wait(timeout=5)
        run.workspace.discard(run.folder)


def active_runs(workspace: Workspace) -> list[Run]:
    """The runs that train or wait, in their order."""
    jobs = []
    for path in workspace.runs.glob("*/job.json"):
        with suppress(StorageError):
            run = Run(path.parent)
            if (job := run.job) and run.is_active:
                jobs.append((job.worker is None, job.submitted, run.id, run))
    return [run for *_, run in sorted(jobs)]


def activity(run: Run, history: events.History) -> tuple[str, int, int]:
    """What an active run is doing, with how much of it is done and the total."""
    if run.state == "queued":
        order = [other.id for other in active_runs(run.workspace)]
        ahead = order.index(run.id) if run.id in order else 0
        return f"Waiting in the queue, {ahead} ahead" if ahead else "Starting", 0, 0
    if history.stage:
        return history.stage.task, history.stage.done, history.stage.total
    return "Training", round(100 * history.fraction_done), 100


def advance(workspace: Workspace, spare: Spare) -> None:
    """Give waiting runs to workers while there are cores for them."""
    with workspace.lock("queue"):
        for run in active_runs(workspace)[: max(1, usable_cores() // _CORES_PER_RUN)]:
            if (job := run.job) and job.worker is None:
                events.append(run.files.events, _LOADING)
                worker = spare.take()
                job.model_copy(update={"worker": worker.id}).write(run.files.job)
                worker.give(run)


def _check_room(workspace: Workspace) -> None:
    if sum(run.state == "queued" for run in active_runs(workspace)) >= MAX_WAITING:
        raise RunError(f"{MAX_WAITING} runs are already waiting. Let one finish, or stop one.")
