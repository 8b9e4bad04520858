"""A run's folder, which is all that the app and the worker share."""

import sys
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from classifier.core.arrays import read_arrays
from classifier.core.errors import RunError, StorageError
from classifier.core.storage import retry_on_windows
from classifier.core.workspace import Workspace, find, open_each, unique_name, unopened
from classifier.data.layout.names import Split
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.models.model import ModelFiles
from classifier.models.settings import Settings
from classifier.models.spec import ModelSpec
from classifier.runs.events import History
from classifier.runs.records import (
    Examples,
    Job,
    Manifest,
    Outcome,
    RunInfo,
    State,
    WorkerId,
)
from classifier.runs.scores import Score

_INTERRUPTED = (
    "Training was cut off: the worker was killed, the computer shut down, or memory or disk ran "
    "out. Continue the run to go on from its last saved epoch. If it happens again, free some "
    "disk space, or use a smaller batch or smaller images."
)


class RunFiles(ModelFiles):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.info = folder / "run.json"
        self.examples = folder / "examples.json"
        self.job = folder / "job.json"
        self.stop_request = folder / "stop"
        self.events = folder / "events.jsonl"
        self.snapshots = folder / "snapshots.jsonl"
        self.log = folder / "worker.log"
        self.outcome = folder / "outcome.json"
        self.familiar = folder / "familiar.npz"
        self.exports = folder / "exports"
        self.scores = folder / "scores.npz"
        self.manifest = folder / "manifest.json"

    def training_lock(self) -> FileLock:
        """Held by the worker."""
        return FileLock(self.folder / "training.lock")

    def lease(self) -> FileLock:
        """Held by a server while a cluster has the run."""
        return FileLock(self.folder / "lease.lock", thread_local=False)


class Run:
    """A handle on a run's folder. Its state and results are read afresh each time."""

    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self.folder = folder
        self.files = RunFiles(folder)
        self.workspace = workspace
        self.info = RunInfo.read(self.files.info)

    def __repr__(self) -> str:
        return f"Run({self.name!r}, {self.state})"

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def model(self) -> ModelSpec:
        return self.info.model

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @property
    def classes(self) -> list[str]:
        return self.info.classes

    @cached_property
    def examples(self) -> Examples:
        return Examples.read(self.files.examples)

    def dataset(self) -> Dataset:
        if dataset := find_dataset(self.workspace, self.info.dataset_id):
            return dataset
        raise RunError(
            f"The dataset '{self.info.dataset_name}' was deleted, so this run's images are "
            "gone. It still predicts. For more, import the dataset again and start a new run."
        )

    @property
    def job(self) -> Job | None:
        return Job.read_if_present(self.files.job)

    @property
    def manifest(self) -> Manifest | None:
        """None until a model has been saved."""
        return Manifest.read_if_present(self.files.manifest)

    @property
    def threshold(self) -> float:
        return manifest.threshold if (manifest := self.manifest) else self.info.threshold

    def set_threshold(self, threshold: float) -> None:
        """For two classes: choose the second when its probability is above this."""
        if len(self.classes) != 2:
            raise RunError(f"A threshold takes two classes; '{self.name}' has {len(self.classes)}.")
        if not 0 < threshold < 1:
            raise RunError(f"A threshold can't be {threshold}. Choose between 0 and 1.")
        with self.workspace.queue_lock():
            if self.is_active or not (manifest := self.manifest):
                raise RunError(f"'{self.name}' has no finished model. Let it finish first.")
            changes = {"threshold": threshold, "scores": self._scores_at(threshold)}
            manifest.model_copy(update=changes).write(self.files.manifest)

    def _scores_at(self, threshold: float) -> dict[Split, Score]:
        return self.examples.scores(self.classes, read_arrays(self.files.scores)[1], threshold)

    @property
    def history(self) -> History:
        return History.read(self.files.events)

    @property
    def state(self) -> State:
        if job := self.job:
            state = state_of(job, self.folder)
            if state != "interrupted" or self.job == job:  # Else it has just ended in good order.
                return state
        outcome = Outcome.read_if_present(self.files.outcome)
        return outcome.state if outcome else "interrupted"

    @property
    def has_model(self) -> bool:
        return self.files.manifest.exists()

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def outcome(self) -> Outcome | None:
        """How the run ended; None while it waits or trains."""
        state = self.state
        if state == "interrupted":
            return Outcome(state=state, message=_INTERRUPTED, epochs=self.history.epochs)
        return None if state in ("queued", "running") else Outcome.read(self.files.outcome)

    @property
    def scores(self) -> dict[Split, Score]:
        """Empty until a model has been saved. After that, validation has one, and perhaps test."""
        if not (manifest := self.manifest):
            return {}
        return manifest.scores or _recounted(self.folder, self.workspace, manifest.threshold)

    @property
    def validation_accuracy(self) -> float | None:
        return score.accuracy if (score := self.scores.get("validation")) else None

    @property
    def test_accuracy(self) -> float | None:
        return score.accuracy if (score := self.scores.get("test")) else None

    @property
    def is_damaged(self) -> bool:
        """Lists go on past such a run. Using it raises an error that names the file."""
        try:
            _ = self.outcome, self.scores
        except StorageError:
            return True
        return False

    def summary(self) -> dict[str, Any]:
        damaged = self.is_damaged
        outcome, scores = (None, {}) if damaged else (self.outcome, self.scores)
        validation, test = scores.get("validation"), scores.get("test")
        no_score: dict[str, Any] = dict.fromkeys(("balanced_accuracy", "baseline", "interval"))
        return {
            "run": self.id,
            "name": self.name,
            "dataset": self.info.dataset_name,
            "preset": self.info.preset,
            "state": "damaged" if damaged else self.state,
            "created": self.info.created.isoformat(timespec="seconds"),
            "parameters": self.model.architecture.parameters,
            "epochs": outcome.epochs if outcome else None,
            "seconds": outcome.seconds if outcome else None,
            "validation_accuracy": validation.accuracy if validation else None,
            "test_accuracy": test.accuracy if test else None,
            **(validation.summary() if validation else no_score | {"warnings": []}),
            "test_balanced_accuracy": test.balanced_accuracy if test else None,
            "test_warnings": test.warnings if test else [],
            **{
                f"unleaked_{split}_accuracy": score.unleaked_accuracy
                for split, score in scores.items()
                if score.leaked
            },
        }

    def rename(self, name: str) -> None:
        with self.workspace.queue_lock():
            RunInfo.read(self.files.info)  # Raises if the run has been deleted.
            others = [other for other in list_runs(self.workspace) if other.id != self.id]
            self.info = self.info.model_copy(update={"name": unique_name(name, others)})
            self.info.write(self.files.info)

    def end(self, outcome: Outcome) -> None:
        before, job = Outcome.read_if_present(self.files.outcome), self.job
        seconds = round((before.seconds if before else 0) + (job.elapsed if job else 0), 1)
        message = outcome.message
        if outcome.state == "stopped" and self.files.stop_request.exists():
            message = f"{self.files.stop_request.read_text(encoding='utf-8')} {message}".strip()
        outcome.model_copy(update={"seconds": seconds, "message": message}).write(
            self.files.outcome
        )
        self.files.stop_request.unlink(missing_ok=True)
        retry_on_windows(lambda: self.files.job.unlink(missing_ok=True))


