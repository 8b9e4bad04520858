"""The few dense layers that turn a base's features into classes, in NumPy."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from classifier.core.arrays import Floats, read_arrays, write_arrays


@dataclass(frozen=True)
class Head:
    weights: list[Floats]
    """Each layer's kernel and then its bias."""
    hard_swish: bool = False
    """MobileNet's own hidden layer has this in place of ReLU."""

    def inputs_and_logits(self, features: Floats) -> list[Floats]:
        """What each layer takes, and then what the last one gives."""
        values = [features]
        for kernel, bias in zip(self.weights[::2], self.weights[1::2], strict=True):
            if len(values) > 1:
                gate = np.clip(values[-1] / 6 + 0.5, 0, 1) if self.hard_swish else values[-1] > 0
                values[-1] = np.multiply(values[-1], gate)
            values.append(values[-1] @ kernel + bias)
        return values

    def logits(self, features: Floats) -> Floats:
        return self.inputs_and_logits(features)[-1]

    def write(self, path: Path) -> None:
        write_arrays(path, self.weights, hard_swish=self.hard_swish)

    @classmethod
    def read(cls, path: Path) -> "Head":
        weights, named = read_arrays(path)
        return cls(weights, bool(named["hard_swish"]))


class Tuned(NamedTuple):
    """The weights of a base's last stages, after fine-tuning."""

    stages: int
    weights: list[Floats]
