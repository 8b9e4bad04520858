"""Would more pictures help? Learn from growing shares of them, and see if the score still climbs.

One validation split is too noisy to tell. So every image is scored by repeated cross-validation,
and two sizes are compared on the very same images.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.errors import DatasetError
from classifier.core.threads import Progress, no_progress
from classifier.data.splitting.folds import FOLDS, deal, related
from classifier.evaluation.label_check import MIN_CLASS_SIZE, bases_for
from classifier.jobs.worker_tasks import prepare_bases
from classifier.jobs.workers import LocalLauncher
from classifier.models.pretrained.bases.features import features
from classifier.models.ridge import Ridge, compact
from classifier.runs.run import Run

Numbers = NDArray[np.intp]

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_SCORED_IMAGES, _MOST_REPEATS = 3000, 8
"""Cross-validation is repeated until about this many images have been scored."""
_DIMENSIONS = 512
_PENALTY = 0.5
_Z = 1.96
_WORTHWHILE_GAIN = 0.015
_FEWEST_GROUPS = 3


class Estimate(NamedTuple):
    """A share, with its 95% confidence interval."""

    value: float
    low: float
    high: float


class ClassNeed(NamedTuple):
    name: str
    images: int
    missed: float
    missed_with_half: float


@dataclass(frozen=True)
class LearningCurve:
    sizes: list[int]
    """The training images behind each score."""
    scores: list[Estimate]
    """Balanced accuracy."""
    gain: Estimate
    """From half of the training images to all of them."""
    classes: list[ClassNeed]
    """The most often missed first."""
    is_optimistic: bool
    """Some class has so few scenes that its look-alikes had to be divided."""

    @property
    def verdict(self) -> Literal["yes", "no", "unclear", "guessing"]:
        if self.scores[-1].low <= 1 / len(self.classes):
            return "guessing"
        if self.gain.high < _WORTHWHILE_GAIN:
            return "no"
        return "yes" if self.gain.low > 0 else "unclear"

    @property
    def answer(self) -> str:
        gain, low, high = (f"{100 * share:.1f}" for share in self.gain)
        doubling = f"going from {self.sizes[-2]:,} to {self.sizes[-1]:,} pictures"
        return {
            "yes": f"Yes: {doubling} added {gain} points, so more should still help.",
            "no": f"Hardly: {doubling} changed the score by {gain} points.",
            "unclear": f"Perhaps: {doubling} changed the score by between {low} and {high} points.",
            "guessing": "It is not clearly better than guessing yet. Check the labels, and that "
            "the classes can be told apart by eye. If so, it needs many more pictures.",
        }[self.verdict]

    @property
    def neediest(self) -> list[ClassNeed]:
        """Up to three classes that are missed more often than the average one."""
        average = 1 - self.scores[-1].value
        return [each for each in self.classes[:3] if each.missed > max(average, _WORTHWHILE_GAIN)]


def learning_curve(
    run: Run, progress: Progress, launcher: LocalLauncher | None = None
) -> LearningCurve:
    """For the run's dataset as it is now, on the run's base. Test images play no part."""
    dataset = run.dataset()
    images = [image for image in dataset.snapshot.images if image.split in ("train", "validation")]
    sizes = Counter(image.label or "" for image in images)
    if sum(size >= MIN_CLASS_SIZE for size in sizes.values()) < 2:
        raise DatasetError(
            f"More pictures would surely help. Measuring it needs two classes of {MIN_CLASS_SIZE} "
            "or more. Add some on the Explore page."
        )
    bases, spec = bases_for(run)
    prepare_bases(run.workspace, [files.base for files in bases], progress, launcher)
    rows = features(dataset, [image.digest for image in images], bases, spec, progress)
    rows = compact(rows, [files.base.features for files in bases], _DIMENSIONS)
    return measure(rows, [i.label or "" for i in images], related(images), progress)


def measure(
    rows: Floats, names: Sequence[str], scenes: Sequence[str], progress: Progress = no_progress
) -> LearningCurve:
    """Each row has its class's name, and a name that it shares with its look-alikes."""
    classes, labels, sizes = np.unique(names, return_inverse=True, return_counts=True)
    groups, is_optimistic = _groups(np.unique(scenes, return_inverse=True)[1], labels)
    # The smallest share leaves a typical class at least one image.
    shares = [share for share in _SHARES if share * np.median(sizes) >= 1 or share >= 1 / 2]
    repeats = min(max(round(_SCORED_IMAGES / len(rows)), 1), _MOST_REPEATS)
    right, used = np.zeros((len(shares), len(rows))), np.zeros(len(shares))
    for repeat in range(repeats):
        random = np.random.default_rng(repeat)
        folds = deal(groups, labels, random)
        for done, fold in enumerate(np.unique(folds), start=repeat * FOLDS):
            progress("Learning from fewer pictures", done, repeats * FOLDS)
            scored, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            # Whole groups are added one after another, as new pictures would arrive.
            others = others[np.argsort(random.permutation(len(rows))[groups[others]], stable=True)]
            for step, share in enumerate(shares):
                chosen = _first_of_each_class(others, labels, share)
                known, numbers = np.unique(labels[chosen], return_inverse=True)
                answers = Ridge(rows[chosen], numbers, _PENALTY).scores(rows[scored]).argmax(axis=1)
                right[step, scored] += (known[answers] == labels[scored]) / repeats
                used[step] += len(chosen) / repeats / (folds.max() + 1)

    half, whole = (1 - np.bincount(labels, each) / sizes for each in right[-2:])
    needs = map(ClassNeed, classes.tolist(), sizes.tolist(), whole.tolist(), half.tolist())
    return LearningCurve(
        sizes=[round(size) for size in used],
        scores=[_balanced_mean(each, labels, groups, lowest=0) for each in right],
        gain=_balanced_mean(right[-1] - right[-2], labels, groups, lowest=-1),
        classes=sorted(needs, key=lambda need: -need.missed),
        is_optimistic=is_optimistic,
    )


def _groups(scenes: Numbers, labels: Numbers) -> tuple[Numbers, bool]:
    """A class of very few scenes is cut into consecutive parts. Also returns whether any was."""
    groups, was_cut = scenes.copy(), False
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        if len(np.unique(scenes[own])) < min(_FEWEST_GROUPS, len(own)):
            groups[own] = groups.max() + 1 + np.arange(len(own)) * FOLDS // len(own)
            was_cut = True
    return np.unique(groups, return_inverse=True)[1], was_cut


def _first_of_each_class(positions: Numbers, labels: Numbers, share: float) -> Numbers:
    classes = (positions[labels[positions] == label] for label in np.unique(labels[positions]))
    return np.concatenate([own[: max(round(share * len(own)), 1)] for own in classes])


def _balanced_mean(
    values: NDArray[np.float64], labels: Numbers, groups: Numbers, lowest: float
) -> Estimate:
    """Every class counts alike, and look-alikes count as one piece of evidence."""
    sizes = np.bincount(labels)
    means = np.bincount(labels, values) / sizes
    deviations = np.bincount(groups, (values - means[labels]) / sizes[labels] / len(sizes))
    # As if one more group had gone the other way, or a faultless few would claim certainty.
    reach = _Z * float(np.sqrt((deviations**2).sum() + 1 / len(deviations) ** 2))
    mean = float(means.mean())
    return Estimate(mean, max(mean - reach, lowest), min(mean + reach, 1))
