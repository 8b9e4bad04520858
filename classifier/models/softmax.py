"""From logits to probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats


def log_softmax(logits: NDArray[Any]) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    result: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return result


def softmax(logits: NDArray[Any]) -> Floats:
    return np.exp(log_softmax(logits))
