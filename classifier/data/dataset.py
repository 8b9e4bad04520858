"""An imported dataset."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from classifier.data import splits
from classifier.data.layout import natural_order
from classifier.data.names import SPLITS, Split
from classifier.data.pack import Pack
from classifier.data.records import About, Contents, ImageRecord, SplitPlan
from classifier.errors import StorageError
from classifier.workspace import Workspace, find, open_each, unique_name

ABOUT_FILE = "dataset.json"
CONTENTS_FILE = "contents.json"


class Snapshot:
    """A dataset's contents at one moment, with the tallies that pages ask for again and again."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    @cached_property
    def classes(self) -> list[str]:
        return natural_order({image.label for image in self.contents.images if image.label})

    @cached_property
    def by_digest(self) -> dict[str, ImageRecord]:
        return {image.digest: image for image in self.contents.images}

    @cached_property
    def by_split(self) -> dict[Split | None, list[ImageRecord]]:
        images = self.contents.images
        return {split: [i for i in images if i.split == split] for split in (*SPLITS, None)}

    @cached_property
    def by_class(self) -> dict[str | None, list[ImageRecord]]:
        grouped = defaultdict(list)
        for image in self.contents.images:
            grouped[image.label].append(image)
        return grouped

    @cached_property
    def counts(self) -> dict[Split, Counter[str]]:
        return {s: Counter(image.label or "" for image in self.by_split[s]) for s in SPLITS}


@lru_cache(maxsize=8)
def _snapshot(path: Path, version: tuple[int, int, int]) -> Snapshot:
    return Snapshot(Contents.read(path))


class Dataset:
    """A handle on a dataset's folder. It always reflects what is stored."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.workspace = Workspace(folder.parent.parent)
        self.about = About.read(folder / ABOUT_FILE)
        self.pack = Pack(folder)

    def __repr__(self) -> str:
        return f"Dataset({self.name!r})"

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self.about.name

    @property
    def snapshot(self) -> Snapshot:
        path = self.folder / CONTENTS_FILE
        try:
            facts = path.stat()
        except FileNotFoundError:
            raise StorageError(f"The dataset '{self.name}' was deleted. Pick another.") from None
        return _snapshot(path, (facts.st_mtime_ns, facts.st_size, facts.st_ino))

    @property
    def contents(self) -> Contents:
        return self.snapshot.contents

    @property
    def classes(self) -> list[str]:
        return self.snapshot.classes

    @property
    def counts(self) -> dict[Split, Counter[str]]:
        """Images per class in each split."""
        return self.snapshot.counts

    def images(self, split: Split | None) -> list[ImageRecord]:
        """The images of a split, or with None the unlabelled ones."""
        return self.snapshot.by_split[split]

    def rename(self, name: str) -> None:
        with self.workspace.lock("datasets"):
            others = [other for other in list_datasets(self.workspace) if other.id != self.id]
            self.about = self.about.model_copy(update={"name": unique_name(name, others)})
            self.about.write(self.folder / ABOUT_FILE)

    def resplit(self, **changes: Any) -> None:
        """Change fields of the `SplitPlan`, and split again. Runs keep the split they had."""
        with self.workspace.lock("datasets"):
            plan = SplitPlan.model_validate({**self.contents.plan.model_dump(), **changes})
            images = splits.assign(self.contents.images, plan)
            self._update("new split", {"plan": plan, "images": images})

    def delete(self) -> None:
        """Delete the dataset and its caches. Its runs still predict."""
        self.workspace.discard(self.folder)

    def _update(self, what: str, changes: Mapping[str, Any]) -> None:
        edited = self.contents.model_copy(update={**changes, "last_edit": what})
        edited.write(self.folder / CONTENTS_FILE)


def list_datasets(workspace: Workspace) -> list[Dataset]:
    """Newest first."""
    datasets = open_each(workspace.datasets, Dataset)
    return sorted(datasets, key=lambda dataset: dataset.about.created, reverse=True)


def find_dataset(workspace: Workspace, id_or_name: str) -> Dataset | None:
    return find(workspace.datasets, id_or_name, Dataset)
