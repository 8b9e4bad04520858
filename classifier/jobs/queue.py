"""The queue of runs. It lives in their folders, so any process can move it along.

The owner of a server and its guests share one queue, and take turns.
"""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Protocol

import psutil

from classifier.core.errors import RunError, StorageError
from classifier.core.storage import replacing
from classifier.core.text import duration
from classifier.core.workspace import Workspace, unique_name
from classifier.data.store.dataset import Dataset
from classifier.jobs import admission
from classifier.models.kinds import design_for
from classifier.models.pretrained.bases import base_files
from classifier.models.settings import Settings
from classifier.models.spec import ModelSpec
from classifier.runs import events
from classifier.runs.examples import choose_examples
from classifier.runs.names import default_name
from classifier.runs.records import Job, Outcome, RunInfo
from classifier.runs.run import Run, RunFiles, list_runs, state_of, worker_process
from classifier.runs.scores import DEFAULT_THRESHOLD

_DOUBLE_CLICK_SECONDS = 3


class Launcher(Protocol):
    """Where runs execute."""

    def slots(self) -> int: ...
    def start(self, run: Run, job: Job) -> None:
        """Store the job as started, and set it going."""


class Entry(NamedTuple):
    folder: Path
    owner: Workspace
    job: Job
    running: bool

    def open(self) -> Run:
        return Run(self.folder, self.owner)

    @property
    def seconds_left(self) -> float:
        return max(self.job.seconds - (self.job.elapsed if self.running else 0), 1)


def submit(
    dataset: Dataset,
    settings: Settings,
    preset: str,
    name: str | None = None,
    sweep: str = "",
    threshold: float = DEFAULT_THRESHOLD,
) -> Run:
    """Create a run, in its owner's next turn."""
    workspace = dataset.workspace
    model = design_for(dataset, settings)
    seconds = admission.admit(dataset, model)
    examples = choose_examples(dataset, settings)
    with workspace.queue_lock():
        job = _new_job(workspace, model, seconds)
        others = list_runs(workspace)
        info = RunInfo(
            name=unique_name(name or default_name(dataset, preset, settings, others), others),
            created=job.submitted,
            dataset_id=dataset.id,
            dataset_name=dataset.name,
            preset=preset,
            model=model,
            classes=dataset.classes,
            threshold=threshold,
            sweep=sweep,
        )
        with workspace.scratch() as folder:
            files = RunFiles(folder)
            info.write(files.info)
            examples.write(files.examples)
            job.write(files.job)
            return Run(workspace.publish(folder, workspace.runs), workspace)


def submit_once(
    dataset: Dataset, settings: Settings, preset: str, threshold: float = DEFAULT_THRESHOLD
) -> Run:
    """For a button. A double click would otherwise queue the very same run again."""
    with dataset.workspace.lock("submit"):
        for run in active_runs(dataset.workspace):
            is_new = (datetime.now(UTC) - run.info.created).total_seconds() < _DOUBLE_CLICK_SECONDS
            if is_new and (run.info.dataset_id, run.settings) == (dataset.id, settings):
                return run
        return submit(dataset, settings, preset, threshold=threshold)


def train_again(run: Run) -> Run:
    """A new run like this one, on its dataset as it is now."""
    dataset = run.dataset()
    dataset.check_trainable()
    # A threshold names the second of two classes, so it holds only while they stay the same.
    threshold = run.threshold if dataset.classes == run.classes else DEFAULT_THRESHOLD
    return submit_once(dataset, run.settings, run.info.preset, threshold)


def resume(run: Run, epochs: int) -> None:
    """Queue a run that has ended for more epochs."""
    more = run.model.model_copy(update={"settings": run.settings.continued(epochs)})
    seconds = admission.admit(run.dataset(), more)
    with run.workspace.queue_lock():
        if not (outcome := run.outcome):
            raise RunError(f"'{run.name}' is already training. Wait for it, or stop it.")
        if outcome.state == "diverged":
            raise RunError(f"'{run.name}' diverged. Start a new run with a lower learning rate.")
        job = _new_job(run.workspace, run.model, seconds, outcome.epochs + epochs)
        run.files.stop_request.unlink(missing_ok=True)
        job.write(run.files.job)


