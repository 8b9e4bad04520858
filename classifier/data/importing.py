"""Turn a source into a dataset: read it once, understand it, then publish it whole."""

import hashlib
import shutil
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from classifier.data import splits, tables
from classifier.data.dataset import ABOUT_FILE, CONTENTS_FILE, Dataset, list_datasets
from classifier.data.layout import Corrections, Layout, Listing, Skipped, understand
from classifier.data.pack import Pack, digest_of
from classifier.data.reading import read_images
from classifier.data.records import About, Contents, ImageRecord, SplitPlan
from classifier.data.sources import Source
from classifier.errors import DatasetError, ImageError, StorageError
from classifier.images import Decoded, has_colour
from classifier.parallel import Progress, no_progress
from classifier.workspace import Workspace, unique_name

Description = TypeVar("Description")

_SPARE_DISK_BYTES = 100 * 10**6
_MAX_TABLE_BYTES = 100 * 10**6


def inspect(source: Source, corrections: Corrections, progress: Progress = no_progress) -> Layout:
    """What importing would give, storing nothing."""
    listing = _read(source, lambda content, decoded: None, lambda *_: None, progress)
    return _without_problem(understand(listing, corrections))


def import_source(
    workspace: Workspace,
    source: Source,
    corrections: Corrections,
    plan: SplitPlan,
    progress: Progress = no_progress,
    credit: str = "",
) -> Dataset:
    """Import a source, or return the dataset that already holds exactly this."""
    listed = [(file.path, file.size, file.stamp) for file in source.files]
    origin = hashlib.sha256(repr((source.name, listed, corrections, plan)).encode()).hexdigest()
    for dataset in list_datasets(workspace):
        with suppress(StorageError):
            if dataset.about.origin == origin and not dataset.contents.last_edit:
                return dataset
    staged = StagedImport(workspace, source, progress)
    try:
        return staged.commit(source.name, corrections, plan, credit, origin)
    finally:
        staged.discard()


class StagedImport:
    """A source that has been read and copied, but is no dataset until `commit`."""

    def __init__(self, workspace: Workspace, source: Source, progress: Progress) -> None:
        self.name = source.name
        self._workspace = workspace
        self._folder = workspace.new_scratch()
        self.discard = weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self.pack = Pack(self._folder)
        self.records: dict[str, ImageRecord] = {}
        self._layouts: dict[str, Layout] = {}
        try:
            self.listing = self._copy(source, progress)
        except BaseException:
            self.discard()
            raise

    def understand(self, corrections: Corrections) -> Layout:
        """Remembered, since a form asks again at every keystroke."""
        if (key := repr(corrections)) not in self._layouts:
            self._layouts = dict(list(self._layouts.items())[:2])
            self._layouts[key] = understand(self.listing, corrections)
        return self._layouts[key]

    def commit(
        self,
        name: str,
        corrections: Corrections,
        plan: SplitPlan,
        credit: str = "",
        origin: str | None = None,
    ) -> Dataset:
        layout = _without_problem(self.understand(corrections))
        labelled = [
            replace(self.records[path], label=label, source_split=split, split=split)
            for path, (label, split) in sorted(layout.placed.items())
        ]
        images = labelled + [self.records[path] for path in sorted(layout.unlabelled)]
        Contents(
            images=splits.assign(images, plan),
            plan=plan,
            skipped=layout.skipped,
            other_names=layout.other_names,
        ).write(self._folder / CONTENTS_FILE)
        with self._workspace.lock("datasets"):
            name = unique_name(name, list_datasets(self._workspace))
            about = About(name=name, created=datetime.now(UTC), credit=credit, origin=origin)
            about.write(self._folder / ABOUT_FILE)
            return Dataset(self._workspace.publish(self._folder, self._workspace.datasets))

    def _copy(self, source: Source, progress: Progress) -> Listing:
        needed = sum(file.size for file in source.files) + _SPARE_DISK_BYTES
        if needed > (free := shutil.disk_usage(self._folder).free):
            raise DatasetError(
                f"Importing '{source.name}' needs {needed / 1e9:.1f} GB, and the disk has "
                f"{free / 1e9:.1f} GB free. Free some space, or use fewer images."
            )
        offsets: dict[str, int] = {}

        def describe(content: bytes, decoded: Decoded) -> ImageRecord:
            digest = digest_of(content)
            self.pack.keep_reduced(digest, decoded.picture, len(content))
            facts = decoded.width, decoded.height, decoded.mode, has_colour(decoded.picture)
            return ImageRecord("", digest, 0, len(content), *facts)

        with self.pack.path.open("wb") as stream:

            def store(path: str, content: bytes, record: ImageRecord) -> None:
                if record.digest not in offsets:
                    offsets[record.digest] = stream.tell()
                    stream.write(content)
                self.records[path] = replace(record, path=path, offset=offsets[record.digest])

            return _read(source, describe, store, progress)


def _read(
    source: Source,
    describe: Callable[[bytes, Decoded], Description],
    store: Callable[[str, bytes, Description], None],
    progress: Progress,
) -> Listing:
    readable: set[str] = set()
    found_tables, unreadable = {}, []
    for reading in read_images(source, describe, progress):
        path = reading.path
        if path in readable:
            unreadable.append(Skipped(path, "Another file has the same path. Rename one."))
        elif not isinstance(reading.outcome, ImageError):
            readable.add(path)
            store(path, reading.content, reading.outcome)
        elif (
            path.lower().endswith(tables.TABLE_SUFFIXES) and len(reading.content) < _MAX_TABLE_BYTES
        ):
            found_tables[path] = tables.parse(reading.content)
        else:
            unreadable.append(Skipped(path, str(reading.outcome)))
    return Listing(sorted(readable), found_tables, unreadable, source.folders)


def _without_problem(layout: Layout) -> Layout:
    if layout.problem:
        raise DatasetError(layout.problem)
    return layout
