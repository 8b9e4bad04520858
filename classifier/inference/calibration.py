"""Temperature scaling: make "90% sure" mean right nine times in ten."""

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.models.softmax import log_softmax

MIN_IMAGES = 50
_MAX_LOGITS = 200_000
_TEMPERATURES = np.geomspace(0.1, 10, 93, dtype=np.float32)


def fit_temperature(logits: Floats, labels: NDArray[np.int32]) -> float:
    """From validation images. With too few, confidences are left as they are."""
    count, classes = logits.shape
    if count < MIN_IMAGES:
        return 1.0
    # As if one more image had been wrong, or a faultless validation would ask for certainty.
    doubt = 1 / (count + 2)
    every = max(1, logits.size // _MAX_LOGITS)
    logits, labels = logits[::every], labels[::every]
    targets = np.full(logits.shape, doubt / (classes - 1), np.float32)
    targets[np.arange(len(labels)), labels] = 1 - doubt
    losses = [-(targets * log_softmax(logits / each)).sum() for each in _TEMPERATURES]
    return float(_TEMPERATURES[np.argmin(losses)])
