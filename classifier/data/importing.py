"""Turn a source into a dataset: read it once, understand it, then publish it whole."""

import hashlib
import shutil
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from classifier.core.errors import StorageError
from classifier.core.quotas import quotas_of
from classifier.core.threads import Progress, no_progress
from classifier.core.workspace import Workspace, unique_name
from classifier.data import intake
from classifier.data.checks.duplicates import mark_duplicates
from classifier.data.containers.unpacking import unpack
from classifier.data.layout.choices import Choices
from classifier.data.layout.placement import Layout
from classifier.data.readings.reader import Reader
from classifier.data.sources.opening import with_checksums
from classifier.data.sources.source import Source
from classifier.data.splitting import splits
from classifier.data.splitting.clips import mark_clips
from classifier.data.store.dataset import ABOUT_FILE, CONTENTS_FILE, Dataset, list_datasets
from classifier.data.store.pack import Pack
from classifier.data.store.records import About, Contents, ImageRecord, SplitPlan
from classifier.data.store.scaling import rescale


def inspect(source: Source, choices: Choices, progress: Progress = no_progress) -> Layout:
    """What importing would give, storing nothing."""
    return Reader(intake.list_source(unpack(source), progress)).layout(choices)


def import_source(
    workspace: Workspace,
    source: Source,
    choices: Choices,
    plan: SplitPlan,
    progress: Progress = no_progress,
) -> Dataset:
    """Import a source, or return the dataset that already holds exactly this."""
    key = _source_key(source)
    with _one_at_a_time(workspace, key):
        earlier = [d for d in list_datasets(workspace) if (d.about.origin or "").startswith(key)]
        if choices == Choices():  # A question is asked only once.
            choices = next(filter(None, (dataset.about.answer for dataset in earlier)), choices)
        for dataset in earlier:
            with suppress(StorageError):
                is_same = dataset.about.origin == _origin(key, choices, plan)
                if is_same and not dataset.contents.edits:
                    return dataset
        name = f"{source.name} (test set)" if choices.test_set else source.name
        staged = StagedImport(workspace, source, progress)
        try:
            return staged.commit(name, choices, plan, progress)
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


def _origin(source_key: str, choices: Choices, plan: SplitPlan) -> str:
    return f"{source_key}/{_key_of(choices, plan)}"


def _key_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def create_empty(workspace: Workspace, name: str) -> Dataset:
    """A dataset to fill by hand."""
    with workspace.scratch() as folder:
        return publish(workspace, folder, Contents(), About(name=name, created=datetime.now(UTC)))


class StagedImport:
    """A source that has been read and copied, but is no dataset until `commit`."""

    def __init__(self, workspace: Workspace, source: Source, progress: Progress) -> None:
        self.name, self._credit = source.name, source.credit
        self._workspace, self._source_key = workspace, _source_key(source)
        self._folder = workspace.new_scratch()
        self.discard = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.pack = Pack(self._folder, workspace)
        self._committing = threading.Lock()
        self._dataset: Dataset | None = None
        try:
            quotas = quotas_of(workspace)
            unpacked = unpack(source, quotas.disk_mb * 10**6) if quotas else unpack(source)
            listing, records = intake.copy_source(unpacked, workspace, self.pack, {}, progress)
            scaled = rescale(list(records.values()), self.pack, progress)
            self._records = dict(zip(records, scaled, strict=True))
            self.reader = Reader(listing)
        except BaseException:
            self.discard()
            raise

    def records(self, layout: Layout) -> dict[str, ImageRecord]:
        """By path, as that layout spells it."""
        zip_names, encoding = self.reader.listing.zip_names, layout.choices.zip_encoding
        if not encoding:
            return self._records
        respelt = {zip_names.respelt(path, encoding): r for path, r in self._records.items()}
        return {path: record.changed(path=path) for path, record in respelt.items()}

    @property
    def dataset(self) -> Dataset | None:
        """What `commit` made. A page can be drawn again while that is at work, and must wait."""
        with self._committing:
            return self._dataset

    def commit(
        self, name: str, choices: Choices, plan: SplitPlan, progress: Progress = no_progress
    ) -> Dataset:
        with self._committing:
            self._dataset = self._dataset or self._publish(name, choices, plan, progress)
            return self._dataset

    def _publish(self, name: str, choices: Choices, plan: SplitPlan, progress: Progress) -> Dataset:
        layout = self.reader.layout(choices)
        images, records = [], self.records(layout)
        for number, path in enumerate(sorted(layout.placed) + sorted(layout.unlabelled)):
            label, split = layout.placed.get(path, (None, None))
            images.append(records[path].changed(id=number, label=label, source_split=split))
        images = rescale(images, self.pack, progress)  # Skipped files have no say in the scale.
        images = mark_duplicates(images, self.pack, progress)
        images = splits.assign(mark_clips(images, self.pack), plan)
        empty = sorted(set(layout.classes) - {label for label, _ in layout.placed.values()})
        contents = Contents(images=images, plan=plan, skipped=layout.skipped, made_classes=empty)
        origin = _origin(self._source_key, choices, plan)
        about = About(name=name, created=datetime.now(UTC), credit=self._credit, origin=origin)
        if (
            choices != Choices()
            and not choices.test_set
            and len(self.reader.readings(Choices())) > 1
        ):
            about = about.model_copy(update={"answer": choices})
        return publish(self._workspace, self._folder, contents, about)


def publish(workspace: Workspace, folder: Path, contents: Contents, about: About) -> Dataset:
    contents.write(folder / CONTENTS_FILE)
    with workspace.lock("datasets"):
        name = unique_name(about.name, list_datasets(workspace))
        about.model_copy(update={"name": name}).write(folder / ABOUT_FILE)
        return Dataset(workspace.publish(folder, workspace.datasets), workspace)
