"""Likely wrong labels: images whose label disagrees with what all the other images teach."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from classifier.core.images import InputSpec
from classifier.core.threads import Progress
from classifier.data.store.records import ImageRecord
from classifier.inference.scoring import outputs_for
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import SPATIAL
from classifier.models.pretrained.bases.features import feature_cache, features
from classifier.models.ridge import Ridge
from classifier.models.scaling import Scaling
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


class FeatureSource(NamedTuple):
    """Pretrained bases, whose features have never seen the dataset's labels."""

    bases: list[BaseFiles]
    input: InputSpec


def bases_for(run: Run) -> FeatureSource:
    """The run's own bases, or for an own CNN the usual one."""
    bases = run.model.bases or (SPATIAL,)
    spec = replace(run.model.input, size=max(base.input_side for base in bases), color="rgb")
    return FeatureSource([BaseFiles(run.workspace, base) for base in bases], spec)


def bases_at_hand(run: Run) -> FeatureSource | None:
    """None if there is no base at hand, so that the run's own features have to serve."""
    dataset, source = run.dataset(), bases_for(run)
    digests = [image.digest for image in dataset.snapshot.images if image.label]
    is_at_hand = all(
        files.is_ready
        and len(feature_cache(dataset, files, source.input).lacks(digests)) <= _MOST_NEW_FEATURES
        for files in source.bases
    )
    return source if is_at_hand else None


def rank_labels(run: Run, progress: Progress) -> list[Suspect]:
    """Every labelled image of the run's dataset as it is now, the most doubtful first."""
    dataset = run.dataset()
    dataset.check_trainable()
    images = [image for image in dataset.snapshot.images if image.label]
    digests, classes = [image.digest for image in images], dataset.classes
    if source := bases_at_hand(run):
        rows = features(dataset, digests, source.bases, source.input, progress)
        widths = [files.base.features for files in source.bases]
    else:
        rows = outputs_for(run, dataset, digests, progress).embedding
        widths = [rows.shape[1]]
    number_of = {name: number for number, name in enumerate(classes)}
    labels = np.array([number_of[image.label or ""] for image in images])
    scores = Ridge(Scaling.fit(rows, widths, length=1)(rows), labels, _RIDGE).out_of_fold()
    given = scores[np.arange(len(labels)), labels]
    scores[np.arange(len(labels)), labels] = -np.inf
    sizes = np.bincount(labels)
    doubts, rivals = scores.max(axis=1) - given, scores.argmax(axis=1)
    return [
        Suspect(images[n], classes[rivals[n]], float(doubts[n]))
        for n in np.argsort(-doubts)
        if sizes[labels[n]] >= MIN_CLASS_SIZE
    ]
