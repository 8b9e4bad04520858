"""Pictures of a model's insides."""

import cv2
import numpy as np

from classifier.core.arrays import Floats
from classifier.core.images import Pixels


def with_heat(pixels: Pixels, heat: Floats) -> Pixels:
    """The image, dimmed where it says nothing and glowing where it says most."""
    glow = _coloured(heat, cv2.COLORMAP_INFERNO)
    return (0.45 * pixels + 0.55 * glow).astype(np.uint8)


def liveliest_channels(maps: Floats, most: int) -> dict[int, Pixels]:
    """The channels that vary most over this image, by their number."""
    order = np.argsort(-maps.std(axis=(0, 1)))[:most]
    return {int(n): _coloured(_stretched(maps[..., n]), cv2.COLORMAP_VIRIDIS) for n in order}


def filter_pictures(kernel: Floats, most: int) -> list[Pixels]:
    """Mid-grey is a weight of zero."""
    filters = np.moveaxis(kernel, -1, 0)[:most]
    return [(127.5 + 127.5 * f / max(np.abs(f).max(), 1e-9)).astype(np.uint8) for f in filters]


def summary_picture(maps: Floats) -> Pixels:
    """All channels at once: places that a layer takes to be alike get a like colour."""
    places = maps.reshape(-1, maps.shape[-1])
    places = places - places.mean(axis=0)
    directions = cv2.PCACompute(places[:: 1 + len(places) // 500], None, maxComponents=3)[1]  # type: ignore[call-overload]
    colours = np.zeros((len(places), 3), np.float32)
    for channel, direction in enumerate(directions):
        colours[:, channel] = _stretched(places @ direction)
    return (255 * colours).astype(np.uint8).reshape(*maps.shape[:2], 3)


def _stretched(values: Floats) -> Floats:
    stretched: Floats = (values - values.min()) / max(float(np.ptp(values)), 1e-9)
    return stretched


def _coloured(shares: Floats, colours: int) -> Pixels:
    return np.asarray(
        cv2.applyColorMap((255 * shares).astype(np.uint8), colours)[..., ::-1], np.uint8
    )
