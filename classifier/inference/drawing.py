"""Drawing on a model's input: the heatmap, and the paper of the drawing pad."""

from typing import Literal

import cv2
import numpy as np

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.data.store.dataset import Dataset

_PAPER_IMAGES = 15


def with_heat(pixels: Pixels, heat: Floats) -> Pixels:
    """The image, dimmed where it says nothing and glowing where it says most."""
    glow = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return np.asarray(0.45 * pixels + 0.55 * glow, np.uint8)


def paper_of(dataset: Dataset | None) -> Literal["black", "white"]:
    """The background that makes a drawing most like the dataset's images."""
    if not dataset or not (listed := dataset.snapshot.images):
        return "black"
    pictures = map(dataset.pack.picture, listed[:: 1 + len(listed) // _PAPER_IMAGES])
    shades = [np.median(np.asarray(picture.convert("L"))) for picture in pictures]
    return "white" if np.median(shades) > 127 else "black"
