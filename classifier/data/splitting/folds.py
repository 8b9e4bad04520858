"""Folds for cross-validation, which keep related images together."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from classifier.data.splitting.grouping import connect
from classifier.data.splitting.splits import look_alike_groups, on_both_sides, subfolders
from classifier.data.store.records import ImageRecord

FOLDS = 5
_LARGEST_GROUP = 2 / 3
"""Of its class. Without a larger group, too little of the class would be left to learn from."""


def related(images: Sequence[ImageRecord]) -> list[str]:
    """A name for each image, shared with its look-alikes and by subfolders that were kept whole."""
    names, folders = look_alike_groups(images), subfolders(images)
    divided = on_both_sides(folders, [image.split for image in images]) | {""}
    pairs = zip(names, folders, strict=True)
    joined = connect((name, f"/{folder}") for name, folder in pairs if folder not in divided)
    return [joined.get(name, name) for name in names]


def groups_of(images: Sequence[ImageRecord]) -> list[int]:
    """As `related`, in numbers. Empty if some class is mostly one group, such as one recording."""
    groups = related(images)
    labels = [image.label for image in images]
    class_sizes, group_sizes = Counter(labels), Counter(zip(labels, groups, strict=True))
    if any(size > _LARGEST_GROUP * class_sizes[label] for (label, _), size in group_sizes.items()):
        return []
    return list(np.unique(groups, return_inverse=True)[1].tolist())


def deal(
    groups: NDArray[np.integer], labels: NDArray[np.integer], random: np.random.Generator
) -> NDArray[np.intp]:
    """Each image's fold. Every class's groups are dealt out in turn."""
    first_images = np.unique(groups, return_index=True)[1]
    order = np.lexsort((random.random(len(first_images)), labels[first_images]))
    return np.asarray(np.argsort(order)[groups] % FOLDS)
