"""The verbs that Python programs and the command line use."""

import time
import warnings
from collections.abc import Sequence
from typing import Any, Unpack

from classifier.core.errors import DatasetChangedWarning, DatasetError, RunError
from classifier.core.threads import Progress, no_progress
from classifier.core.workspace import Workspace
from classifier.data import class_folders, importing, lookup
from classifier.data.checks import health
from classifier.data.checks.findings import Finding
from classifier.data.layout.choices import ChoiceArguments, Choices
from classifier.data.layout.placement import Layout
from classifier.data.lookup import PathLike
from classifier.data.sources import opening
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.evaluation.metrics import Evaluation
from classifier.exporting import exports
from classifier.exporting.exports import Export
from classifier.inference import scoring, untrained
from classifier.inference.predictions import Prediction
from classifier.inference.predictor import Predictor, predictor_named
from classifier.jobs import budget, queue
from classifier.jobs.worker_tasks import prepare_bases
from classifier.jobs.workers import LocalLauncher
from classifier.labelling import suggestions
from classifier.labelling.suggestions import Suggestion
from classifier.models import presets
from classifier.models.pretrained.bases import base_files, captions
from classifier.models.pretrained.bases.catalog import BASES, USUAL_BASES
from classifier.runs import projects
from classifier.runs.examples import outdated_notice, training_data
from classifier.runs.run import Run, open_run
from classifier.runs.run import list_runs as _list_runs

_POLL_SECONDS = 0.05


def inspect(
    data: PathLike, *, progress: Progress = no_progress, **choices: Unpack[ChoiceArguments]
) -> Layout:
    """What a folder, an archive or a bundled sample holds. Nothing is stored.

    A source with several readings raises an error that lists them, with the `choices` for each.
    """
    with lookup.open_source(data) as source:
        return importing.inspect(source, Choices.of(**choices), progress)


def load_dataset(
    data: PathLike,
    *,
    validation_share: float | None = None,
    hold_out: bool | None = None,
    keep_subfolders: bool | None = None,
    class_names: str | None = None,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
    **choices: Unpack[ChoiceArguments],
) -> Dataset:
    """Import a folder, an archive or a bundled sample, or open a dataset by its name or id.

    `hold_out` keeps the source's validation folder as a test set, and takes
    `validation_share` of the training images for validation, as when there is no such folder.
    `class_names` is the title of a column in a table that gives the classes other names.
    `choices` say how to read the source, as for `inspect`.
    """
    workspace = workspace or Workspace.default()
    options = {
        "validation_share": validation_share,
        "hold_out": hold_out,
        "keep_subfolders": keep_subfolders,
    }
    plan: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    stated = Choices.of(names_column=class_names, **choices)
    return lookup.load(data, stated, plan, workspace, progress)


def check(dataset: Dataset) -> list[Finding]:
    """What is wrong with a dataset, worst first."""
    return health.check(dataset)


def edit(dataset: Dataset) -> Editor:
    """Relabel, exclude, restore, rename and merge classes, split again, or undo."""
    return Editor(dataset)


def suggest(
    data: Dataset | PathLike,
    preset: str | None = None,
    *,
    classes: str | Sequence[str] = (),
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
    **choices: Unpack[ChoiceArguments],
) -> list[Suggestion]:
    """A class for each unlabelled image, learnt from the labelled ones, the surest first.

    `classes` names classes that have no examples. It takes the preset "best", which is then the
    default in place of "fast".

    No label is stored: pass the images that you accept to `edit(dataset).relabel`.
    """
    typed = untrained.split_classes(classes) if isinstance(classes, str) else list(classes)
    preset = suggestions.preset_for(preset, typed)
    if not isinstance(data, Dataset):
        data = load_dataset(data, workspace=workspace, progress=progress, **choices)
    return suggestions.suggest(data, preset, typed, progress)


def train(
    data: Dataset | PathLike,
    preset: str = presets.DEFAULT_PRESET,
    *,
    name: str | None = None,
    minutes: float | None = None,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
    launcher: LocalLauncher | None = None,
    **settings: Any,
) -> Run:
    """Train a model and wait for it. Keyword arguments change the preset's `Settings`.

    With `minutes`, an own CNN's image size, width and epochs are picked to take about that long.
    Ctrl-C stops the run and keeps its best model.
    """
    typical = presets.check(preset, settings)
    if minutes is not None:
        budget.check(typical, minutes, settings)
    with launcher or LocalLauncher() as launcher:
        launcher.warm(typical.trains_on_tensorflow)  # It loads while images are read.
        if not isinstance(data, Dataset):
            data = load_dataset(data, workspace=workspace, progress=progress)
        resolved = presets.resolve(preset, data, settings)
        if minutes is not None:
            resolved = budget.fit_to(data, resolved, minutes)
        run = queue.submit(data, resolved, preset, name)
        return _train_and_wait(run, launcher, progress)


