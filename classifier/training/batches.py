"""The order in which images are shown. It depends only on the seed and the step."""

from collections.abc import Iterator

import numpy as np

from classifier.models.learner import Labelled
from classifier.models.settings import Settings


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
