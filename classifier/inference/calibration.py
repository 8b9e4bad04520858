"""Make "90% sure" mean right nine times in ten, and a rare class as findable as a common one."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.models.softmax import Calibration, log_softmax
from classifier.runs.examples import sample_of_every_class

MIN_IMAGES = 50
_MAX_LOGITS = 200_000
_TEMPERATURES = np.geomspace(0.1, 10, 93, dtype=np.float32)
_SHIFTS = np.linspace(0, 2, 41, dtype=np.float32)


def calibrate(
    logits: Floats, labels: NDArray[np.int32], class_sizes: NDArray[np.intp] | None = None
) -> Calibration:
    """From validation images. With too few, the temperature stays at 1.

    Give the training `class_sizes` to make up for uneven classes. A network learns a rare class's
    few images by heart, and so still leans away from new ones. Its logits are then shifted by a
    multiple of the log frequencies: the one that suits validation when all classes count alike.
    """
    count, classes = logits.shape
    # As if one more image had been wrong, or a faultless validation would ask for certainty.
    doubt = 1 / (count + 2)
    targets = np.full(logits.shape, doubt / (classes - 1), np.float32)
    targets[np.arange(count), labels] = 1 - doubt
    rarity = np.zeros(classes, np.float32)
    if class_sizes is not None:
        targets /= np.bincount(labels)[labels, None]
        known = class_sizes > 0
        rarity[known] = np.log(class_sizes.max() / class_sizes[known])
    # A large validation set is thinned out, and each class keeps its share of the weight.
    kept = sample_of_every_class(labels, max(_MAX_LOGITS // classes, classes))
    thinning = np.bincount(labels)[labels[kept]] / np.bincount(labels[kept])[labels[kept]]
    logits, targets = logits[kept], targets[kept] * thinning[:, None].astype(np.float32)

    def loss(choice: tuple[float, float]) -> float:
        shift, temperature = choice
        return float(-(targets * log_softmax((logits + shift * rarity) / temperature)).sum())

    shift = min(product(_SHIFTS, _TEMPERATURES[::8]), key=loss)[0] if rarity.any() else 0.0
    temperature = min(product([shift], _TEMPERATURES), key=loss)[1] if count >= MIN_IMAGES else 1
    return Calibration(float(temperature), tuple((shift * rarity).tolist()))
