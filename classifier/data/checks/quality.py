"""What one look at a decoded picture says about it."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from classifier.core.images import PREVIEW_SIDE, Pixels

BLANK_CONTRAST = 8
_JPEG_TINT = 4


@dataclass(frozen=True, slots=True)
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
    values = np.asarray(grey)
    darkest, brightest = int(values.min()), int(values.max())
    edge = cv2.norm(cv2.Laplacian(values, cv2.CV_16S), cv2.NORM_INF)
    channels = np.ascontiguousarray(fingerprint.reshape(-1, 3).T, np.int16)
    return Quality(
        coloured=bool(np.abs(channels[1:] - channels[:2]).max() > _JPEG_TINT),
        brightest=max(brightest, int(channels.max())),
        contrast=max(brightest - darkest, int(np.ptp(channels, axis=1).max())),
        sharpness=round(edge / max(brightest - darkest, 1), 3),
    )


def is_blank(quality: Quality) -> bool:
    return quality.contrast <= BLANK_CONTRAST
