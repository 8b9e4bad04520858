"""What a user's `DATA` means: a folder, an archive, a bundled sample or an imported dataset."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from classifier.core.errors import DatasetError
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data import importing
from classifier.data.layout.choices import Choices
from classifier.data.sources import opening, project_file
from classifier.data.sources.samples import SAMPLES
from classifier.data.sources.source import Source
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.data.store.editing import Editor
from classifier.data.store.records import SplitPlan

PathLike = str | os.PathLike[str]


@contextmanager
def open_source(data: PathLike) -> Iterator[Source]:
    path = opening.typed_path(data)
    if project_file.is_project(path):
        raise DatasetError(f"'{path}' is a project file. Use 'open', then its dataset's name.")
    sample = None if os.path.exists(path) else SAMPLES.get(os.fspath(data))  # noqa: PTH110
    with opening.open_path(sample.path if sample else path) as source:
        source.credit = sample.credit if sample else ""
        yield source


def load(
    data: PathLike,
    choices: Choices,
    split_options: Mapping[str, Any],
    workspace: Workspace,
    progress: Progress,
) -> Dataset:
    """The dataset that `data` means, which is imported if it has to be."""
    if dataset := _imported(data, workspace):
        if choices != Choices():
            raise DatasetError(
                f"'{dataset.name}' has its labels already. To read them another way, name its "
                "folder or archive."
            )
        # Giving the same options again asks for no new split.
        if dataset.contents.plan.changed(split_options) != dataset.contents.plan:
            Editor(dataset).resplit(**split_options)
        return dataset
    plan = SplitPlan().changed(split_options)
    with open_source(data) as source:
        has_options = bool(split_options) or choices != Choices()
        if not has_options and (namesake := _namesake(data, source, workspace)):
            return namesake
        return importing.import_source(workspace, source, choices, plan, progress)


def _imported(data: PathLike, workspace: Workspace) -> Dataset | None:
    """The dataset of this name, unless it is also a source's."""
    is_source = os.path.exists(opening.typed_path(data)) or data in SAMPLES  # noqa: PTH110
    return None if is_source else find_dataset(workspace, os.fspath(data))


def _namesake(data: PathLike, source: Source, workspace: Workspace) -> Dataset | None:
    """A name that is also a source's means the user's dataset, until the files change."""
    named = find_dataset(workspace, os.fspath(data))
    if not named:
        return None
    if not named.contents.edits and named.contents.plan != SplitPlan():
        return None  # One command's split options don't carry over to the next.
    return next((d for d in importing.imports_of(workspace, source) if d.id == named.id), None)


def stored(data: PathLike, workspace: Workspace) -> Dataset:
    """For saving, where a fresh import would have none of the user's runs and edits."""
    if named := find_dataset(workspace, os.fspath(data)):
        return named
    with open_source(data) as source:
        if found := importing.imports_of(workspace, source):
            return found[0]
    raise DatasetError(
        f"'{data}' has not been imported as it is now. Give a dataset's name, which "
        "'runs --json' and the app show."
    )


def test_set(data: PathLike, choices: Choices, workspace: Workspace, progress: Progress) -> Dataset:
    if dataset := _imported(data, workspace):
        return dataset
    with open_source(data) as source:
        namesake = _namesake(data, source, workspace)
        if namesake and namesake.contents.edits:
            return namesake
        choices = choices.changed({"test_set": True})
        return importing.import_source(workspace, source, choices, SplitPlan(), progress)
