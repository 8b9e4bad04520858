"""The pixel cache: each image resized once for an input size."""

import numpy as np

from classifier.core.images import InputSpec
from classifier.data.store.pack import Pack
from classifier.data.store.rows import RowCache

_VERSION = 1
"""Raise this when decoding or resizing changes."""


def cache_name(spec: InputSpec) -> str:
    return f"v{_VERSION}-{spec.size}-{spec.color}-{spec.resize}"


def pixel_cache(pack: Pack, spec: InputSpec) -> RowCache:
    return RowCache(
        pack,
        cache_name(spec),
        spec.shape,
        np.uint8,
        lambda image: pack.pixels(image, spec),
        "Preparing images",
    )
