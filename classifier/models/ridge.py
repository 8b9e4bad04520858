"""A ridge classifier. It has a closed form, which also gives each image's out-of-fold scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.models.scaling import Scaling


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


def compact(features: Floats, widths: Sequence[int], dimensions: int) -> Floats:
    """Scaled features as their principal components, the strongest first, for many quick fits."""
    rows = unit_length(Scaling.fit(features, widths, length=1)(features))
    # Either product gives the components, so the smaller one is decomposed.
    if len(rows) > rows.shape[1]:
        components = rows @ np.linalg.eigh(rows.T @ rows)[1][:, -dimensions:]
    else:
        variances, vectors = np.linalg.eigh(rows @ rows.T)
        components = (vectors * np.sqrt(variances.clip(0)))[:, -dimensions:]
    return np.ascontiguousarray(components[:, ::-1], np.float32)


def unit_length(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-9), np.float32)


def _with_bias(rows: Floats) -> Floats:
    return np.column_stack([rows, np.ones(len(rows), np.float32)])
