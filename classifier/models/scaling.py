"""Put features on a common footing, from the training images alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classifier.core.arrays import Floats


@dataclass(frozen=True)
class Scaling:
    mean: Floats
    factor: Floats

    @classmethod
    def fit(cls, features: Floats, widths: Sequence[int], length: float) -> "Scaling":
        """Scaled vectors are about `length` long, and each base, of its width, has an equal share.

        Features are evened out only half way, or one that hardly varies would become loud noise.
        """
        factors = []
        for variance in np.split(features.var(axis=0) + 1e-12, np.cumsum(widths)[:-1]):
            spread = variance + variance.mean()
            factors.append(length / np.sqrt(spread * (variance / spread).sum() * len(widths)))
        return cls(features.mean(axis=0), np.concatenate(factors).astype(np.float32))

    def __call__(self, features: Floats) -> Floats:
        return (features - self.mean) * self.factor
