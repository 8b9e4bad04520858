"""Random changes to training images. The preview and the worker both call this."""

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.config import Settings
from classifier.images import Pixels

ORIENTATIONS = 4


def augment(
    batch: Pixels, settings: Settings, random: np.random.Generator
) -> tuple[Pixels, NDArray[np.int32]]:
    """Return changed copies, and the orientation of each: 0 as it was, 1 to 3 if flipped."""
    count, size = batch.shape[:2]

    def within(limit: float) -> NDArray[np.float64]:
        return limit * (2 * random.random(count) - 1)

    def signs(direction: str) -> NDArray[np.int64]:
        chance = 0.5 if settings.flip in (direction, "both") else 0
        return np.where(random.random(count) < chance, -1, 1)

    across, down = signs("horizontal"), signs("vertical")
    angle, shear = np.radians(within(settings.rotation)), within(settings.shear)
    scale, cos, sin = 1 + within(settings.zoom), np.cos(angle), np.sin(angle)
    # One matrix does the flip, shear, turn and zoom, so that each image is resampled once.
    linear = scale * np.array(
        [[cos * across, (cos * shear - sin) * down], [sin * across, (sin * shear + cos) * down]]
    )
    centre = (size - 1) / 2
    shift = size * np.array([within(settings.shift), within(settings.shift)])
    offset = centre + shift - centre * linear.sum(axis=1)
    warps = np.concatenate([linear, offset[:, None]], axis=1).transpose(2, 0, 1).copy()
    brightness, contrast = 1 + within(settings.brightness), 1 + within(settings.contrast)

    moves = settings.flip != "none" or any(
        (settings.rotation, settings.zoom, settings.shift, settings.shear)
    )
    relights = settings.brightness or settings.contrast
    if not moves and not relights:
        return batch, np.zeros(count, np.int32)
    changed = np.empty_like(batch) if moves else batch.copy()
    for n, target in enumerate(changed):
        if moves:
            cv2.warpAffine(batch[n], warps[n], (size, size), target, borderMode=cv2.BORDER_REFLECT)
        if relights:
            flat = target.reshape(size, -1)
            mean = cv2.mean(flat)[0] if settings.contrast else 0
            lift = brightness[n] * (1 - contrast[n]) * mean
            cv2.addWeighted(flat, brightness[n] * contrast[n], flat, 0, lift, flat)
    return changed, ((across < 0) + 2 * (down < 0)).astype(np.int32)
