"""The order in which images are shown. It depends only on the seed and the step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from classifier.config import Settings
from classifier.data.pixels import PixelRows
from classifier.images import Pixels
from classifier.models.augmentation import augment

Labels = NDArray[np.int32]


@dataclass(frozen=True)
class Labelled:
    pixels: PixelRows
    labels: Labels

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, positions: NDArray[np.intp] | slice) -> "Labelled":
        return Labelled(self.pixels.take(positions), self.labels[positions])


def steps_per_epoch(images: int, settings: Settings) -> int:
    return -(-images // settings.batch_size)


def training_batches(
    examples: Labelled, settings: Settings, first_step: int
) -> Iterator[tuple[Pixels, Labels, Labels]]:
    """Augmented images, their labels and their orientations, without end."""
    steps = steps_per_epoch(len(examples), settings)
    epoch, skip = divmod(first_step, steps)
    while True:
        random = np.random.default_rng([settings.seed, epoch])
        # Batches of even size: a last one of two images would upset batch norm.
        for positions in np.array_split(random.permutation(len(examples)), steps)[skip:]:
            batch = examples.take(positions)
            images, orientations = augment(batch.pixels.array(), settings, random)
            yield images, batch.labels, orientations
        epoch, skip = epoch + 1, 0


def class_weights(labels: Labels, classes: int, settings: Settings) -> NDArray[np.float32]:
    if settings.class_weights == "equal":
        return np.ones(classes, np.float32)
    counts = np.bincount(labels, minlength=classes)
    return (len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1)).astype(np.float32)
