"""Turn a source into a dataset: read it once, understand it, then publish it whole."""

import hashlib
import shutil
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from classifier.core.errors import DatasetError, StorageError
from classifier.core.threads import Progress, no_progress
from classifier.core.workspace import Workspace, unique_name
from classifier.data import intake
from classifier.data.checks.duplicates import mark_duplicates
from classifier.data.layout.placement import Corrections, Layout, understand
from classifier.data.sources.opening import Source, with_checksums
from classifier.data.store import splits
from classifier.data.store.clips import mark_clips
from classifier.data.store.dataset import ABOUT_FILE, CONTENTS_FILE, Dataset, list_datasets
from classifier.data.store.pack import Pack
from classifier.data.store.records import About, Contents, SplitPlan


def inspect(source: Source, corrections: Corrections, progress: Progress = no_progress) -> Layout:
    """What importing would give, storing nothing."""
    return _without_problem(understand(intake.list_source(source, progress), corrections))


def import_source(
    workspace: Workspace,
    source: Source,
    corrections: Corrections,
    plan: SplitPlan,
    progress: Progress = no_progress,
) -> Dataset:
    """Import a source, or return the dataset that already holds exactly this."""
    key = _source_key(source)
    with _one_at_a_time(workspace, key):
        for dataset in list_datasets(workspace):
            with suppress(StorageError):
                is_same = dataset.about.origin == _origin(key, corrections, plan)
                if is_same and not dataset.contents.edits:
                    return dataset
        staged = StagedImport(workspace, source, progress)
        try:
            return staged.commit(source.name, corrections, plan, progress)
        finally:
            staged.discard()


@contextmanager
def _one_at_a_time(workspace: Workspace, source_key: str) -> Iterator[None]:
    """Simultaneous imports of one source wait for the first, and then find its dataset."""
    with workspace.lock(f"import-{source_key[:16]}") as lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows deletes the file when the lock is released.
                Path(lock.lock_file).unlink()


def imports_of(workspace: Workspace, source: Source) -> list[Dataset]:
    """The datasets made from these very files, with any options and edits; newest first."""
    datasets = list_datasets(workspace)

    def made_from(files: Source) -> list[Dataset]:
        key = _source_key(files)
        return [dataset for dataset in datasets if (dataset.about.origin or "").startswith(key)]

    # An upload has no modification times, so it is recognised by its checksums.
    return made_from(source) or made_from(with_checksums(source))


def _source_key(source: Source) -> str:
    return _key_of(source.name, [(file.path, file.size, file.stamp) for file in source.files])


def _origin(source_key: str, corrections: Corrections, plan: SplitPlan) -> str:
    return f"{source_key}/{_key_of(corrections, plan)}"


def _key_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def create_empty(workspace: Workspace, name: str) -> Dataset:
    """A dataset to fill by hand."""
    folder = workspace.new_scratch()
    try:
        return publish(workspace, folder, Contents(), About(name=name, created=datetime.now(UTC)))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class StagedImport:
    """A source that has been read and copied, but is no dataset until `commit`."""

    def __init__(self, workspace: Workspace, source: Source, progress: Progress) -> None:
        self.name, self._credit = source.name, source.credit
        self._workspace, self._source_key = workspace, _source_key(source)
        self._folder = workspace.new_scratch()
        self.discard = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.pack = Pack(self._folder, workspace)
        self._layouts: dict[str, Layout] = {}
        self._committing = threading.Lock()
        self._dataset: Dataset | None = None
        try:
            self._listing, self.records = intake.copy_source(
                source, workspace, self.pack, {}, progress
            )
        except BaseException:
            self.discard()
            raise

    def understand(self, corrections: Corrections) -> Layout:
        """Remembered, since a form asks again at every keystroke."""
        if (key := repr(corrections)) not in self._layouts:
            self._layouts = dict(list(self._layouts.items())[:2])
            self._layouts[key] = understand(self._listing, corrections)
        return self._layouts[key]

    @property
    def dataset(self) -> Dataset | None:
        """What `commit` made. A page can be drawn again while that is at work, and must wait."""
        with self._committing:
            return self._dataset

    def commit(
        self, name: str, corrections: Corrections, plan: SplitPlan, progress: Progress = no_progress
    ) -> Dataset:
        with self._committing:
            self._dataset = self._dataset or self._publish(name, corrections, plan, progress)
            return self._dataset

    def _publish(
        self, name: str, corrections: Corrections, plan: SplitPlan, progress: Progress
    ) -> Dataset:
        layout = _without_problem(self.understand(corrections))
        images = []
        for number, path in enumerate(sorted(layout.placed) + sorted(layout.unlabelled)):
            label, split = layout.placed.get(path, (None, None))
            images.append(replace(self.records[path], id=number, label=label, source_split=split))
        images = mark_duplicates(images, self.pack, progress)
        images = splits.assign(mark_clips(images, self.pack), plan)
        contents = Contents(images=images, plan=plan, skipped=layout.skipped)
        origin = _origin(self._source_key, corrections, plan)
        about = About(name=name, created=datetime.now(UTC), credit=self._credit, origin=origin)
        return publish(self._workspace, self._folder, contents, about)


def publish(workspace: Workspace, folder: Path, contents: Contents, about: About) -> Dataset:
    contents.write(folder / CONTENTS_FILE)
    with workspace.lock("datasets"):
        name = unique_name(about.name, list_datasets(workspace))
        about.model_copy(update={"name": name}).write(folder / ABOUT_FILE)
        return Dataset(workspace.publish(folder, workspace.datasets), workspace)


def _without_problem(layout: Layout) -> Layout:
    if layout.problem:
        raise DatasetError(layout.problem)
    return layout