def stop(run: Run, reason: str = "") -> None:
    """Ask a run to end. One that has begun saves its best model first."""
    with run.workspace.queue_lock():
        if (state := run.state) in ("running", "queued"):
            with replacing(run.files.stop_request) as scratch:  # The worker may be reading it.
                scratch.write_text(reason, encoding="utf-8")
        if state == "queued":
            run.end(stopped_before_training(run))


def stopped_before_training(run: Run) -> Outcome:
    message = "Stopped, keeping its model." if run.has_model else "Stopped before it trained."
    return Outcome(state="stopped", message=message, epochs=run.history.epochs)


def delete(run: Run) -> None:
    """Delete a run, ending its worker if it has one."""
    with run.workspace.queue_lock():
        if (job := run.job) and job.worker and (process := worker_process(job.worker)):
            with suppress(psutil.Error):
                process.kill()
                process.wait(timeout=5)
        run.workspace.discard(run.folder)


def entries(workspace: Workspace) -> list[Entry]:
    """Everybody's runs that train or wait, in their order."""
    found = []
    for each in (workspace.host, *workspace.guests()):
        for path in each.root.glob("runs/*/job.json"):
            with suppress(StorageError):
                job = Job.read(path)
                if (state := state_of(job, path.parent)) != "interrupted":
                    found.append(Entry(path.parent, each, job, state == "running"))
    return sorted(found, key=lambda entry: (not entry.running, entry.job.turn, entry.job.submitted))


def active_runs(workspace: Workspace, everybody: bool = False) -> list[Run]:
    runs = []
    for entry in entries(workspace):
        if everybody or entry.owner == workspace:
            with suppress(StorageError):
                runs.append(entry.open())
    return runs


def activity(run: Run, history: events.History) -> tuple[str, int, int]:
    """What an active run is doing, with how much of it is done and the total."""
    if run.state == "queued":
        order = entries(run.workspace)
        folders = [entry.folder for entry in order]
        if not (ahead := order[: folders.index(run.folder)] if run.folder in folders else []):
            return "Starting", 0, 0
        at_once = max(1, sum(entry.running for entry in ahead))
        wait = duration(sum(entry.seconds_left for entry in ahead) / at_once)
        return f"Waiting in the queue: {len(ahead)} ahead, about {wait}", 0, 0
    if history.stage:
        return history.stage.task, history.stage.done, history.stage.total
    return "Training", round(100 * history.fraction_done), 100


def advance(workspace: Workspace, launcher: Launcher) -> None:
    """Start waiting runs while there are slots for them."""
    slots = launcher.slots()
    with workspace.queue_lock():
        for folder, owner, job, running in entries(workspace)[:slots]:
            if running:
                continue
            try:
                run = Run(folder, owner)
            except StorageError:  # A damaged run must not hold up the others.
                RunFiles(folder).job.unlink(missing_ok=True)
                continue
            task = "Loading TensorFlow" if job.tensorflow else "Starting"
            events.append(run.files.events, events.Stage(task))
            launcher.start(run, job.model_copy(update={"started": datetime.now(UTC)}))


def _new_job(
    workspace: Workspace, model: ModelSpec, seconds: float, last_epoch: int | None = None
) -> Job:
    order = entries(workspace)
    own = [entry for entry in order if entry.owner == workspace]
    admission.check_room(workspace, waiting=sum(not entry.running for entry in own))
    this_round = min((entry.job.turn for entry in order), default=0)
    return Job(
        submitted=datetime.now(UTC),
        turn=max((entry.job.turn + 1 for entry in own), default=this_round),
        last_epoch=last_epoch,
        seconds=seconds,
        tensorflow=model.settings.trains_on_tensorflow
        or bool(base_files.missing(workspace, model.bases)),
    )
