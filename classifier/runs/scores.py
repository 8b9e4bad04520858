"""A model's score on some images, with what a reader must know before trusting it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import hypot, sqrt
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.core.text import count, percent
from classifier.data.layout.names import some_of

DEFAULT_THRESHOLD = 0.5
FEW_IMAGES = 50
CROSS_VALIDATION = (
    "The dataset is small, so the model learnt from all its training and validation images. The "
    "score comes from repeated cross-validation: each image was classified by a model trained in "
    "the same way, but without that image and its look-alikes."
)

_Z = 1.959964  # For 95%.
_UNEVEN_RATIO = 2
_FEW_OF_A_CLASS = 5
_WIDE_INTERVAL = 0.25
_CROSS_VALIDATED_EVIDENCE = 0.5
_FEWEST_COUNTED = 20
"""A few long recordings still say more than as many single pictures."""


def decide(probabilities: NDArray[np.float32], threshold: float) -> NDArray[np.intp]:
    """The chosen class of each row. The threshold counts only with two classes."""
    if probabilities.shape[-1] == 2:
        return np.asarray(probabilities[..., 1] > threshold, np.intp)
    return np.asarray(probabilities.argmax(axis=-1))


def is_uneven(class_sizes: Collection[int]) -> bool:
    present = [size for size in class_sizes if size]
    return max(present) >= _UNEVEN_RATIO * min(present)


def wilson_interval(right: float, images: float) -> tuple[float, float]:
    """For 95% confidence. It holds for few images, and near 100%."""
    share = right / images
    reach = _Z * sqrt(share * (1 - share) / images + _Z**2 / (4 * images**2))
    middle, shrink = share + _Z**2 / (2 * images), 1 + _Z**2 / images
    return max((middle - reach) / shrink, 0), min((middle + reach) / shrink, 1)


class Caveat(NamedTuple):
    kind: Literal["few-images", "guessing", "never-found", "unmeasured", "leaked", "threshold"]
    brief: str
    """A few words, for a menu or a table."""
    sentence: str


@dataclass(frozen=True)
class Score:
    classes: list[str]
    images: list[int]
    """Of each class."""
    right: list[int]
    leaked: int = 0
    """Images that copy one that the model was made with."""
    leaked_right: int = 0
    threshold: float = DEFAULT_THRESHOLD
    is_cross_validated: bool = False
    evidence: float = 1.0
    """What each image counts for in the intervals."""

    @classmethod
    def of(
        cls,
        classes: list[str],
        labels: Sequence[int],
        leaked: Sequence[bool],
        probabilities: NDArray[np.float32],
        threshold: float,
    ) -> "Score":
        right = decide(probabilities, threshold) == labels
        return cls(
            classes,
            images=np.bincount(labels, minlength=len(classes)).tolist(),
            right=np.bincount(labels, right, len(classes)).astype(int).tolist(),
            leaked=sum(leaked),
            leaked_right=int(right[list(leaked)].sum()),
            threshold=threshold,
        )

    def cross_validated(self, groups: Sequence[int]) -> "Score":
        """With wider intervals. The folds learn from each other's images, so their mistakes go
        together, and so do those within a group of look-alikes.
        """
        independent = len(groups) ** 2 / (np.bincount(groups) ** 2).sum()
        counted = max(independent, min(len(groups), _FEWEST_COUNTED)) * _CROSS_VALIDATED_EVIDENCE
        return replace(self, is_cross_validated=True, evidence=float(counted / len(groups)))

    @property
    def total(self) -> int:
        return sum(self.images)

    @property
    def accuracy(self) -> float:
        return sum(self.right) / self.total

    @property
    def interval(self) -> tuple[float, float]:
        return self._interval(sum(self.right), self.total)

    @property
    def baseline(self) -> float:
        """The accuracy of always naming the largest class."""
        return max(self.images) / self.total

    @property
    def unleaked_accuracy(self) -> float | None:
        fresh = self.total - self.leaked
        return (sum(self.right) - self.leaked_right) / fresh if fresh else None

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have images."""
        return sum(right / images for right, images in self._present) / len(self._present)

    @property
    def balanced_interval(self) -> tuple[float, float]:
        """The classes' own intervals, joined by the method of variance estimates recovery."""
        recalls = [right / images for right, images in self._present]
        lows, highs = zip(*(self._interval(*pair) for pair in self._present), strict=True)
        below = hypot(*np.subtract(recalls, lows)) / len(recalls)
        above = hypot(*np.subtract(highs, recalls)) / len(recalls)
        return self.balanced_accuracy - below, self.balanced_accuracy + above

    @property
    def is_uneven(self) -> bool:
        return is_uneven(self.images)

    @property
    def measure(self) -> str:
        """The name of the figure to lead with. Plain accuracy can hide a small class."""
        return "balanced accuracy" if self.is_uneven else "accuracy"

    @property
    def headline(self) -> float:
        return self.balanced_accuracy if self.is_uneven else self.accuracy

    @property
    def headline_interval(self) -> tuple[float, float]:
        return self.balanced_interval if self.is_uneven else self.interval

    @property
    def headline_baseline(self) -> float:
        return 1 / len(self._present) if self.is_uneven else self.baseline

    @property
    def caveats(self) -> list[Caveat]:
        candidates = (
            self._few_images(),
            self._guessing(),
            self._never_found(),
            self._unmeasured(),
            self._leaked(),
            self._threshold(),
        )
        return [caveat for caveat in candidates if caveat]

    @property
    def warnings(self) -> list[str]:
        return [caveat.sentence for caveat in self.caveats]

    @property
    def deserves_praise(self) -> bool:
        mostly_new = 2 * self.leaked < self.total
        return mostly_new and all(c.kind in ("leaked", "threshold") for c in self.caveats)

    def title(self, split: str) -> str:
        return "cross-validation" if self.is_cross_validated else split

    def brief(self, images_title: str = "") -> str:
        """As in "61.0% balanced on validation (few images)"."""
        words = [percent(self.headline)]
        if self.is_uneven:
            words.append("balanced")
        if images_title:
            words.append(f"on {self.title(images_title)}")
        if caveats := self.caveats:
            words.append(f"({', '.join(caveat.brief for caveat in caveats)})")
        return " ".join(words)

    def summary(self) -> dict[str, Any]:
        return {
            "balanced_accuracy": self.balanced_accuracy,
            "baseline": self.baseline,
            "interval": list(self.interval),
            "balanced_interval": list(self.balanced_interval),
            "cross_validated": self.is_cross_validated,
            "warnings": self.warnings,
        }

    @property
    def _present(self) -> list[tuple[int, int]]:
        return [pair for pair in zip(self.right, self.images, strict=True) if pair[1]]

    def _interval(self, right: int, images: int) -> tuple[float, float]:
        return wilson_interval(right * self.evidence, images * self.evidence)

    def _few_images(self) -> Caveat | None:
        low, high = self.headline_interval
        fewest = min(images for _, images in self._present)
        if self.total < FEW_IMAGES:
            amount = brief = f"only {count(self.total, 'image')}"
        elif self.is_uneven and (high - low > _WIDE_INTERVAL or fewest < _FEW_OF_A_CLASS):
            name = self.classes[self.images.index(fewest)]
            amount = f"only {count(fewest, 'image')} of '{name}'"
            brief = f"only {count(fewest, 'image')} of one class"
        else:
            return None
        return Caveat(
            "few-images",
            brief,
            f"The score is from {amount}, so the true {self.measure} could be anywhere from "
            f"{low:.0%} to {high:.0%}. More pictures would narrow that.",
        )

    def _guessing(self) -> Caveat | None:
        if len(self._present) < 2 or self.headline_interval[0] > self.headline_baseline:
            return None
        verdict = "no better" if self.headline <= self.headline_baseline else "not clearly better"
        return Caveat(
            "guessing",
            f"{verdict} than guessing",
            f"The score is {verdict} than guessing, which gives {percent(self.headline_baseline)}.",
        )

    def _never_found(self) -> Caveat | None:
        tallies = zip(self.classes, self.images, self.right, strict=True)
        if not (missed := [name for name, images, right in tallies if images and not right]):
            return None
        return Caveat(
            "never-found",
            f"{count(len(missed), 'class')} never found",
            f"No image of {some_of(missed)} was recognised.",
        )

    def _unmeasured(self) -> Caveat | None:
        absent = [name for name, size in zip(self.classes, self.images, strict=True) if not size]
        if not absent:
            return None
        return Caveat(
            "unmeasured",
            f"{count(len(absent), 'class')} not scored",
            f"The score says nothing about {some_of(absent)}, with no images in this set.",
        )

    def _leaked(self) -> Caveat | None:
        """A few copies that hardly move the score are not worth a warning."""
        unleaked = self.unleaked_accuracy
        if (
            unleaked is not None
            and self.leaked < self.total / 4
            and self.accuracy - unleaked < 0.01
        ):
            return None
        without = "" if unleaked is None else f" On the others, accuracy is {percent(unleaked)}."
        return Caveat(
            "leaked",
            f"{self.leaked / self.total:.0%} leaked",
            f"Of its {self.total:,} images, {self.leaked:,} are copies of ones that trained or "
            f"chose the model.{without}",
        )

    def _threshold(self) -> Caveat | None:
        if self.threshold == DEFAULT_THRESHOLD:
            return None
        return Caveat(
            "threshold",
            f"threshold {self.threshold:.0%}",
            f"The score is for the threshold that was set: '{self.classes[1]}' is chosen when its "
            f"probability is above {self.threshold:.0%}.",
        )
