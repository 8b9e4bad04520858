"""The one path from a file's bytes to pixels, for training, prediction and thumbnails."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from math import ceil
from typing import Literal

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin, UnidentifiedImageError

from classifier.core import intensity
from classifier.core.errors import ImageError, NotAnImageError

Pixels = NDArray[np.uint8]
Color = Literal["rgb", "grey"]
Resize = Literal["squash", "crop", "pad"]

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "AVIF", "HEIF")
MAX_MEGAPIXELS = 250
PREVIEW_SIDE = 160
"""Nothing is decoded smaller than this, so one decode serves thumbnails and small networks."""

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 1_000_000
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # Editors write long XMP.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_TOO_LARGE = f"It has more than {MAX_MEGAPIXELS} megapixels. Save a smaller copy."
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class InputSpec:
    """The pixels that a network takes."""

    size: int
    color: Color
    resize: Resize
    scale: intensity.Scale | None = None
    """For grey images of over 8 bits. With None, each is scaled by itself."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size, self.size, 3 if self.color == "rgb" else 1


@dataclass(frozen=True)
class Decoded:
    """An upright 8-bit sRGB or grey picture, perhaps reduced, and facts about the original."""

    picture: Image.Image
    width: int
    height: int
    mode: str
    levels: intensity.Levels | None = None
    """Of a grey image of over 8 bits that was scaled by itself."""


def decode(
    content: bytes, at_least: int = PREVIEW_SIDE, scale: intensity.Scale | None = None
) -> Decoded:
    """Read a file as a viewer shows it, reduced while both sides stay `at_least` pixels."""
    if not content:
        raise ImageError("The file is empty. Copy or download it again.")
    try:
        return _decode(content, max(at_least, PREVIEW_SIDE), scale)
    except ImageError:
        raise
    except UnidentifiedImageError:
        if content[:512].lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise NotAnImageError("It is a web page. Save the picture itself.") from None
        raise NotAnImageError(
            "It is not a JPEG, PNG, WebP, GIF, BMP, TIFF, HEIC, AVIF or PPM image."
        ) from None
    except Image.DecompressionBombError:
        raise ImageError(_TOO_LARGE) from None
    except Exception as error:  # Decoders raise all kinds of errors on damaged files.
        raise ImageError("The image is damaged or cut short. Copy or download it again.") from error


def to_pixels(picture: Image.Image, spec: InputSpec) -> Pixels:
    """Resize a decoded picture to what the network sees."""
    if spec.color == "grey":
        picture = picture.convert("L")
    square = (spec.size, spec.size)
    if spec.resize == "crop":
        picture = ImageOps.fit(picture, square, Image.Resampling.BILINEAR)
    elif spec.resize == "pad":
        scale = spec.size / max(picture.size)
        width, height = (max(1, round(side * scale)) for side in picture.size)
        inner = picture.resize((width, height), Image.Resampling.BILINEAR)
        picture = Image.new(picture.mode, square)
        picture.paste(inner, ((spec.size - width) // 2, (spec.size - height) // 2))
    elif picture.size != square:
        picture = picture.resize(square, Image.Resampling.BILINEAR)
    if spec.color == "rgb" and picture.mode != "RGB":
        picture = picture.convert("RGB")
    return np.frombuffer(picture.tobytes(), np.uint8).reshape(spec.shape)


def to_picture(pixels: Pixels) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)


def thumbnail(picture: Image.Image, side: int = 2 * PREVIEW_SIDE) -> bytes:
    """A JPEG to show in a page, with neither side longer than `side`."""
    small = picture.copy()
    small.thumbnail((side, side))
    content = io.BytesIO()
    small.save(content, "JPEG", quality=85 if max(small.size) > 100 else 98, subsampling=0)
    return content.getvalue()


def _decode(content: bytes, side: int, scale: intensity.Scale | None) -> Decoded:
    source = Image.open(io.BytesIO(content), formats=FORMATS)
    (width, height), mode = source.size, source.mode
    if width * height > MAX_MEGAPIXELS * 1_000_000:
        raise ImageError(_TOO_LARGE)
    if source.format in ("JPEG", "MPO"):
        source.draft(None, (side, side))
    source.load()

    factor, levels = max(min(source.size) // side, 1), None
    if intensity.is_deep(source.mode):
        if scale is None:
            scale, levels = intensity.measure(source)
        picture = _reduced(source, factor, partial(intensity.to_8_bits, scale=scale))
    elif source.mode in ("L", "RGB", "CMYK") and not source.has_transparency_data:
        picture = source.reduce(factor) if factor > 1 else source
    else:
        picture = _reduced(source, factor, _to_plain_mode)
    alpha = picture.getchannel("A") if picture.mode in ("LA", "RGBA") else None
    if alpha:
        picture = picture.convert(picture.mode[:-1])
    picture = _to_srgb(picture, source.info.get("icc_profile"))
    if alpha:
        picture = Image.composite(picture, Image.new(picture.mode, picture.size, "white"), alpha)

    orientation = _orientation(source)
    if orientation in _UPRIGHT:
        picture = picture.transpose(_UPRIGHT[orientation])
        if orientation >= 5:
            width, height = height, width
    picture.info = {}
    return Decoded(picture, width, height, mode, levels)


def _orientation(source: Image.Image) -> int:
    try:
        return int(source.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, OSError):
        return 1  # Viewers show a picture whose metadata is broken.


def _reduced(
    source: Image.Image, factor: int, convert: Callable[[Image.Image], Image.Image]
) -> Image.Image:
    """Convert and reduce a strip at a time."""
    parts = {top: convert(strip).reduce(factor) for top, strip in intensity.strips(source, factor)}
    picture = Image.new(parts[0].mode, (parts[0].width, ceil(source.height / factor)))
    for top, part in parts.items():
        picture.paste(part, (0, top // factor))
    return picture


def _to_plain_mode(source: Image.Image) -> Image.Image:
    grey = source.mode in ("1", "L", "LA", "La")
    if source.has_transparency_data:
        return source.convert("LA" if grey else "RGBA")
    return source.convert("L" if grey else "RGB")


def _to_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and (transform := _srgb_transform(profile, picture.mode)):
        return transform.apply(picture)
    return picture.convert("RGB") if picture.mode == "CMYK" else picture


@lru_cache(maxsize=16)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None  # Viewers ignore a profile that is broken or made for another mode.
