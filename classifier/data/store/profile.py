"""The few facts about a dataset's training images that presets adapt to."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import median

from classifier.data.store.dataset import Dataset, Snapshot


@dataclass(frozen=True)
class Profile:
    class_sizes: tuple[int, ...]
    """Training images of each class."""
    side: int
    """The median of the images' shorter sides."""
    grey: bool

    @property
    def classes(self) -> int:
        return len(self.class_sizes)

    @property
    def images(self) -> int:
        return sum(self.class_sizes)


def profile_of(dataset: Dataset) -> Profile:
    return _profile(dataset.snapshot)


@lru_cache(maxsize=8)
def _profile(snapshot: Snapshot) -> Profile:
    images = snapshot.by_split["train"]
    return Profile(
        class_sizes=tuple(snapshot.counts["train"][name] for name in snapshot.classes),
        side=int(median(min(image.width, image.height) for image in images)),
        grey=not any(image.quality.coloured for image in images),
    )
