"""A fault of a dataset, and the limits on what fixing it may remove."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from classifier.data.store.records import ImageRecord

Images = Sequence[ImageRecord]

MAX_LOSS = 0.25
"""No fix takes more of a class's training images than this, beyond what every class loses."""
_HARMLESS_LOSS = 2
"""This many images can go from however small a class, as long as one is left."""


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    why: str
    fix: str
    groups: Sequence[Images] = field(repr=False)
    """The pictures to show. Those that belong together share a group."""
    to_exclude: Images = field(default=(), repr=False)
    """Excluding these is the fix, where that is the fix. The title counts them."""

    @property
    def images(self) -> list[ImageRecord]:
        return [image for group in self.groups for image in group]

    @property
    def is_about_class_size(self) -> bool:
        """Its groups are then only examples of the classes."""
        return self.kind in ("imbalance", "small-classes")

    def summary(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "title": self.title,
            "why": self.why,
            "fix": self.fix,
            "groups": [[image.path for image in group] for group in self.groups],
            "to_exclude": [image.path for image in self.to_exclude],
        }


def grouped(images: Iterable[ImageRecord], key: Callable[[ImageRecord], object]) -> list[Images]:
    groups = defaultdict(list)
    for image in images:
        groups[key(image)].append(image)
    return list(groups.values())


def harmed_classes(images: Images, to_exclude: Images) -> set[str | None]:
    """Those that would lose a whole split, or fall behind the others in training images."""
    if not to_exclude:
        return set()
    sizes = Counter((image.label, image.split) for image in images)
    lost = Counter((image.label, image.split) for image in to_exclude)
    harmed = {label for (label, split), number in lost.items() if number == sizes[label, split]}
    left = {key: size - lost[key] for key, size in sizes.items() if key[1] == "train"}
    best_share = max((left[key] / sizes[key] for key in left), default=1)
    for key, number in left.items():
        falls_behind = number / sizes[key] < (1 - MAX_LOSS) * best_share
        if falls_behind and lost[key] > _HARMLESS_LOSS and number < max(left.values()):
            harmed.add(key[0])
    return harmed
