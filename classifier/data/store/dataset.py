"""An imported dataset."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path

from classifier.core.errors import DatasetError, StorageError
from classifier.core.images import InputSpec
from classifier.core.intensity import Scale, is_deep
from classifier.core.threads import Progress, no_progress
from classifier.core.workspace import Workspace, find, open_each, unique_name, unopened
from classifier.data.layout.names import SPLITS, Split, natural_order
from classifier.data.splitting.split_facts import SplitFacts, describe
from classifier.data.store.pack import Pack
from classifier.data.store.pixels import pixel_cache
from classifier.data.store.records import About, Contents, ImageRecord
from classifier.data.store.rows import Rows
from classifier.data.store.scaling import scale_of

ABOUT_FILE = "dataset.json"
CONTENTS_FILE = "contents.json"

Version = tuple[int, int, int]


class Snapshot:
    """A dataset's contents at one moment, with the tallies that pages ask for again and again."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    @cached_property
    def images(self) -> list[ImageRecord]:
        """All but the excluded ones."""
        return [image for image in self.contents.images if not image.excluded]

    @cached_property
    def classes(self) -> list[str]:
        """Those that have images."""
        return natural_order([label for label in self.by_class if label])

    @cached_property
    def all_classes(self) -> list[str]:
        return natural_order({*self.classes, *self.contents.made_classes})

    @cached_property
    def by_digest(self) -> dict[str, ImageRecord]:
        return {image.digest: image for image in self.contents.images}

    @cached_property
    def by_split(self) -> dict[Split | None, list[ImageRecord]]:
        return {split: [i for i in self.images if i.split == split] for split in (*SPLITS, None)}

    @cached_property
    def by_class(self) -> dict[str | None, list[ImageRecord]]:
        grouped = defaultdict(list)
        for image in self.images:
            grouped[image.label].append(image)
        return dict(grouped)

    @cached_property
    def deep_images(self) -> list[ImageRecord]:
        return [image for image in self.contents.images if is_deep(image.mode)]

    @cached_property
    def split_facts(self) -> SplitFacts:
        return describe(self.images, self.contents.plan)

    @cached_property
    def counts(self) -> dict[Split, Counter[str]]:
        return {s: Counter(image.label or "" for image in self.by_split[s]) for s in SPLITS}


class Dataset:
    """A handle on a dataset's folder. It always reflects what is stored."""

    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self.folder = folder
        self.workspace = workspace
        """Where its runs go. A handed-out dataset itself lies elsewhere."""
        self.about = About.read(folder / ABOUT_FILE)
        self.pack = Pack(folder, workspace)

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
        return self._remembered(lambda: Contents.read(self.folder / CONTENTS_FILE))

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

    @property
    def scale(self) -> Scale | None:
        """The one scale of its grey images of over 8 bits, if it has any."""
        return scale_of(self.snapshot.deep_images, self.pack)

    def images(self, split: Split | None) -> list[ImageRecord]:
        """The images of a split, or with None the unlabelled ones."""
        if split not in (None, *SPLITS):
            raise DatasetError(f"There is no split '{split}'. Choose from {', '.join(SPLITS)}.")
        return self.snapshot.by_split[split]

    def rename(self, name: str) -> None:
        self.check_editable()
        with self.workspace.lock("datasets"):
            About.read(self.folder / ABOUT_FILE)  # Raises if the dataset has been deleted.
            others = [other for other in list_datasets(self.workspace) if other.id != self.id]
            self.about = self.about.model_copy(update={"name": unique_name(name, others)})
            self.about.write(self.folder / ABOUT_FILE)

    def pixels(
        self, digests: Sequence[str], spec: InputSpec, progress: Progress = no_progress
    ) -> Rows:
        return pixel_cache(self.pack, spec).load(digests, self.snapshot.by_digest, progress)

    @property
    def is_trainable(self) -> bool:
        return len(self.counts["train"]) > 1 and bool(self.counts["validation"])

    def check_trainable(self) -> None:
        if self.is_trainable:
            return
        classes = self.classes
        fix = "Add images to it on the Explore page."
        if not classes:
            lack = "it has no labelled images"
        elif len(classes) == 1:
            lack = f"it has only '{classes[0]}'"
        elif len(self.counts["train"]) < 2:
            lack = "fewer than two classes have training images"
        else:
            lack = "no image is left for validation"
        if len(classes) > 1 and self.snapshot.split_facts.mendable_classes:
            fix = "Press Split again on the Explore page."
        raise DatasetError(
            f"'{self.name}' needs at least two classes, with two or more images each, "
            f"but {lack}. {fix}"
        )

    def check_editable(self) -> None:
        if self.about.handed_out:
            raise DatasetError(
                f"'{self.name}' was handed out to the whole class, so it can't be changed. "
                "Add a dataset of your own to edit."
            )

    def store(self, contents: Contents) -> None:
        """For `Editor`, which holds the lock and keeps the undo history."""
        contents.write(self.folder / CONTENTS_FILE)
        self._remembered(lambda: contents)

    def delete(self) -> None:
        """Delete the dataset and its caches. Its runs still predict."""
        self.check_editable()
        self.workspace.discard(self.folder)

    @property
    def version(self) -> Version:
        """Changes with every edit."""
        try:
            facts = (self.folder / CONTENTS_FILE).stat()
        except FileNotFoundError:
            raise StorageError(f"The dataset '{self.name}' was deleted. Pick another.") from None
        return facts.st_mtime_ns, facts.st_size, facts.st_ino

    def _remembered(self, read: Callable[[], Contents]) -> Snapshot:
        version = self.version
        recent = _recent_snapshots(self.folder)
        if (snapshot := recent.get(version)) is None:
            snapshot = Snapshot(read())
        recent.pop(version, None)
        recent[version] = snapshot
        for older in list(recent)[:-2]:
            recent.pop(older, None)
        return snapshot


@lru_cache(maxsize=48)
def _recent_snapshots(folder: Path) -> dict[Version, Snapshot]:
    """Holds a dataset's last two snapshots by version, so that an undo needn't read the file."""
    return {}


def list_datasets(workspace: Workspace) -> list[Dataset]:
    """Newest first."""
    opened = partial(Dataset, workspace=workspace)
    datasets = [dataset for root in _roots(workspace) for dataset in open_each(root, opened)]
    return sorted(datasets, key=lambda dataset: dataset.about.created, reverse=True)


def unopened_datasets(workspace: Workspace) -> list[str]:
    return unopened(workspace.datasets, partial(Dataset, workspace=workspace))


def find_dataset(workspace: Workspace, id_or_name: str) -> Dataset | None:
    opened = partial(Dataset, workspace=workspace)
    return next(filter(None, (find(r, id_or_name, opened) for r in _roots(workspace))), None)


def _roots(workspace: Workspace) -> list[Path]:
    if workspace.is_guest:
        return [workspace.datasets, workspace.handouts.datasets]
    return [workspace.datasets]
