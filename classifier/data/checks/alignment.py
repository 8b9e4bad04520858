"""Lay one picture over another.

A warp is a 3x3 matrix that takes a point of one picture to the same point of the other. Points
are measured from a picture's centre, in units of its shorter side, so its size plays no part.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats

Warp = NDArray[np.float64]

_RADIUS = 0.47
_MAX_STEPS = 6
_SETTLED_PIXELS = 0.1
# Augmentation tools turn about a slightly different centre, and often shear a little.
_MAX_SHIFT, _MAX_STRETCH = 0.03, 0.07


@dataclass(frozen=True)
class View:
    """A picture's pixels, at any size and perhaps squashed."""

    pixels: NDArray[Any]
    aspect: float

    @cached_property
    def to_pixel(self) -> Warp:
        height, width = self.pixels.shape[:2]
        x_scale, y_scale = width / max(self.aspect, 1), height * min(self.aspect, 1)
        return np.array([[x_scale, 0, (width - 1) / 2], [0, y_scale, (height - 1) / 2], [0, 0, 1]])

    @cached_property
    def from_pixel(self) -> Warp:
        return np.asarray(np.linalg.inv(self.to_pixel), np.float64)

    def laid_over(self, target: "View", warp: Warp) -> Floats:
        """These pixels, moved to where they belong in the picture that the warp starts from."""
        return cv2.warpAffine(  # type: ignore[return-value]
            self.pixels,
            (self.to_pixel @ warp @ target.from_pixel)[:2],
            target.pixels.shape[1::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


def turning(mirrored: bool, radians: float) -> Warp:
    cos, sin, flip = np.cos(radians), np.sin(radians), -1 if mirrored else 1
    return np.array([[cos, -sin * flip, 0], [sin, cos * flip, 0], [0, 0, 1]])


def is_about_centre(warp: Warp) -> bool:
    """Whether a warp does little more than turn and mirror."""
    stretch = np.abs(warp[:2, :2].T @ warp[:2, :2] - np.eye(2)).max() / 2
    return bool(stretch < _MAX_STRETCH and np.hypot(*warp[:2, 2]) < _MAX_SHIFT)


class Template:
    """Refines warps from one grey picture, by the inverse compositional Lucas-Kanade method.

    It does its costly part once for all of a picture's copies, which OpenCV's ECC does not.
    """

    def __init__(self, view: View) -> None:
        self._view = view
        self._disc, x, y = disc(view.pixels.shape[:2], view.aspect)
        values = view.pixels[self._disc]
        across, down = (
            cv2.Sobel(view.pixels, cv2.CV_32F, 1 - axis, axis, ksize=1, scale=scale / 2)[self._disc]
            for axis, scale in enumerate(view.to_pixel.diagonal()[:2])
        )
        # What each of the warp's six numbers, a gain and an offset do to the pixels.
        self._effects = np.stack(
            [across * x, across * y, across, down * x, down * y, down, values, np.ones_like(x)]
        )
        hessian = (self._effects @ self._effects.T).astype(np.float64)
        hessian += np.diag(1e-5 * hessian.diagonal() + 1e-6)  # A plain disc fits at any angle.
        self._solver = np.linalg.inv(hessian).astype(np.float32) @ self._effects
        self._values, self._variance = values, float(values.var()) + 1e-6

    def align(self, other: View, warp: Warp) -> tuple[Warp, float]:
        """Returns the best warp near this one, and the share of the variance that it leaves."""
        for _ in range(_MAX_STEPS):
            error = other.laid_over(self._view, warp)[self._disc] - self._values
            fit = self._solver @ error
            step = np.eye(3)
            step[:2] -= fit[:6].reshape(2, 3) / max(1 + fit[6], 0.5)
            warp = warp @ step
            if np.abs(fit[:6]).max() * self._view.to_pixel[0, 0] < _SETTLED_PIXELS:
                break
        error -= fit @ self._effects
        return warp, float(error @ error) / len(error) / self._variance


@lru_cache(maxsize=64)
def disc(shape: tuple[int, ...], aspect: float) -> tuple[NDArray[np.bool_], Floats, Floats]:
    """A mask of the pixels that stay in view however a picture is turned, and their points."""
    rows, columns = np.indices(shape)
    from_pixel = View(np.empty(shape, np.uint8), aspect).from_pixel
    x, y, _ = np.tensordot(from_pixel, [columns, rows, np.ones(shape)], 1).astype(np.float32)
    inside = np.hypot(x, y) < _RADIUS
    return inside, x[inside], y[inside]
