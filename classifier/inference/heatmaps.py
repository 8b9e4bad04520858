"""Where in a picture the evidence for a class is."""

from functools import partial
from itertools import product

import cv2
import numpy as np

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.core.threads import map_in_threads
from classifier.models.model import Model


def heatmap(model: Model, pixels: Pixels, label: int) -> Floats:
    """How much each pixel speaks for a class, from 0 to 1, by occlusion.

    Each patch is replaced by the average in turn, and the class's loss of lead is noted.
    """

    def lead(changed: list[Floats]) -> float:
        logits = model.logits_from(changed)
        return float(logits[label] - logits.mean())

    occlusions, side = model.occlusions(pixels), len(pixels)
    grids = [occlusion.grid for occlusion in occlusions]
    whole, heat = lead(grids), np.zeros((side, side), np.float32)
    for number, (grid, steps, reach) in enumerate(occlusions):
        edges = np.linspace(0, len(grid), steps + 1).round().astype(int)
        corners = list(product(range(steps + 1 - reach), repeat=2))
        patches = [tuple(slice(edges[at], edges[at + reach]) for at in each) for each in corners]
        hidden = partial(_hidden, grids, number, grid.mean(axis=(0, 1)))
        leads = map_in_threads(lead, map(hidden, patches))
        losses, covers = np.zeros((2, steps, steps), np.float32)
        for (y, x), remaining in zip(corners, leads, strict=True):
            losses[y : y + reach, x : x + reach] += whole - remaining
            covers[y : y + reach, x : x + reach] += 1
        heat += steps**2 * cv2.resize(losses / covers, (side, side), interpolation=cv2.INTER_CUBIC)
    return np.asarray(np.maximum(heat, 0) / max(heat.max(), 1e-9), np.float32)


def _hidden(
    grids: list[Floats], number: int, fill: Floats, patch: tuple[slice, ...]
) -> list[Floats]:
    changed = grids[number].copy()
    changed[patch] = fill
    return [*grids[:number], changed, *grids[number + 1 :]]
