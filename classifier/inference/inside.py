"""What a model computes on the way: where the evidence is, its feature maps and its filters."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from classifier import litert
from classifier.images import Pixels
from classifier.inference.model import Model
from classifier.litert import Floats
from classifier.parallel import map_in_threads

_MOST_PATCHES_ACROSS = 10


class Inside(NamedTuple):
    cells: list[Floats]
    """Of each body."""
    filters: list[Floats]
    maps: list[list[Floats]]


def look(model: Model, pixels: Pixels) -> Inside:
    outputs = [body.run(pixels, slice(None)) for body in model.bodies]
    return Inside(
        [each[litert.CELLS] for each in outputs],
        [each[litert.FILTERS] for each in outputs],
        [each[litert.FIRST_MAP :] for each in outputs],
    )


def heatmap(model: Model, cells: list[Floats], label: int, side: int) -> Floats:
    """How much each place speaks for a class, from 0 to 1, at the size of the image.

    Each patch of the last map is replaced by the map's average in turn, and the class's loss of
    lead over the others is noted. After average pooling, this is class activation mapping.
    """

    def lead(changed: list[Floats]) -> float:
        logits = model.logits_of(changed)
        return float(logits[label] - logits.mean())

    whole, heat = lead(cells), np.zeros((side, side), np.float32)
    for number, grid in enumerate(cells):
        across = min(len(grid), _MOST_PATCHES_ACROSS)
        edges = np.linspace(0, len(grid), across + 1).round().astype(int)
        spans = [slice(*edges[n : n + 2]) for n in range(across)]
        average = grid.mean(axis=(0, 1))

        def loss(patch: tuple[slice, slice], n: int = number, fill: Floats = average) -> float:
            hidden = cells[n].copy()
            hidden[patch] = fill
            return (whole - lead([*cells[:n], hidden, *cells[n + 1 :]])) / hidden[patch].size

        losses = np.array(list(map_in_threads(loss, product(spans, spans))), np.float32) * grid.size
        heat += cv2.resize(
            losses.reshape(across, across), (side, side), interpolation=cv2.INTER_CUBIC
        )
    return np.asarray(np.maximum(heat, 0) / max(heat.max(), 1e-9), np.float32)
