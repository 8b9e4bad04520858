"""The verbs that Python programs and the command line use."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from classifier import presets
from classifier.data import health, importing, sources
from classifier.data.dataset import Dataset, find_dataset
from classifier.data.editing import Editor
from classifier.data.health import Finding
from classifier.data.labelling import LabelSource
from classifier.data.layout import Corrections, Layout
from classifier.data.records import SplitPlan
from classifier.data.samples import SAMPLES
from classifier.errors import RunError
from classifier.inference.predictor import Prediction, Predictor
from classifier.parallel import Progress, no_progress
from classifier.runs import queue
from classifier.runs.examples import example_pixels
from classifier.runs.run import Run, open_run
from classifier.runs.run import list_runs as _list_runs
from classifier.runs.workers import Spare
from classifier.workspace import Workspace

PathLike = str | os.PathLike[str]

_POLL_SECONDS = 0.1


def inspect(
    data: PathLike, *, labels_from: LabelSource | None = None, progress: Progress = no_progress
) -> Layout:
    """What a folder, an archive or a bundled sample holds. Nothing is stored."""
    with _open(data) as source:
        return importing.inspect(source, Corrections(labels_from), progress)


def load_dataset(
    data: PathLike,
    *,
    validation_share: float | None = None,
    hold_out: bool | None = None,
    keep_subfolders: bool | None = None,
    labels_from: LabelSource | None = None,
    class_names: str | None = None,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
) -> Dataset:
    """Import a folder, an archive or a bundled sample, or open a dataset by its name or id.

    `hold_out` keeps the source's validation folder as a test set, and takes
    `validation_share` of the training images for validation, as when there is no such folder.
    `class_names` is the title of a column in a table that gives the classes other names.
    """
    workspace = workspace or Workspace.default()
    options = {
        "validation_share": validation_share,
        "hold_out": hold_out,
        "keep_subfolders": keep_subfolders,
    }
    plan: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    is_source = os.path.exists(sources.typed_path(data)) or data in SAMPLES  # noqa: PTH110
    if not is_source and (dataset := find_dataset(workspace, os.fspath(data))):
        if plan:
            Editor(dataset).resplit(**plan)
        return dataset
    with _open(data) as source:
        corrections = Corrections(labels_from, names_column=class_names)
        return importing.import_source(workspace, source, corrections, SplitPlan(**plan), progress)


def check(dataset: Dataset) -> list[Finding]:
    """What is wrong with a dataset, worst first."""
    return health.check(dataset)


def edit(dataset: Dataset) -> Editor:
    """Relabel, exclude, restore, rename and merge classes, split again, or undo."""
    return Editor(dataset)


def train(
    data: Dataset | PathLike,
    preset: str = presets.DEFAULT_PRESET,
    *,
    name: str | None = None,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
    spare: Spare | None = None,
    **settings: Any,
) -> Run:
    """Train a model and wait for it. Keyword arguments change the preset's `Settings`.

    Ctrl-C stops the run and keeps its best model.
    """
    presets.check(preset, settings)
    with spare or Spare() as spare:  # TensorFlow loads while the images are read.
        if not isinstance(data, Dataset):
            data = load_dataset(data, workspace=workspace, progress=progress)
        run = queue.submit(data, presets.resolve(preset, data, settings), preset, name)
        return _see_through(run, spare, progress)


def resume(run: Run, epochs: int, *, progress: Progress = no_progress) -> Run:
    """Train a finished, stopped or interrupted run for more epochs, and wait for it."""
    with Spare() as spare:
        queue.resume(run, epochs)
        return _see_through(run, spare, progress)


def load_run(run: str, *, workspace: Workspace | None = None) -> Run:
    """Open a run by its id or name."""
    return open_run(workspace or Workspace.default(), run)


def list_runs(*, workspace: Workspace | None = None) -> list[Run]:
    """Every run, newest first."""
    return _list_runs(workspace or Workspace.default())


def predict(
    run: Run | str,
    *paths: PathLike,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
) -> list[Prediction]:
    """Classify image files, folders (searched recursively) and archives."""
    if isinstance(run, str):
        run = load_run(run, workspace=workspace)
    return Predictor(run).predict_paths(list(map(sources.typed_path, paths)), progress)


@contextmanager
def _open(data: PathLike) -> Iterator[sources.Source]:
    path = sources.typed_path(data)
    sample = None if os.path.exists(path) else SAMPLES.get(os.fspath(data))  # noqa: PTH110
    with sources.open_path(sample.path if sample else path) as source:
        source.credit = sample.credit if sample else ""
        yield source


def _see_through(run: Run, spare: Spare, progress: Progress) -> Run:
    try:
        example_pixels(run, progress)
        _wait(run, spare, progress)
    except KeyboardInterrupt:
        queue.stop(run)
        _wait(run, spare, progress)
    except Exception:
        queue.stop(run)
        raise
    outcome = run.outcome
    assert outcome
    if outcome.state not in ("finished", "stopped"):
        raise RunError(f"Run {run.id}: {outcome.message}")
    return run


def _wait(run: Run, spare: Spare, progress: Progress) -> None:
    next_report = 0.0
    while (state := run.state) in ("queued", "running"):
        if state == "queued":
            queue.advance(run.workspace, spare)
        if progress is not no_progress and time.monotonic() >= next_report:
            next_report = time.monotonic() + 0.5
            progress(*queue.activity(run, run.history))
        time.sleep(_POLL_SECONDS)
