"""Whether an image is like the training images, by its distance to the nearest of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats, read_arrays, write_arrays
from classifier.models.scaling import Scaling

_NEAREST = 3
_FAMILIAR_SHARE = 0.96
_MOST_VALIDATION_IMAGES = 1000
# Where images come in near-copies, as from a camera, validation lies far closer to training than
# any new sitting will. So the limit has a floor, set by how far apart two images typically are.
_OWN_FLOOR_SHARE = 0.6
_HIGHEST_BASE_FLOOR = 0.6


@dataclass(frozen=True)
class Familiar:
    factor: Floats
    reference: Floats
    """A unit vector for each training image that is kept."""
    positions: NDArray[np.intp]
    """Their places among the run's training images."""
    limit: float

    @classmethod
    def fit(
        cls,
        training: Floats,
        positions: NDArray[np.intp],
        validation: Floats,
        bases: Sequence[int],
        groups: Sequence[int] = (),
    ) -> "Familiar":
        """`bases` has the width of each base's embedding, and nothing for an own CNN.

        With `groups`, the validation images are the training images, as in cross-validation.
        """
        factor = Scaling.fit(training, bases or [training.shape[1]], length=1).factor
        reference = _unit(training * factor)
        sample = slice(None, None, 1 + len(validation) // _MOST_VALIDATION_IMAGES)
        likeness = _unit(validation[sample] * factor) @ reference.T
        typical = float(_distance(np.median(likeness.ravel()[:: 1 + likeness.size // 50_000])))
        if groups:  # An image is not compared with itself and its look-alikes.
            likeness[np.equal.outer(groups[sample], np.take(groups, positions))] = -1
        nearest = np.quantile(_distance(likeness.max(axis=1)), _FAMILIAR_SHARE)
        floor = min(typical, _HIGHEST_BASE_FLOOR) if bases else _OWN_FLOOR_SHARE * typical
        return cls(factor, reference, positions, max(float(nearest), floor))

    def judge(self, embedding: Floats) -> tuple[bool, list[int]]:
        """Whether it is unfamiliar, and the positions of the nearest training images."""
        # Not `@`: its threads would fight those that classify.
        likeness = np.vecdot(self.reference, _unit(embedding * self.factor))
        nearest = np.argsort(-likeness)[:_NEAREST]
        return bool(_distance(likeness[nearest[0]]) > self.limit), self.positions[nearest].tolist()

    def distance(self, embedding: Floats) -> float:
        """To the nearest training image."""
        return float(_distance(np.vecdot(self.reference, _unit(embedding * self.factor)).max()))

    def write(self, path: Path) -> None:
        reference = self.reference.astype(np.float16)
        write_arrays(path, [self.factor, reference, self.positions, self.limit])

    @classmethod
    def read(cls, path: Path) -> "Familiar":
        factor, reference, positions, limit = read_arrays(path)[0]
        return cls(factor, _unit(reference.astype(np.float32)), positions, float(limit))


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
    return unit


def _distance(cosine: Floats | np.floating) -> Floats:
    return np.asarray(np.sqrt(np.maximum(2 - 2 * cosine, 0)))
