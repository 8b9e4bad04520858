"""The order in which images are shown. It depends only on the seed and the step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from classifier.data.layout.names import Split
from classifier.data.store.rows import Rows
from classifier.models.settings import Settings
from classifier.runs.examples import labels_of
from classifier.runs.run import Run

Labels = NDArray[np.int32]
Weights = list[NDArray[np.float32]]


@dataclass(frozen=True)
class Labelled:
    inputs: Rows
    """Pixels, or a base's features."""
    labels: Labels

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, positions: NDArray[np.intp] | slice) -> "Labelled":
        return Labelled(self.inputs.take(positions), self.labels[positions])

    def in_batches(self, size: int) -> Iterator["Labelled"]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))


def labelled(run: Run, pixels: Mapping[Split, Rows]) -> tuple[Labelled, Labelled]:
    """The training and the validation images."""
    splits = run.examples.splits
    return (
        Labelled(pixels["train"], labels_of(splits["train"])),
        Labelled(pixels["validation"], labels_of(splits["validation"])),
    )


def steps_per_epoch(images: int, settings: Settings) -> int:
    return -(-images // settings.batch_size)


def training_batches(
    examples: Labelled, settings: Settings, first_step: int
) -> Iterator[tuple[Labelled, np.random.Generator]]:
    """Batches without end, each with the generator for its augmentation."""
    steps = steps_per_epoch(len(examples), settings)
    epoch, skip = divmod(first_step, steps)
    while True:
        random = np.random.default_rng([settings.seed, epoch])
        # Batches of even size: a last one of two images would upset batch norm.
        for positions in np.array_split(random.permutation(len(examples)), steps)[skip:]:
            yield examples.take(positions), random
        epoch, skip = epoch + 1, 0


def class_weights(labels: Labels, classes: int, settings: Settings) -> NDArray[np.float32]:
    if settings.class_weights == "equal":
        return np.ones(classes, np.float32)
    counts = np.bincount(labels, minlength=classes)
    return (len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1)).astype(np.float32)
