"""Random changes to training images. The preview and the worker both call this."""

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.core.images import Pixels
from classifier.models.settings import Settings

ORIENTATIONS = 4
SETTINGS = ("flip", "rotation", "zoom", "shift", "shear", "brightness", "contrast")


def augment(
    batch: Pixels, settings: Settings, random: np.random.Generator
) -> tuple[Pixels, NDArray[np.int32]]:
    """Return changed copies, and the orientation of each: 0 as it was, 1 to 3 if flipped."""
    count, size = batch.shape[:2]
    orientations = np.zeros(count, np.int32)
    if settings.moves_images:
        warps, orientations = _random_warps(count, size, settings, random)
        source, batch = batch, np.empty_like(batch)
        # A flip and a shift alone can move whole pixels, which is quicker and blurs nothing.
        resamples = settings.rotation or settings.zoom or settings.shear
        method = cv2.INTER_LINEAR if resamples else cv2.INTER_NEAREST
        for image, warp, target in zip(source, warps, batch, strict=True):
            cv2.warpAffine(image, warp, (size, size), target, method, cv2.BORDER_REPLICATE)
    if settings.brightness or settings.contrast:
        batch = batch if settings.moves_images else batch.copy()
        limits = np.array([settings.brightness, settings.contrast])
        factors = (1 + limits * random.uniform(-1, 1, (count, 2))).tolist()
        for image, (brightness, contrast) in zip(
            batch.reshape(count, size, -1), factors, strict=True
        ):
            lift = brightness * (1 - contrast) * cv2.mean(image)[0] if settings.contrast else 0
            cv2.addWeighted(image, brightness * contrast, image, 0, lift, image)
    return batch, orientations


def _random_warps(
    count: int, size: int, settings: Settings, random: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """One matrix flips, shears, turns, zooms and shifts, so that an image is resampled once."""
    chances = [0.5 * (settings.flip in (way, "both")) for way in ("horizontal", "vertical")]
    flipped = random.random((count, 2)) < chances
    across, down = np.where(flipped, -1, 1).T
    limits = [np.radians(settings.rotation), settings.shear, settings.zoom, *[settings.shift] * 2]
    angle, shear, zoom, *shift = (random.uniform(-1, 1, (count, 5)) * limits).T
    cos, sin = np.cos(angle), np.sin(angle)
    linear = (1 + zoom) * np.array(
        [[cos * across, (cos * shear - sin) * down], [sin * across, (sin * shear + cos) * down]]
    )
    centre = (size - 1) / 2
    offset = centre + size * np.array(shift) - centre * linear.sum(axis=1)
    warps = np.concatenate([linear, offset[:, None]], axis=1).transpose(2, 0, 1).copy()
    return warps, (flipped @ [1, 2]).astype(np.int32)
