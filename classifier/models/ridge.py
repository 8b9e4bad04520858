"""A ridge classifier. It has a closed form, which also gives each image's out-of-fold scores."""

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats


class Ridge:
    """Scores are about 1 for an image's class and 0 for the others. Every class needs an image."""

    def __init__(self, rows: Floats, labels: NDArray[np.integer], penalty: float) -> None:
        sizes = np.bincount(labels)
        self._rows = _with_bias(rows)
        self._targets = np.eye(len(sizes), dtype=np.float32)[labels]
        # Classes are weighted equally, or a small one would never win.
        self._weights = (len(labels) / len(sizes) / sizes[labels, None]).astype(np.float32)
        gram = (self._rows.T @ (self._weights * self._rows)).astype(np.float64)
        self._inverse = np.linalg.inv(gram + penalty * np.eye(len(gram))).astype(np.float32)
        self._kernel = self._inverse @ (self._rows.T @ (self._weights * self._targets))

    def scores(self, rows: Floats) -> Floats:
        scores: Floats = _with_bias(rows) @ self._kernel
        return scores

    def out_of_fold(self) -> Floats:
        """Each training image's scores, as from a fit to all the others."""
        leverage = self._weights * np.vecdot(self._rows @ self._inverse, self._rows)[:, None]
        scores: Floats = (self._rows @ self._kernel - leverage * self._targets) / (1 - leverage)
        return scores


def _with_bias(rows: Floats) -> Floats:
    return np.column_stack([rows, np.ones(len(rows), np.float32)])
