"""Find copies and near-copies by comparing small pictures' edges.

Coarse edges propose a few candidates for each picture. Fine edges and colour confirm them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.images import InputSpec, Pixels
from classifier.data.checks.quality import is_blank
from classifier.data.store.grouping import connect
from classifier.data.store.records import ImageRecord
from classifier.data.store.rows import RowCache, Rows

FINGERPRINT = InputSpec(32, "rgb", "squash")

_COARSE_WAVES, _FINE_WAVES = 8, 24
_CANDIDATES = 6
_BLOCK = 64  # Few enough rows of likenesses to stay in the processor's cache.
# Distances are 1 minus the correlation of two pictures' edges.
_ALWAYS_A_COPY, _NEVER_A_COPY = 0.004, 0.2
_RESIZE_ALLOWANCE = 3
_SAME_SCENE = 0.05
_MAX_PIXEL_GAP = 48
"""A spot that differs by more is another picture, however alike the rest is."""


def mark_duplicates(images: Sequence[ImageRecord], cache: RowCache) -> list[ImageRecord]:
    """Set each image's `picture` and `scene`. The cache must hold their fingerprints."""
    copies, look_alikes = _links(images, cache.rows)
    picture = connect(copies)
    # Scenes decide the split, so held-out images must have no say in them.
    divisible = [image for image in images if image.source_split in (None, "train")]
    if len(divisible) < len(images):
        copies, look_alikes = _links(divisible, cache.rows)
    scene = connect(copies + look_alikes)
    return [
        replace(i, picture=picture.get(i.digest, i.digest), scene=scene.get(i.digest, i.digest))
        for i in images
    ]


def copies_among(
    new: Sequence[ImageRecord], known: Sequence[ImageRecord], fingerprints: Pixels
) -> set[str]:
    """Digests of the `new` images that copy a `known` one. `fingerprints` has both, in order."""
    row_of = {image.digest: row for row, image in enumerate((*new, *known))}
    picture = connect(
        _links(
            [*new, *known], lambda keys: Rows(fingerprints, np.array([row_of[k] for k in keys]))
        )[0]
    )
    seen = {picture.get(image.digest, image.digest) for image in known}
    return {image.digest for image in new if picture.get(image.digest, image.digest) in seen}


def _links(
    images: Sequence[ImageRecord], fingerprints: Callable[[list[str]], Rows]
) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    by_digest = {image.digest: image for image in images if not is_blank(image.quality)}
    images = [by_digest[digest] for digest in sorted(by_digest)]
    if len(images) < 2:
        return [], []
    pixels = fingerprints([image.digest for image in images])
    sides = np.sqrt([image.width * image.height for image in images])
    # In a thumbnail, the finest detail is what compression changes.
    waves = int(np.clip(np.median(sides) / 2, _COARSE_WAVES, _FINE_WAVES))
    neighbours, distances = _nearest(*_edges(pixels, waves))
    resized = np.abs(np.log(sides[:, None] / sides[neighbours])) > 0.1
    limit = np.minimum(
        _copy_limit(distances) * np.where(resized, _RESIZE_ALLOWANCE, 1), _NEVER_A_COPY
    )

    copies, look_alikes = [], []
    for row, column in np.argwhere(distances < np.maximum(limit, _SAME_SCENE)):
        other = neighbours[row, column]
        pair = images[row].digest, images[other].digest
        distance = distances[row, column]
        if images[row].burst and images[row].burst == images[other].burst:
            continue  # Frames of one recording are meant to be alike.
        if distance < limit[row, column] and _colours_match(pixels[row], pixels[other], waves):
            copies.append(pair)
        elif distance < _SAME_SCENE and images[row].label == images[other].label:
            look_alikes.append(pair)
    return copies, look_alikes


def _copy_limit(distances: Floats) -> float:
    """Strict where even different pictures look alike, as parts under one camera do."""
    if distances.shape[1] < _CANDIDATES:
        return _SAME_SCENE / _RESIZE_ALLOWANCE
    # The fourth nearest, since the first few may themselves be copies.
    usual = float(np.median(np.sort(distances, axis=1)[:, 3]))
    return max(_ALWAYS_A_COPY, 0.25 * usual**2)


def _colours_match(first: Pixels, second: Pixels, waves: int) -> bool:
    difference = first.astype(np.float32) - second
    gap = np.abs(cv2.resize(difference, (waves, waves), interpolation=cv2.INTER_AREA))
    return bool(gap.max() <= _MAX_PIXEL_GAP and gap.mean() <= _MAX_PIXEL_GAP / 4)


def _edges(pixels: Rows, wave_count: int) -> tuple[Floats, Floats]:
    """Unit vectors of each picture's cosine waves, weighted by frequency as a gradient is."""
    side = FINGERPRINT.size
    waves = np.arange(wave_count)
    basis = np.cos(np.pi * waves[:, None] * (np.arange(side) + 0.5) / side).astype(np.float32)
    basis[0] /= np.sqrt(2)
    weights = np.hypot(waves[:, None], waves).astype(np.float32)
    coarse = np.empty((len(pixels), _COARSE_WAVES**2), np.float32)
    fine = np.empty((len(pixels), wave_count**2), np.float32)
    for start in range(0, len(pixels), _BLOCK):
        block = slice(start, start + _BLOCK)
        grey = pixels.take(block).array().astype(np.float32) @ np.array([0.3, 0.59, 0.11], "f")
        spectrum = basis @ grey @ basis.T * weights
        for target, part in (
            (coarse, spectrum[:, :_COARSE_WAVES, :_COARSE_WAVES]),
            (fine, spectrum),
        ):
            flat = part.reshape(len(part), -1)
            target[block] = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-6)
    return coarse, fine


def _nearest(coarse: Floats, fine: Floats) -> tuple[NDArray[np.intp], Floats]:
    count = min(_CANDIDATES, len(coarse) - 1)
    neighbours = np.empty((len(coarse), count), np.intp)
    distances = np.empty((len(coarse), count), np.float32)
    for start in range(0, len(coarse), _BLOCK):
        block = slice(start, start + _BLOCK)
        likeness = coarse[block] @ coarse.T
        rows = np.arange(len(likeness))
        likeness[rows, start + rows] = -2
        for rank in range(count):  # A few passes of argmax beat one partial sort.
            neighbours[block, rank] = best = likeness.argmax(axis=1)
            likeness[rows, best] = -2
        distances[block] = 1 - np.einsum("id,ikd->ik", fine[block], fine[neighbours[block]])
    return neighbours, distances
