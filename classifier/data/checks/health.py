"""What is wrong with a dataset, from the measures taken at import."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import log
from statistics import median
from typing import Any

from classifier.core.text import count
from classifier.data.checks.quality import is_blank
from classifier.data.store.dataset import Dataset, Snapshot
from classifier.data.store.records import ImageRecord

Images = Sequence[ImageRecord]

_IMBALANCE = 3
"""From this ratio between the largest and the smallest class, weights are worth it."""
_FEWEST_TO_JUDGE = 5


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    why: str
    fix: str
    groups: Sequence[Images] = field(repr=False)
    """The pictures to show. Those that belong together share a group."""
    to_exclude: Images = field(default=(), repr=False)
    """Excluding these is the fix, where that is the fix."""

    @property
    def images(self) -> list[ImageRecord]:
        return [image for group in self.groups for image in group]

    def summary(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "title": self.title,
            "why": self.why,
            "fix": self.fix,
            "groups": [[image.path for image in group] for group in self.groups],
            "to_exclude": [image.path for image in self.to_exclude],
        }


def check(dataset: Dataset) -> list[Finding]:
    """What is wrong with a dataset, worst first. Excluded and unlabelled images don't count."""
    return _check(dataset.snapshot)


@lru_cache(maxsize=4)
def _check(snapshot: Snapshot) -> list[Finding]:
    images = [image for image in snapshot.images if image.split]
    if not images:
        return []
    found = [*_copies(images), *_poor_pictures(images), *_class_sizes(snapshot)]
    return [finding for finding in found if finding.groups]


def _grouped(images: Iterable[ImageRecord], key: Callable[[ImageRecord], object]) -> list[Images]:
    groups = defaultdict(list)
    for image in images:
        groups[key(image)].append(image)
    return [group for group in groups.values() if len(group) > 1]


def _copies(images: Images) -> Iterator[Finding]:
    pictures = _grouped(images, lambda image: image.picture)

    conflicts = [group for group in pictures if len({image.label for image in group}) > 1]
    disputed = [image for group in conflicts for image in group]
    yield Finding(
        "conflicts",
        f"{count(len(conflicts), 'picture')} with two labels",
        "One of the labels is wrong, and the network is taught both.",
        "Exclude them, or correct their labels in the gallery.",
        conflicts,
        disputed,
    )

    leaks = [group for group in pictures if len({image.split for image in group}) > 1]
    # The later split keeps its images, so that the publisher's exam stays whole.
    order = {"train": 0, "validation": 1, "test": 2, None: 3}
    seen, leaked = [], 0
    for group in leaks:
        ranks = [order[image.split] for image in group]
        seen += [image for image, rank in zip(group, ranks, strict=True) if rank < max(ranks)]
        leaked += sum(rank > min(ranks) for rank in ranks)
    yield Finding(
        "leaks",
        f"{count(leaked, 'held-out image')} also in another split",
        "A network that has already seen the exam scores better than it will on new pictures.",
        "Exclude the earlier copies, so that the held-out images are really new.",
        leaks,
        seen,
    )

    repeats = _grouped(images, lambda image: (image.picture, image.split, image.label))
    exact = _grouped(images, lambda image: (image.digest, image.split, image.label))
    near = [
        list({image.digest: image for image in group[::-1]}.values())[::-1] for group in repeats
    ]
    for kind, noun, what, groups in (
        ("duplicates", "exact duplicate", "The same file more than once", exact),
        ("near-duplicates", "near duplicate", "A resized, re-saved or barely changed copy", near),
    ):
        groups = [sorted(g, key=lambda i: -i.width * i.height) for g in groups if len(g) > 1]
        extra = [image for group in groups for image in group[1:]]
        why = f"{what} adds time and weight, but little to learn from."
        fix = "Keep one of each: the largest."
        yield Finding(kind, count(len(extra), noun), why, fix, groups, extra)


def _poor_pictures(images: Images) -> Iterator[Finding]:
    """Each is judged against the rest: in a set of night shots, dark is normal."""
    side = median(min(image.width, image.height) for image in images)
    aspect = median(log(image.width / image.height) for image in images)
    brightest = median(image.quality.brightest for image in images)
    sharpness = median(image.quality.sharpness for image in images)
    rules: dict[str, tuple[Callable[[ImageRecord], bool], str]] = {
        "blank": (
            lambda image: is_blank(image.quality),
            "One flat colour shows nothing of its class.",
        ),
        "dark": (
            lambda image: image.quality.brightest < min(64, brightest / 2.5),
            "They are far darker than the rest, and may show too little to learn from.",
        ),
        "tiny": (
            lambda image: min(image.width, image.height) < min(64, side / 2.5),
            "Enlarged to the size of the rest, they are only a smear.",
        ),
        "oddly shaped": (
            lambda image: abs(log(image.width / image.height) - aspect) > log(2.9),
            "Made square, they are badly stretched or lose most of the picture.",
        ),
        "blurred": (
            lambda image: image.quality.sharpness < min(0.22, sharpness / 3.5),
            "They are far less sharp than the rest, so the details that matter may be lost.",
        ),
    }
    flagged = defaultdict(list)
    for image in images:
        flagged[next((name for name, (fails, _) in rules.items() if fails(image)), "")].append(
            image
        )
    for name, (_, why) in rules.items():
        own = flagged[name]
        title, fix = count(len(own), f"{name} image"), "Exclude them, if they look useless to you."
        yield Finding(name.replace(" ", "-"), title, why, fix, [[image] for image in own], own)


def is_uneven(sizes: Collection[int]) -> bool:
    return 0 < _IMBALANCE * min(sizes) <= max(sizes)


def _class_sizes(snapshot: Snapshot) -> Iterator[Finding]:
    training = Counter({name: snapshot.counts["train"][name] for name in snapshot.classes})
    (largest, most), (smallest, fewest) = training.most_common()[0], training.most_common()[-1]
    if is_uneven(training.values()):
        yield Finding(
            "imbalance",
            f"'{largest}' has {most / fewest:.0f} times the training images of '{smallest}'",
            "The network can score well by neglecting the small class.",
            "Train with balanced class weights, or add images to the small class.",
            [snapshot.by_class[name][:3] for name in (largest, smallest)],
        )
    validation = snapshot.counts["validation"]
    small = [n for n in snapshot.classes if validation[n] < _FEWEST_TO_JUDGE or not training[n]]
    yield Finding(
        "small-classes",
        f"{count(len(small), 'class')} too small to judge",
        f"With no training image, or under {_FEWEST_TO_JUDGE} for validation, a class's score is "
        "mostly luck.",
        "Add images, aiming for 25 or more in each class, or merge similar classes. If the "
        "dataset's own validation folder lacks a class, keep that folder as a test set.",
        [snapshot.by_class[name][:3] for name in small],
    )
