"""How a model did on a set of labelled images."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.core.text import count, percent
from classifier.inference.scoring import ScoredImages
from classifier.runs.examples import labels_of
from classifier.runs.records import score_of
from classifier.runs.scores import decide

_CONFIDENCE_BINS = 15
_LISTED_MISTAKES = 50


@dataclass(frozen=True)
class ClassScore:
    precision: float
    recall: float
    f1: float
    images: int


@dataclass(frozen=True)
class Answer:
    path: str
    digest: str
    label: str
    predicted: str
    confidence: float


class Curves(NamedTuple):
    """For finding one of two classes, at every threshold."""

    false_alarms: list[float]
    recall: list[float]
    precision: list[float]
    roc_auc: float
    average_precision: float


class Evaluation:
    def __init__(self, scored: ScoredImages, classes: list[str], threshold: float) -> None:
        self.scored, self.classes, self.threshold = scored, classes, threshold
        self._labels = labels_of(scored.examples)
        self._chosen = decide(scored.probabilities, threshold)
        self._right = self._chosen == self._labels
        self.score = score = score_of(scored.examples, classes, scored.probabilities, threshold)
        self.images, self.leaked, self.warnings = score.total, score.leaked, score.warnings
        self.accuracy, self.balanced_accuracy = score.accuracy, score.balanced_accuracy
        self.interval, self.baseline = score.interval, score.baseline

    @cached_property
    def confusion(self) -> NDArray[np.int64]:
        """A row for each real class, and a column for each predicted one."""
        size = len(self.classes)
        cells = np.bincount(size * self._labels + self._chosen, minlength=size**2)
        return cells.reshape(size, size)

    @cached_property
    def per_class(self) -> dict[str, ClassScore]:
        named = self.confusion.sum(axis=0).tolist()
        tallies = zip(self.classes, self.score.right, self.score.images, named, strict=True)
        return {
            name: ClassScore(
                precision=right / max(predicted, 1),
                recall=right / max(images, 1),
                f1=2 * right / max(predicted + images, 1),
                images=images,
            )
            for name, right, images, predicted in tallies
        }

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and being right, over bins of confidence."""
        confidence = self.scored.probabilities.max(axis=1)
        right = self.scored.probabilities.argmax(axis=1) == self._labels
        bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, right - confidence)).sum() / self.images)

    @cached_property
    def curves(self) -> Curves | None:
        """For the second of two classes, if both are present."""
        if len(self.classes) != 2 or self.baseline == 1:
            return None
        return self.curves_for(self.classes[1])

    def curves_for(self, positive: str) -> Curves:
        """As scikit-learn computes them, which takes a second to import."""
        number = self.classes.index(positive)
        _, levels = np.unique(-self.scored.probabilities[:, number], return_inverse=True)
        # Each distinct probability is a threshold, from the highest down.
        named = np.bincount(levels).cumsum()
        hits = np.bincount(levels, self._labels == number).cumsum()
        recall = np.append(0, hits / hits[-1])
        false_alarms = np.append(0, (named - hits) / (named[-1] - hits[-1]))
        precision = np.append(1, hits / named)
        return Curves(
            false_alarms.tolist(),
            recall.tolist(),
            precision.tolist(),
            roc_auc=float(np.trapezoid(recall, false_alarms)),
            average_precision=float(np.diff(recall) @ precision[1:]),
        )

    @property
    def mistakes(self) -> list[Answer]:
        """The most confident first."""
        return self._answers(~self._right)

    def cell(self, real: int, predicted: int) -> list[Answer]:
        return self._answers((self._labels == real) & (self._chosen == predicted))

    def describe(self) -> list[str]:
        """The score in sentences, followed by what the images are. `warnings` has the caveats."""
        score = self.score
        low, high = map(percent, score.headline_interval)
        plain = f"{percent(score.accuracy)} right on {count(self.images, 'image')}"
        if score.is_uneven:
            first = (
                "The classes are uneven, so read the balanced accuracy: "
                f"{percent(score.headline)}, and with 95% confidence between {low} and {high}. "
                "Guessing would score "
                f"{percent(score.headline_baseline)}. It got {plain} ({self.scored.title}), where "
                f"always naming the largest class would get {percent(score.baseline)}."
            )
        else:
            first = (
                f"{plain} ({self.scored.title}), and with 95% confidence between {low} and {high}. "
                f"Always naming the largest class would score {percent(score.baseline)}."
            )
        sentences = [first, self.scored.meaning]
        if self.scored.left_out:
            others = count(self.scored.left_out, "image")
            sentences.append(f"Left out: {others} of classes that the model doesn't have.")
        return sentences

    def summary(self) -> dict[str, Any]:
        two_classes = self.curves and {
            "positive_class": self.classes[1],
            "threshold": self.threshold,
            "roc_auc": self.curves.roc_auc,
            "average_precision": self.curves.average_precision,
        }
        return {
            "on": self.scored.title,
            "images": self.images,
            "accuracy": self.accuracy,
            **self.score.summary(),
            "calibration_error": self.calibration_error,
            "leaked": self.leaked,
            "left_out": self.scored.left_out,
            "classes": self.classes,
            "per_class": {name: asdict(score) for name, score in self.per_class.items()},
            "confusion": self.confusion.tolist(),
            "mistakes": [asdict(answer) for answer in self.mistakes[:_LISTED_MISTAKES]],
            **(two_classes or {}),
        }

    def _answers(self, wanted: NDArray[np.bool_]) -> list[Answer]:
        answers = (
            Answer(
                self.scored.examples[row].path,
                self.scored.examples[row].digest,
                self.classes[self._labels[row]],
                self.classes[self._chosen[row]],
                float(self.scored.probabilities[row, self._chosen[row]]),
            )
            for row in np.flatnonzero(wanted)
        )
        return sorted(answers, key=lambda answer: -answer.confidence)
