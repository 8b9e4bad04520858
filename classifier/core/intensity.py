"""Grey images of over 8 bits, and the scale that turns their values into 256 levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from PIL import Image

from classifier.core.arrays import Floats

_STRIP_PIXELS = 4_000_000
"""An image is converted a strip at a time, since a second copy of it could fill the memory."""
_HOT_PIXELS = 8

Levels = tuple[float, float]
"""An image's darkest and brightest values."""


@dataclass(frozen=True, slots=True)
class Scale:
    """The values that become 0 and 255."""

    black: float
    white: float

    @property
    def name(self) -> str:
        """Fit for a file's name or an address."""
        return f"{self.black:.9g}to{self.white:.9g}".replace(".", "_").replace("+", "")


def is_deep(mode: str) -> bool:
    """Whether a Pillow mode is grey of over 8 bits."""
    return mode == "F" or mode.startswith("I")


def measure(source: Image.Image) -> tuple[Scale, Levels]:
    """The scale of an image that stands alone, and its levels without any hot pixels."""
    ignored = min(_HOT_PIXELS, source.width * source.height // 1000)
    darkest, brightest = [], []
    for _, strip in strips(source):
        values = _values(strip)
        darkest.append(float(values.min()))
        first = max(values.size - ignored - 1, 0)
        brightest += np.partition(values, first, axis=None)[first:].tolist()
    brightest.sort()
    return _by_bits_in_use(min(darkest), brightest[-1]), (min(darkest), brightest[-1 - ignored])


def shared_scale(levels: Sequence[Levels]) -> Scale:
    """One scale for a dataset, so that a dim image stays dimmer than a bright one."""
    darkest, peaks = min(low for low, _ in levels), [high for _, high in levels]
    usual = float(np.quantile(peaks, 0.95, method="lower"))
    if len(peaks) >= 10 and usual > 0:
        # A stray image from a deeper camera must not leave all the others black.
        peaks = [peak for peak in peaks if peak <= 8 * usual]
    brightest = max(peaks)
    if 0.75 * brightest < darkest < brightest:  # A thermal camera uses a narrow band like this.
        margin = (brightest - darkest) / 4
        return Scale(darkest - margin, brightest + margin)
    return _by_bits_in_use(darkest, brightest)


def to_8_bits(source: Image.Image, scale: Scale) -> Image.Image:
    values = _values(source)
    levels = (values - scale.black) * (255 / (scale.white - scale.black))
    grey = levels.clip(0, 255).round().astype(np.uint8)
    if "transparency" in source.info:
        grey[values == source.info["transparency"]] = 255
    return Image.fromarray(grey)


def strips(source: Image.Image, multiple: int = 1) -> Iterator[tuple[int, Image.Image]]:
    """Each strip's first row, and the strip. Their heights are a multiple of `multiple`."""
    rows = max(_STRIP_PIXELS // source.width // multiple, 1) * multiple
    for top in range(0, source.height, rows):
        yield top, source.crop((0, top, source.width, min(top + rows, source.height)))


def _by_bits_in_use(darkest: float, brightest: float) -> Scale:
    """Cameras store 10 or 12 bits in 16-bit files, and floats often run from 0 to 1."""
    black = min(darkest, 0.0)
    span = brightest - black
    if span == 0 or 0.25 <= span <= 1:
        span = 1
    elif 2**14 <= span < 2**16:
        span = 2**16 - 1
    elif span >= 2:
        span = 2 ** ceil(span).bit_length() - 1
    return Scale(black, black + span)


def _values(source: Image.Image) -> Floats:
    return np.nan_to_num(np.array(source, np.float32), copy=False, posinf=0, neginf=0)
