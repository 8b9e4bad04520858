"""The pixel cache: each image resized once for an input size."""

from collections.abc import Sequence

import numpy as np

from classifier.core.images import InputSpec, to_pixels
from classifier.core.threads import Progress, no_progress
from classifier.data.store.pack import Pack
from classifier.data.store.records import ImageRecord
from classifier.data.store.rows import RowCache, Rows

FINGERPRINT = InputSpec(32, "rgb", "squash")
"""The small picture by which images are compared."""

_VERSION = 1
"""Raise this when decoding or resizing changes."""


def cache_name(spec: InputSpec) -> str:
    name = f"v{_VERSION}-{spec.size}-{spec.color}-{spec.resize}"
    return f"{name}-{spec.scale.name}" if spec.scale else name


def pixel_cache(pack: Pack, spec: InputSpec) -> RowCache:
    return RowCache(
        pack,
        cache_name(spec),
        spec.shape,
        np.uint8,
        lambda image: pack.pixels(image, spec),
        "Preparing images",
    )


def fingerprint_cache(pack: Pack) -> RowCache:
    """Keyed by `picture_key`, since it holds the images as the dataset shows them."""
    return RowCache(
        pack,
        cache_name(FINGERPRINT),
        FINGERPRINT.shape,
        np.uint8,
        lambda image: to_pixels(pack.picture(image), FINGERPRINT),
        "Preparing images",
    )


def fingerprints_of(
    images: Sequence[ImageRecord], pack: Pack, progress: Progress = no_progress
) -> Rows:
    keys = [image.picture_key for image in images]
    return fingerprint_cache(pack).load(keys, dict(zip(keys, images, strict=True)), progress)
