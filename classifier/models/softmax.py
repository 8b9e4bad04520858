"""From logits to probabilities."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Calibration:
    """What validation says the logits need, so that the probabilities can be believed."""

    temperature: float = 1.0
    offsets: tuple[float, ...] = (0.0,)
    """Added to each class's logit, to make up for uneven classes."""

    def probabilities(self, logits: Floats) -> Floats:
        return softmax((logits + np.array(self.offsets, np.float32)) / np.float32(self.temperature))

    def folded_into(self, weights: list[Floats]) -> list[Floats]:
        """The weights of a network whose output layer does this by itself."""
        *earlier, kernel, bias = weights
        temperature = np.float32(self.temperature)
        return [
            *earlier,
            kernel / temperature,
            (bias + np.array(self.offsets, np.float32)) / temperature,
        ]