def resume(
    run: Run | str,
    epochs: int,
    *,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
) -> Run:
    """Train a finished, stopped or interrupted run for more epochs, and wait for it.

    It goes on with the images that it began with, and warns if its dataset has changed since.
    """
    run = _run(run, workspace)
    if notice := outdated_notice(run, run.dataset()):
        again = f"classifier.train({run.info.dataset_id!r}, {run.info.preset!r}, ...)"
        warnings.warn(f"{notice} Call {again}.", DatasetChangedWarning, stacklevel=2)
    with LocalLauncher() as launcher:
        launcher.warm(run.settings.trains_on_tensorflow)
        queue.resume(run, epochs)
        return _train_and_wait(run, launcher, progress)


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
    """Classify image files, folders (searched recursively) and archives.

    In place of a run, "imagenet" names the 1,000 classes that a base knows with no training,
    and "classes: cat, dog" names classes of your own.
    """
    workspace = workspace or Workspace.default()
    if isinstance(run, str) and (base := untrained.base_of(workspace, run)):
        prepare_bases(workspace, [base], progress)
    predictor = predictor_named(workspace, run) if isinstance(run, str) else Predictor.of(run)
    return predictor.predict_paths(list(map(opening.typed_path, paths)), progress)


def evaluate(
    run: Run | str,
    data: Dataset | PathLike | None = None,
    *,
    split: scoring.OwnSplit | None = None,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
    **choices: Unpack[ChoiceArguments],
) -> Evaluation:
    """Score a run on `data`; or else on its test images, or failing those on validation."""
    run = _run(run, workspace)
    if data is None:
        scored = scoring.score_split(run, split or scoring.own_splits(run)[0])
    elif split:
        raise DatasetError("A split is one of the run's own. Give a split or data, not both.")
    else:
        if not isinstance(data, Dataset):
            data = lookup.test_set(data, Choices.of(**choices), run.workspace, progress)
        scored = scoring.score_dataset(run, data, progress)
    return Evaluation(scored, run.classes, run.threshold)


def export(
    run: Run | str,
    format: str,
    out: PathLike,
    *,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
) -> Export:
    """Write a checked copy of a run's model into the folder `out`, with an example of its use."""
    folder = opening.typed_path(out)
    exports.check_destination(folder, format)
    return exports.make(_run(run, workspace), format, progress).copy_to(folder)


def save_project(dataset: Dataset, path: PathLike, *, progress: Progress = no_progress) -> None:
    """Write a dataset, with its edits and runs, as one file."""
    projects.save(dataset, opening.typed_path(path), progress)


def save_images(dataset: Dataset, path: PathLike, *, progress: Progress = no_progress) -> None:
    """Write a dataset's images as a zip of class folders, with its edits and splits."""
    class_folders.save(dataset, opening.typed_path(path), progress)


def open_project(
    path: PathLike, *, workspace: Workspace | None = None, progress: Progress = no_progress
) -> Dataset:
    """Add a project file's dataset and runs to the workspace."""
    return projects.open_path(workspace or Workspace.default(), opening.typed_path(path), progress)


def fetch_bases(
    folder: PathLike | None = None,
    *,
    large: bool = False,
    workspace: Workspace | None = None,
    progress: Progress = no_progress,
) -> list[str]:
    """Make the pretrained bases ready for offline use; with `folder`, those that it holds.

    SigLIP, which `best` and typed classes need, is downloaded only with `large`.
    """
    workspace = workspace or Workspace.default()
    bases = list(BASES.values()) if large else USUAL_BASES
    if folder is not None:
        bases = base_files.take_from_folder(workspace, opening.typed_path(folder))
    prepare_bases(workspace, bases, progress)
    if large:
        captions.fetch_vocabulary(workspace, progress)
    return [base.name for base in bases]


def _run(run: Run | str, workspace: Workspace | None) -> Run:
    return load_run(run, workspace=workspace) if isinstance(run, str) else run


def _train_and_wait(run: Run, launcher: LocalLauncher, progress: Progress) -> Run:
    try:
        if run.settings.trains_on_tensorflow:
            training_data(run, progress).pixels(run.model.input)  # While TensorFlow loads.
        _wait(run, launcher, progress)
    except KeyboardInterrupt:
        queue.stop(run)
        _wait(run, launcher, progress)
    except Exception:
        queue.stop(run)
        raise
    outcome = run.outcome
    assert outcome
    if outcome.state not in ("finished", "stopped"):
        raise RunError(f"Run {run.id}: {outcome.message}")
    return run


def _wait(run: Run, launcher: LocalLauncher, progress: Progress) -> None:
    next_report = 0.0
    while (state := run.state) in ("queued", "running"):
        if state == "queued":
            queue.advance(run.workspace, launcher)
        if progress is not no_progress and time.monotonic() >= next_report:
            next_report = time.monotonic() + 0.5
            progress(*queue.activity(run, run.history))
        time.sleep(_POLL_SECONDS)
