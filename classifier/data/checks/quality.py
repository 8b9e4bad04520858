"""What one look at a decoded picture says about it."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from classifier.core.images import PREVIEW_SIDE, Pixels

BLANK_CONTRAST = 8
_JPEG_TINT = 4
_MIN_MASK_SIDE, _MAX_MASK_COLOURS = 100, 24


@dataclass(frozen=True)
class Quality:
    coloured: bool
    """False for a grey picture, even in an RGB file."""
    brightest: int
    contrast: int
    """From the darkest to the brightest, in the channel where that is furthest."""
    sharpness: float
    """The strongest edge, as a share of the contrast."""


def measure(picture: Image.Image, fingerprint: Pixels) -> Quality:
    """Judged at about the size that a network sees, so that the camera's makes no difference."""
    grey = picture.convert("L")
    if (scale := PREVIEW_SIDE / max(grey.size)) < 1:
        width, height = (max(1, round(side * scale)) for side in grey.size)
        grey = grey.resize((width, height), Image.Resampling.BILINEAR)
    # On small arrays OpenCV's reductions are several times quicker than NumPy's.
    values = np.frombuffer(grey.tobytes(), np.uint8).reshape(grey.height, grey.width)
    darkest, brightest = _range_of(values)
    edge = cv2.norm(cv2.Laplacian(values, cv2.CV_16S), cv2.NORM_INF)
    red, green, blue = cv2.split(fingerprint)
    ranges = _range_of(red), _range_of(green), _range_of(blue)
    tint = max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(green, blue, cv2.NORM_INF))
    return Quality(
        coloured=tint > _JPEG_TINT,
        brightest=max(brightest, *(high for _, high in ranges)),
        contrast=max(brightest - darkest, *(high - low for low, high in ranges)),
        sharpness=round(edge / max(brightest - darkest, 1), 3),
    )


def _range_of(channel: cv2.typing.MatLike) -> tuple[int, int]:
    low, high, _, _ = cv2.minMaxLoc(channel)
    return int(low), int(high)


def is_blank(quality: Quality) -> bool:
    return quality.contrast <= BLANK_CONTRAST


def looks_like_mask(picture: Image.Image) -> bool:
    """Whether it is a few flat colours. In a thumbnail, so is many a picture."""
    if min(picture.size) < _MIN_MASK_SIDE:
        return False
    samples = picture.resize((16, 16), Image.Resampling.NEAREST)
    return samples.getcolors(_MAX_MASK_COLOURS) is not None
