"""The figures of an exam."""

from dataclasses import asdict, dataclass
from functools import cached_property
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from classifier.core.text import count, percent
from classifier.inference.exams import Exam
from classifier.runs.examples import labels_of
from classifier.runs.scores import decide

_Z = 1.959964  # For 95%.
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
    """For finding the second of two classes, at every threshold."""

    false_alarms: list[float]
    found: list[float]
    roc_auc: float
    recall: list[float]
    precision: list[float]
    average_precision: float


class Evaluation:
    def __init__(self, exam: Exam, classes: list[str], threshold: float) -> None:
        self.exam, self.classes, self.threshold = exam, classes, threshold
        self._labels = labels_of(exam.examples)
        self._chosen = decide(exam.probabilities, threshold)
        self._right = self._chosen == self._labels
        self.images = len(self._labels)
        self.accuracy = float(self._right.mean())
        self.baseline = float(np.bincount(self._labels).max() / self.images)
        """What always guessing the largest class would score."""
        self.leaked = sum(example.leaked for example in exam.examples)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which holds for few images and near 100%."""
        n, share = self.images, self.accuracy
        reach = _Z * sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
        middle, shrink = share + _Z**2 / (2 * n), 1 + _Z**2 / n
        return max((middle - reach) / shrink, 0), min((middle + reach) / shrink, 1)

    @cached_property
    def confusion(self) -> NDArray[np.int64]:
        """A row for each real class, and a column for each predicted one."""
        every = range(len(self.classes))
        return np.asarray(metrics.confusion_matrix(self._labels, self._chosen, labels=every))

    @cached_property
    def per_class(self) -> dict[str, ClassScore]:
        columns = metrics.precision_recall_fscore_support(
            self._labels, self._chosen, labels=range(len(self.classes)), zero_division=0
        )
        return {
            name: ClassScore(float(precision), float(recall), float(f1), int(images))
            for name, precision, recall, f1, images in zip(self.classes, *columns, strict=True)
        }

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and being right, over bins of confidence."""
        confidence = self.exam.probabilities.max(axis=1)
        right = self.exam.probabilities.argmax(axis=1) == self._labels
        bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, right - confidence)).sum() / self.images)

    @cached_property
    def curves(self) -> Curves | None:
        """Only for two classes, both present."""
        if len(self.classes) != 2 or self.baseline == 1:
            return None
        given = self._labels, self.exam.probabilities[:, 1]
        false_alarms, found, _ = metrics.roc_curve(*given)
        precision, recall, _ = metrics.precision_recall_curve(*given, drop_intermediate=True)
        return Curves(
            *(false_alarms.tolist(), found.tolist(), float(metrics.roc_auc_score(*given))),
            *(recall.tolist(), precision.tolist(), float(metrics.average_precision_score(*given))),
        )

    @property
    def mistakes(self) -> list[Answer]:
        """The most confident first."""
        return self._answers(~self._right)

    def cell(self, real: int, predicted: int) -> list[Answer]:
        return self._answers((self._labels == real) & (self._chosen == predicted))

    def describe(self) -> list[str]:
        low, high = map(percent, self.interval)
        sentences = [
            f"{percent(self.accuracy)} right on {count(self.images, 'image')} ({self.exam.title}), "
            f"and with 95% confidence between {low} and {high}. Always guessing the largest class "
            f"would score {percent(self.baseline)}.",
            self.exam.meaning,
        ]
        if self.leaked:
            sentences.append(
                f"But {self.leaked:,} are copies of images that it was made with, which flatters "
                "it."
            )
        if self.exam.left_out:
            others = count(self.exam.left_out, "image")
            sentences.append(f"Left out: {others} of classes that the model doesn't have.")
        if self.threshold != 0.5:
            sentences.append(f"'{self.classes[1]}' is chosen above {self.threshold:.0%}.")
        return sentences

    def summary(self) -> dict[str, Any]:
        two_classes = self.curves and {
            "positive_class": self.classes[1],
            "threshold": self.threshold,
            "roc_auc": self.curves.roc_auc,
            "average_precision": self.curves.average_precision,
        }
        return {
            "on": self.exam.title,
            "images": self.images,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "baseline": self.baseline,
            "calibration_error": self.calibration_error,
            "leaked": self.leaked,
            "left_out": self.exam.left_out,
            "classes": self.classes,
            "per_class": {name: asdict(score) for name, score in self.per_class.items()},
            "confusion": self.confusion.tolist(),
            "mistakes": [asdict(answer) for answer in self.mistakes[:_LISTED_MISTAKES]],
            **(two_classes or {}),
        }

    def _answers(self, wanted: NDArray[np.bool_]) -> list[Answer]:
        answers = (
            Answer(
                self.exam.examples[row].path,
                self.exam.examples[row].digest,
                self.classes[self._labels[row]],
                self.classes[self._chosen[row]],
                float(self.exam.probabilities[row, self._chosen[row]]),
            )
            for row in np.flatnonzero(wanted)
        )
        return sorted(answers, key=lambda answer: -answer.confidence)