@lru_cache(maxsize=512)
def _recounted(folder: Path, workspace: Workspace, threshold: float) -> dict[Split, Score]:
    return Run(folder, workspace)._scores_at(threshold)


def state_of(job: Job, folder: Path) -> State:
    if job.worker:
        return "running" if worker_process(job.worker) else "interrupted"
    # A run that has lost its cluster waits for another turn.
    return "running" if job.started and _is_held(RunFiles(folder).lease()) else "queued"


def _is_held(lock: FileLock) -> bool:
    try:
        with lock.acquire(blocking=False):
            return False
    except TimeoutError:
        return True


def worker_process(worker: WorkerId) -> psutil.Process | None:
    """The worker's process, if it is still alive."""
    try:
        process = psutil.Process(worker.pid)
        if sys.platform == "win32":
            is_alive = worker.token == start_time(worker.pid) and psutil.pid_exists(worker.pid)
        else:
            is_alive = worker.token in process.cmdline()
    except psutil.Error:
        return None
    return process if is_alive else None


def start_time(pid: int) -> str:
    """A worker's token on Windows, where the command line is in the process's own memory.

    That memory can't be read while the process starts or ends. Other systems can't use the start
    time, since theirs moves when the clock is set.
    """
    return str(psutil.Process(pid).create_time())


def list_runs(workspace: Workspace) -> list[Run]:
    """Newest first."""
    runs = open_each(workspace.runs, partial(Run, workspace=workspace))
    return sorted(runs, key=lambda run: run.info.created, reverse=True)


def runs_on(dataset: Dataset) -> list[Run]:
    """Newest first."""
    return [run for run in list_runs(dataset.workspace) if run.info.dataset_id == dataset.id]


def unopened_runs(workspace: Workspace) -> list[str]:
    return unopened(workspace.runs, partial(Run, workspace=workspace))


def find_run(workspace: Workspace, id_or_name: str) -> Run | None:
    return find(workspace.runs, id_or_name, partial(Run, workspace=workspace))


def open_run(workspace: Workspace, id_or_name: str) -> Run:
    if run := find_run(workspace, id_or_name):
        return run
    raise RunError(f"There is no run '{id_or_name}'. 'cnn-workbench runs' lists them.")
