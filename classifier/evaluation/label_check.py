"""Likely wrong labels: images whose label disagrees with what all the other images teach."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.threads import Progress
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from classifier.inference.exams import outputs_for
from classifier.models import presets
from classifier.models.pretrained.catalog import LARGE, parts_of
from classifier.models.pretrained.features import feature_cache, features, shared_bases
from classifier.models.scaling import Scaling
from classifier.models.settings import Settings
from classifier.runs.run import Run

MIN_CLASS_SIZE = 5
"""In a smaller class, the other images teach too little to judge by."""
_RIDGE = 1.0
_MOST_NEW_FEATURES = 10_000  # Any more would keep a person waiting for minutes.


@dataclass(frozen=True)
class Suspect:
    image: ImageRecord
    likelier: str
    """The class that fits best, its own label aside."""
    doubt: float
    """By how much that class beats the label. Above 0, the label lost."""


def judge_of(run: Run) -> Settings | None:
    """With the base whose features are used: it has never seen a label. None for the run's own."""
    dataset = run.dataset()
    base = run.settings.base if run.settings.is_pretrained else LARGE.name
    settings = presets.resolve("fast", dataset, {"base": base, "resize": run.settings.resize})
    digests = [image.digest for image in dataset.snapshot.images if image.label]
    is_at_hand = all(
        files.is_ready
        and len(feature_cache(dataset, files, settings, 0).lacks(digests)) <= _MOST_NEW_FEATURES
        for files in shared_bases(run.workspace, settings)
    )
    return settings if is_at_hand else None


def rank_labels(run: Run, progress: Progress) -> list[Suspect]:
    """Every labelled image of the run's dataset as it is now, the most doubtful first."""
    dataset: Dataset = run.dataset()
    dataset.check_trainable()
    images = [image for image in dataset.snapshot.images if image.label]
    digests, classes = [image.digest for image in images], dataset.classes
    if settings := judge_of(run):
        rows = features(dataset, digests, settings, progress)
        widths = [base.features for base in parts_of(settings.base)]
    else:
        rows = outputs_for(run, dataset, digests, progress).embedding
        widths = [rows.shape[1]]
    number_of = {name: number for number, name in enumerate(classes)}
    labels = np.array([number_of[image.label or ""] for image in images])
    scores = out_of_fold(Scaling.fit(rows, widths, length=1)(rows), labels, len(classes))
    given = scores[np.arange(len(labels)), labels]
    scores[np.arange(len(labels)), labels] = -np.inf
    sizes = np.bincount(labels)
    doubts, rivals = scores.max(axis=1) - given, scores.argmax(axis=1)
    return [
        Suspect(images[n], classes[rivals[n]], float(doubts[n]))
        for n in np.argsort(-doubts)
        if sizes[labels[n]] >= MIN_CLASS_SIZE
    ]


def out_of_fold(rows: Floats, labels: NDArray[np.intp], classes: int) -> Floats:
    """Each image's class scores from a ridge classifier fitted to all the others.

    With a fold for each image this has a closed form, so it costs a single fit.
    """
    rows = np.column_stack([rows, np.ones(len(rows), np.float32)])
    targets = np.eye(classes, dtype=np.float32)[labels]
    # Classes get an equal say, or a small one would lose every vote.
    sample_weights = (len(labels) / classes / np.bincount(labels)[labels]).astype(np.float32)[
        :, None
    ]
    gram = (rows.T @ (sample_weights * rows)).astype(np.float64) + _RIDGE * np.eye(rows.shape[1])
    solved = rows @ np.linalg.inv(gram).astype(np.float32)
    leverage = sample_weights * np.vecdot(solved, rows)[:, None]
    scores: Floats = (solved @ (rows.T @ (sample_weights * targets)) - leverage * targets) / (
        1 - leverage
    )
    return scores
