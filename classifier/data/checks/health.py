"""What is wrong with a dataset, from the measures taken at import."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from math import log
from statistics import median
from threading import Condition

from cachetools import LRUCache, cached

from classifier.core.text import count
from classifier.data.checks.copy_findings import copy_findings
from classifier.data.checks.duplicates import mark_duplicates
from classifier.data.checks.findings import MAX_LOSS, Finding, Images, grouped
from classifier.data.checks.quality import BLANK_CONTRAST, is_blank
from classifier.data.store.dataset import Dataset, Snapshot
from classifier.data.store.pack import Pack
from classifier.data.store.records import ImageRecord

ALL_CLEAR = (
    "No faults found. The check looked for copies (exact, resized, re-saved, mirrored or turned "
    "about the centre) within and between splits and classes; for blank, dark, tiny, oddly shaped "
    "and blurred images; and for small or uneven classes. It can't find cropped or retouched "
    "copies, or other photos of the same thing."
)

_IMBALANCE = 3
"""From this ratio between the largest and the smallest class, the check says so."""
_FEWEST_TO_JUDGE = 5
_FLAWS = {
    "blank": "One flat colour shows nothing of its class.",
    "dark": "They are far darker than the rest of their class, and may show too little.",
    "tiny": "They are far smaller than the rest of their class, and blur when enlarged.",
    "oddly shaped": "To become square, they must be badly stretched or heavily cropped.",
    "blurred": "They are far less sharp than the rest of their class, so details may be lost.",
}


def check(dataset: Dataset) -> list[Finding]:
    """What is wrong with a dataset, worst first. Excluded and unlabelled images don't count."""
    return _check(dataset.snapshot, dataset.pack)


@cached(LRUCache(4), key=lambda snapshot, pack: snapshot, condition=Condition())
def _check(snapshot: Snapshot, pack: Pack) -> list[Finding]:
    images = [image for image in snapshot.images if image.split]
    if not images:
        return []
    if any(image.augmented is None for image in images):
        # Format 1 chained its groups of copies. They still decide the split, but no fix.
        marked = _compared_afresh(snapshot.contents.images, pack)
        images = [
            i.changed(picture=marked[i.id].picture, augmented=marked[i.id].augmented)
            for i in images
        ]
    found = [
        *copy_findings(images),
        *_poor_pictures(snapshot.contents.images),
        *_class_sizes(snapshot),
    ]
    return [finding for finding in found if finding.groups]


@cached(
    LRUCache(4),
    key=lambda images, pack: (pack.path, hash(tuple(image.digest for image in images))),
    condition=Condition(),
)
def _compared_afresh(images: Images, pack: Pack) -> Images:
    return mark_duplicates(images, pack)


def _poor_pictures(images: Images) -> Iterator[Finding]:
    flagged = defaultdict(list)
    # Excluded images also say what is normal, or else each fix would raise the bar for the rest.
    for own in grouped(images, lambda image: image.label):
        flaw_of = _flaw_finder(own)
        used = [image for image in own if image.split]
        flawed = [(flaw, image) for image in used if (flaw := flaw_of(image))]
        if len(flawed) < len(used):
            for flaw, image in flawed:
                flagged[flaw].append(image)
    for flaw, why in _FLAWS.items():
        own = flagged[flaw]
        title, fix = count(len(own), f"{flaw} image"), "Exclude them, if they look useless to you."
        yield Finding(flaw.replace(" ", "-"), title, why, fix, [[image] for image in own], own)


def _flaw_finder(own: Images) -> Callable[[ImageRecord], str | None]:
    """Names an image's flaw. What a quarter of its class shares, as blank sea tiles, is normal."""

    def lower_quartile(values: list[float]) -> float:
        return sorted(values)[max(int(MAX_LOSS * len(values)), min(1, len(values) - 1))]

    contrast = lower_quartile([image.quality.contrast for image in own])
    brightest = lower_quartile([image.quality.brightest for image in own])
    sharpness = lower_quartile([image.quality.sharpness for image in own])
    side = lower_quartile([min(image.width, image.height) for image in own])
    aspects = [log(image.width / image.height) for image in own]
    typical = median(aspects)
    usual_gap = -lower_quartile([-abs(aspect - typical) for aspect in aspects])

    def flaw_of(image: ImageRecord) -> str | None:
        if is_blank(image.quality):
            return "blank" if contrast > 2.5 * BLANK_CONTRAST else None
        if image.quality.brightest < min(64, brightest / 2.5):
            return "dark"
        if min(image.width, image.height) < min(64, side / 2.5):
            return "tiny"
        if abs(log(image.width / image.height) - typical) > max(log(2.9), 2 * usual_gap):
            return "oddly shaped"
        if image.quality.sharpness < min(0.22, sharpness / 3.5):
            return "blurred"
        return None

    return flaw_of


def _class_sizes(snapshot: Snapshot) -> Iterator[Finding]:
    training = Counter({name: snapshot.counts["train"][name] for name in snapshot.classes})
    (largest, most), (smallest, fewest) = training.most_common()[0], training.most_common()[-1]
    if fewest and most >= _IMBALANCE * fewest:
        yield Finding(
            "imbalance",
            f"'{largest}' has {most / fewest:.0f} times the training images of '{smallest}'",
            "Training makes up for that, but a class with few pictures is still learnt less well.",
            "Add images to the small class.",
            [snapshot.by_class[name][:3] for name in (smallest, largest)],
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
