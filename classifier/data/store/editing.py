"""Change a dataset in place. Every edit can be undone, and none touches the user's own files."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from classifier.core.errors import DatasetError
from classifier.core.storage import replacing
from classifier.core.text import count
from classifier.core.threads import Progress, no_progress
from classifier.data import intake
from classifier.data.checks.duplicates import FINGERPRINT, mark_duplicates
from classifier.data.layout import names
from classifier.data.layout.placement import MAX_CLASSES, Skipped
from classifier.data.sources.opening import Source
from classifier.data.store import splits
from classifier.data.store.dataset import CONTENTS_FILE, Dataset
from classifier.data.store.pixels import pixel_cache
from classifier.data.store.records import Contents, ImageRecord

UNDO_DEPTH = 30


class Editor:
    """After an edit the split is made again by the same plan, which moves only a few images."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._undo_folder = dataset.folder / "undo"

    def relabel(self, images: Iterable[ImageRecord], label: str) -> None:
        label = self._class_called(label)
        self._change(images, lambda n: f"Moved {n} to '{label}'", label=label)

    def exclude(self, images: Iterable[ImageRecord]) -> None:
        self._change(images, lambda n: f"Excluded {n}", excluded=True)

    def restore(self, images: Iterable[ImageRecord]) -> None:
        self._change(images, lambda n: f"Restored {n}", excluded=False)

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
                images=[replace(i, label=new) if i.label == old else i for i in contents.images],
                made_classes=[new if name == old else name for name in contents.made_classes],
            )
            return new

    def remove_class(self, name: str) -> None:
        """Its images are excluded, and can be restored."""
        with self._locked() as contents:
            self._require(name)
            self._store(
                f"Removed the class '{name}'",
                images=[
                    replace(i, excluded=True) if i.label == name else i for i in contents.images
                ],
                made_classes=[made for made in contents.made_classes if made != name],
            )

    def resplit(self, **changes: Any) -> None:
        """Change fields of the `SplitPlan`. Runs keep the split that they had."""
        with self._locked() as contents:
            self._store("Split the images again", plan=contents.plan.changed(changes))

    def add_images(
        self, source: Source, label: str, progress: Progress = no_progress, burst: str = ""
    ) -> list[Skipped]:
        """Add every image of a source to a class. Returns the files that were not added."""
        dataset = self._dataset
        with self._locked() as contents:
            label = self._class_called(label)
            stored = dataset.snapshot.by_digest
            listing, records = intake.copy_source(
                source, dataset.workspace, dataset.pack, stored, progress
            )
            skipped = [
                *listing.unreadable,
                *(Skipped(p, "It is not an image.") for p in listing.tables),
            ]
            images = list(contents.images)
            present = {
                image.digest: image.label for image in dataset.snapshot.images if image.label
            }
            for path, record in records.items():
                if record.digest in present:
                    skipped.append(Skipped(path, f"It is already in '{present[record.digest]}'."))
                else:
                    present[record.digest] = label
                    images.append(replace(record, id=len(images), label=label, burst=burst))
            if added := len(images) - len(contents.images):
                cache = pixel_cache(dataset.pack, FINGERPRINT)
                by_digest = {image.digest: image for image in images}
                cache.load(list(by_digest), by_digest, progress)
                what = f"Added {count(added, 'image')} to '{label}'"
                self._store(what, images=mark_duplicates(images, cache))
            return skipped

    @property
    def can_undo(self) -> bool:
        return self._before(self._dataset.contents.edits).exists()

    def undo(self) -> None:
        with self._locked() as contents:
            if not self.can_undo:
                raise DatasetError("There is no edit to undo.")
            self._before(contents.edits).replace(self._dataset.folder / CONTENTS_FILE)

    def _require(self, name: str) -> None:
        if name not in self._dataset.snapshot.all_classes:
            raise DatasetError(f"There is no class '{name}'. Pick one of the dataset's classes.")

    def _before(self, edit: int) -> Path:
        return self._undo_folder / f"{edit}.json"

    @contextmanager
    def _locked(self) -> Iterator[Contents]:
        self._dataset.check_editable()
        with self._dataset.workspace.lock(f"edit-{self._dataset.id}"):
            yield self._dataset.contents

    def _change(
        self, chosen: Iterable[ImageRecord], describe: Callable[[str], str], **fields: Any
    ) -> None:
        # With the digest, an image picked before an undo can't stand for another one.
        keys = {(image.id, image.digest) for image in chosen}
        with self._locked() as contents:
            images = [
                replace(i, **fields) if (i.id, i.digest) in keys else i for i in contents.images
            ]
            changed = sum(
                a is not b and a != b for a, b in zip(images, contents.images, strict=True)
            )
            self._store(describe(count(changed, "image")), images=images)

    def _store(self, what: str, **changes: Any) -> None:
        before = self._dataset.contents
        fields: Mapping[str, Any] = {"images": before.images, "plan": before.plan} | changes
        images = splits.assign(fields["images"], fields["plan"])
        after = before.model_copy(update={**fields, "images": images})
        if after == before:
            return
        edit = before.edits + 1
        self._undo_folder.mkdir(exist_ok=True)
        with replacing(self._before(edit)) as scratch:
            shutil.copyfile(self._dataset.folder / CONTENTS_FILE, scratch)
        after = after.model_copy(update={"edits": edit, "last_edit": what})
        self._dataset.store(after)
        self._before(edit - UNDO_DEPTH).unlink(missing_ok=True)

    def _class_called(self, typed: str, ignoring: str | None = None) -> str:
        """The existing class that a typed name means, or else the name of a new one."""
        if not (name := typed.strip()):
            raise DatasetError("A class needs a name. Type at least one character.")
        known = [other for other in self._dataset.snapshot.all_classes if other != ignoring]
        match = next((k for k in known if names.class_key(k) == names.class_key(name)), None)
        if match is None and len(known) >= MAX_CLASSES:
            raise DatasetError(f"A dataset holds at most {MAX_CLASSES:,} classes. Merge some.")
        return name if name in known else match or name
