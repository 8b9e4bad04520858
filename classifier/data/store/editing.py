"""Change a dataset in place. Every edit can be undone, and none touches the user's own files."""

import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from classifier.core.errors import DatasetError
from classifier.core.storage import link_or_copy, replacing, retry_on_windows
from classifier.core.text import count
from classifier.core.threads import Progress, no_progress
from classifier.data import intake
from classifier.data.checks.duplicates import mark_duplicates
from classifier.data.layout import names
from classifier.data.layout.columns import MAX_CLASSES
from classifier.data.layout.listing import Skipped
from classifier.data.sources.source import Source
from classifier.data.splitting import splits
from classifier.data.splitting.clips import mark_clips
from classifier.data.store.dataset import CONTENTS_FILE, Dataset, Version
from classifier.data.store.records import Contents, ImageRecord
from classifier.data.store.scaling import rescale

UNDO_DEPTH = 30


class Editor:
    """Only a resplit moves images that an edit doesn't name, so that runs' scores compare."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def relabel(self, images: Iterable[ImageRecord], label: str) -> None:
        """Excluded images are restored too."""
        with self._locked() as contents:
            label = self._class_called(label)
            edited, moved = self._changed(images, lambda i: _restored(i).changed(label=label))
            sides = {image.split for image in edited if image.label == label}
            if not sides >= {"train", "validation"}:
                # A class that is made of these images needs some on each side.
                for number in splits.pool_positions(edited, contents.plan):
                    if number in moved:
                        edited[number] = edited[number].changed(split=None)
            if any(edited[number].split is None for number in moved):
                edited = mark_clips(edited, self._dataset.pack)
            self._store(f"Moved {count(len(moved), 'image')} to '{label}'", images=edited)

    def label(self, labels: Mapping[int, str], resplit: bool = False) -> None:
        """Give unlabelled images their classes, by id. Other images keep the labels they have.

        With `resplit`, every image that came without a split is divided afresh. Frames of one clip
        then stay together even if they were labelled at different times.
        """
        with self._locked() as contents:
            chosen = [image for image in self._dataset.images(None) if image.id in labels]
            if not chosen:
                return
            spellings: dict[str, str] = {}
            called = {
                typed: spellings.setdefault(names.class_key(typed), self._class_called(typed))
                for typed in dict.fromkeys(labels[image.id] for image in chosen)
            }
            known = self._dataset.snapshot.all_classes
            new = [name for name in dict.fromkeys(called.values()) if name not in known]
            edited, _ = self._changed(chosen, lambda i: i.changed(label=called[labels[i.id]]))
            for image in edited:
                if image.is_used and image.source_split is None and not image.taught:
                    split = None if resplit else image.split
                    edited[image.id] = image.changed(clip=None, split=split)
            self._store(
                f"Labelled {count(len(chosen), 'image')}",
                images=mark_clips(edited, self._dataset.pack),
                made_classes=[*contents.made_classes, *new],
            )

    def exclude(self, images: Iterable[ImageRecord]) -> None:
        with self._locked():
            edited, changed = self._changed(images, _excluded)
            self._store(f"Excluded {count(len(changed), 'image')}", images=edited)

    def restore(self, images: Iterable[ImageRecord]) -> None:
        with self._locked():
            edited, changed = self._changed(images, _restored)
            self._store(f"Restored {count(len(changed), 'image')}", images=edited)

    def add_class(self, name: str) -> str:
        """Returns the class's name, which is an existing one's if it spells that."""
        with self._locked() as contents:
            name = self._class_called(name)
            self._store(f"Added the class '{name}'", made_classes=[*contents.made_classes, name])
            return name

    def rename_class(self, old: str, new: str) -> str:
        """Renaming to another class's name merges the two. Returns the resulting name."""
        with self._locked() as contents:
            known = self._dataset.snapshot.all_classes
            self._require(old)
            new = self._class_called(new, ignoring=old)
            verb = f"Merged '{old}' into" if new in known else f"Renamed '{old}' to"
            self._store(
                f"{verb} '{new}'",
                images=[i.changed(label=new) if i.label == old else i for i in contents.images],
                made_classes=[new if name == old else name for name in contents.made_classes],
            )
            return new

    def remove_class(self, name: str) -> None:
        """Its images are excluded, and can be restored."""
        with self._locked() as contents:
            self._require(name)
            self._store(
                f"Removed the class '{name}'",
                images=[_excluded(i) if i.label == name else i for i in contents.images],
                made_classes=[made for made in contents.made_classes if made != name],
            )

    def resplit(self, **changes: Any) -> None:
        """Make a new split, with any changes to the `SplitPlan`. Runs keep the one they had."""
        with self._locked() as contents:
            plan = contents.plan.changed(changes)
            images = splits.assign(mark_clips(contents.images, self._dataset.pack), plan)
            self._store("Split the images again", images=images, plan=plan)

    def add_images(
        self, source: Source, label: str, progress: Progress = no_progress, burst: str = ""
    ) -> list[Skipped]:
        """Add every image of a source to a class. Returns the files that were not added."""
        return self._add(source, label, progress, burst=burst)

    def teach(self, source: Source, label: str, progress: Progress = no_progress) -> list[Skipped]:
        """Add images that a model got wrong. They always train, and relabel earlier copies."""
        return self._add(source, label, progress, taught=True)

    @property
    def can_undo(self) -> bool:
        return self._state("undo", self._dataset.contents.edits).exists()

    @property
    def can_redo(self) -> bool:
        return self._state("redo", self._dataset.contents.edits + 1).exists()

    def undo(self, version: Version | None = None) -> None:
        """With the `Dataset.version` that the user saw, this refuses to undo any other edit."""
        with self._locked(version) as contents:
            if not self.can_undo:
                raise DatasetError("There is no edit to undo.")
            self._keep_as("redo", contents.edits)
            self._go_to("undo", contents.edits)

    def redo(self, version: Version | None = None) -> None:
        with self._locked(version) as contents:
            if not self.can_redo:
                raise DatasetError("There is no undone edit to redo.")
            self._keep_as("undo", contents.edits + 1)
            self._go_to("redo", contents.edits + 1)

    def _add(
        self, source: Source, label: str, progress: Progress, burst: str = "", taught: bool = False
    ) -> list[Skipped]:
        dataset = self._dataset
        with self._locked() as contents:
            label = self._class_called(label)
            listing, records = intake.copy_source(
                source, dataset.workspace, dataset.pack, dataset.snapshot.by_digest, progress
            )
            skipped = [
                *listing.unreadable,
                *(Skipped(p, "It is not an image.") for p in listing.tables),
            ]
            images = list(contents.images)
            present = {image.digest: image.label for image in images if image.is_used}
            corrected = set()
            for path, record in records.items():
                if record.digest not in present:
                    present[record.digest] = label
                    new = record.changed(id=len(images), label=label, burst=burst, taught=taught)
                    images.append(new)
                elif taught:
                    corrected.add(record.digest)
                else:
                    skipped.append(Skipped(path, f"It is already in '{present[record.digest]}'."))
            for image in contents.images:
                if image.digest in corrected and image.is_used:
                    images[image.id] = image.changed(
                        label=label, taught=True, source_split=None, split="train"
                    )
            if added := len(images) - len(contents.images):
                images = rescale(images, dataset.pack, progress)
                images = mark_clips(mark_duplicates(images, dataset.pack, progress), dataset.pack)
            if taught:
                added = len({record.digest for record in records.values()})
            what = f"Added {count(added, 'image')} to '{label}'"
            if skipped and not added:
                what = f"Listed {count(len(skipped), 'file')} as skipped"
            # A still camera repeats frames, which is not worth listing.
            listed = contents.skipped if burst else _merged(contents.skipped, skipped, records)
            self._store(what, images=images, skipped=listed)
            return skipped

    def _require(self, name: str) -> None:
        if name not in self._dataset.snapshot.all_classes:
            raise DatasetError(f"There is no class '{name}'. Pick one of the dataset's classes.")

    def _state(self, history: Literal["undo", "redo"], edit: int) -> Path:
        """The contents before an edit, to undo it, or after it, to redo it."""
        return self._dataset.folder / history / f"{edit}.json"

    def _keep_as(self, history: Literal["undo", "redo"], edit: int) -> None:
        path = self._state(history, edit)
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as scratch:
            link_or_copy(self._dataset.folder / CONTENTS_FILE, scratch)

    def _go_to(self, history: Literal["undo", "redo"], edit: int) -> None:
        state = self._state(history, edit)
        retry_on_windows(lambda: state.replace(self._dataset.folder / CONTENTS_FILE))

    @contextmanager
    def _locked(self, version: Version | None = None) -> Iterator[Contents]:
        self._dataset.check_editable()
        with self._dataset.workspace.lock(f"edit-{self._dataset.id}"):
            if version and version != self._dataset.version:
                raise DatasetError(
                    "The dataset was edited somewhere else, such as in another tab, so nothing "
                    "was changed. Check its latest edit, and try again."
                )
            yield self._dataset.contents

    def _changed(
        self, chosen: Iterable[ImageRecord], change: Callable[[ImageRecord], ImageRecord]
    ) -> tuple[list[ImageRecord], set[int]]:
        """All the images after a change to the chosen ones, and the ids of those that differ."""
        images, changed = list(self._dataset.contents.images), set()
        for number, digest in {(image.id, image.digest) for image in chosen}:
            # With the digest, an image picked before an undo can't stand for another one.
            if number < len(images) and images[number].digest == digest:
                before = images[number]
                images[number] = change(before)
                if images[number] != before:
                    changed.add(number)
        return images, changed

    def _store(self, what: str, **changes: Any) -> None:
        before = self._dataset.contents
        after = before.model_copy(update=changes)
        if after == before:
            return
        edit = before.edits + 1
        images = splits.extend(after.images, after.plan)
        shutil.rmtree(self._dataset.folder / "redo", ignore_errors=True)
        self._keep_as("undo", edit)
        update = {"images": images, "edits": edit, "last_edit": what}
        self._dataset.store(after.model_copy(update=update))
        self._state("undo", edit - UNDO_DEPTH).unlink(missing_ok=True)

    def _class_called(self, typed: str, ignoring: str | None = None) -> str:
        """The existing class that a typed name means, or else the name of a new one."""
        if not (name := typed.strip()):
            raise DatasetError("A class needs a name. Type at least one character.")
        known = [other for other in self._dataset.snapshot.all_classes if other != ignoring]
        match = next((k for k in known if names.class_key(k) == names.class_key(name)), None)
        if match is None and len(known) >= MAX_CLASSES:
            raise DatasetError(f"A dataset holds at most {MAX_CLASSES:,} classes. Merge some.")
        return name if name in known else match or name


def _excluded(image: ImageRecord) -> ImageRecord:
    if image.excluded:
        return image
    return image.changed(excluded=True, split=None, last_split=image.split)


def _restored(image: ImageRecord) -> ImageRecord:
    if not image.excluded:
        return image
    return image.changed(excluded=False, split=image.last_split, last_split=None)


def _merged(earlier: list[Skipped], new: list[Skipped], read: Collection[str]) -> list[Skipped]:
    """A file that was skipped before, and has been tried again, is listed by its latest result."""
    tried = {*read, *(file.path for file in new)}
    return [*(file for file in earlier if file.path not in tried), *new]
