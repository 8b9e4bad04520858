"""Let a head use where things are in the picture, if that is what tells its classes apart.

Averaged features say what is in a picture, and not where. A spatial base adds features that do.
On most datasets those are only noise, so the training images decide whether the head reads them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.models.learner import Labels
from classifier.models.pretrained.bases.catalog import Base
from classifier.models.scaling import Scaling

_LENGTH = 30
"""With features this long, Adam's usual learning rates suit every base."""
_CLEAR_LEAD = 1.4
"""Shapes, such as a hand's, show in positions too, but about as much as in the other features."""


def head_scaling(features: Floats, labels: Labels, bases: Sequence[Base]) -> Scaling:
    """It gives the position features as much weight as all the others, or none."""
    widths = [base.features - base.position_features for base in bases]
    is_position = np.concatenate(
        [np.arange(base.features) >= width for base, width in zip(bases, widths, strict=True)]
    )
    factor = np.zeros(len(is_position), np.float32)
    what, where = features[:, ~is_position], features[:, is_position]
    of_what = Scaling.fit(what, widths, _LENGTH)
    emphasis = np.array([base.emphasis for base in bases])
    emphasis /= np.sqrt(np.mean(emphasis**2))
    factor[~is_position] = of_what.factor * np.repeat(emphasis, widths)
    if is_position.any():
        of_where = Scaling.fit(where, [where.shape[1]], _LENGTH)
        # Only the spatial base's own features are on the same footing as its positions.
        own = np.repeat([base.position_features > 0 for base in bases], widths)
        if _separates_better(of_where(where), of_what(what)[:, own], labels):
            factor[is_position] = of_where.factor
    return Scaling(features.mean(axis=0), factor)


def _separates_better(where: Floats, what: Floats, labels: Labels) -> bool:
    """Whether some two classes differ clearly more by position than by content.

    Cross-validation could not tell: on the frames of one recording, both get every answer right.
    """
    _, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    # The lead must pass the separation of two random sets, and by more where many pairs get a try.
    pairs = max(len(sizes) * (len(sizes) - 1) / 2, 1)
    margin = (1 / sizes[:, None] + 1 / sizes) * (1 + np.log10(pairs) / 4)
    lead = _separations(where, numbers, sizes) - _CLEAR_LEAD * _separations(what, numbers, sizes)
    return bool((lead > margin).any())


def _separations(
    rows: Floats, labels: NDArray[np.intp], sizes: NDArray[np.intp]
) -> NDArray[np.float64]:
    """For each two classes, the squared distance between their means, over a class's variance."""
    by_class = np.split(rows[np.argsort(labels)], np.cumsum(sizes)[:-1])
    means = np.array([own.mean(axis=0) for own in by_class], np.float64)
    squares = (means**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * means @ means.T
    variance = sum(len(own) * own.var(axis=0).sum() for own in by_class)
    return np.asarray(distances / (variance / max(len(rows) - len(sizes), 1) + 1e-9))
