"""Find clips: runs of video frames, which are neighbours in name order and look alike.

Alike is relative to the class. Parts under a fixed camera all look alike, but are no clip.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from classifier.core.arrays import Floats
from classifier.data.layout.names import frame_order
from classifier.data.store.pack import Pack
from classifier.data.store.pixels import FINGERPRINT, fingerprints_of
from classifier.data.store.records import ImageRecord
from classifier.data.store.rows import Rows

_GRID = 4
"""So coarse that the camera's movement between two frames changes little."""
_REFERENCE_IMAGES = 64
_CUT = 0.55
"""A step this large ends a clip. Between unrelated pictures a step is about 1."""
_EVIDENCE = 1.2
"""How far a clip's steps must lie below a cut, in all. A few can do so by chance."""


def mark_clips(images: Sequence[ImageRecord], pack: Pack) -> list[ImageRecord]:
    """Set the `clip` of the images that have not been examined, and that we may divide."""
    by_class: dict[str, list[ImageRecord]] = defaultdict(list)
    for image in images:
        is_ours = image.source_split in (None, "train") and not image.burst
        if image.clip is None and image.label and is_ours:
            by_class[image.label].append(image)
    classes = [sorted(own, key=lambda image: frame_order(image.path)) for own in by_class.values()]
    if not classes:
        return list(images)
    ordered = [image for own in classes for image in own]
    pixels = fingerprints_of(ordered, pack)
    clips = {image.id: "" for image in ordered}
    start = 0
    for own in classes:
        steps = _steps(pixels.take(slice(start, start + len(own))))
        start += len(own)
        folders = np.array([image.folder for image in own])
        steps[folders[1:] != folders[:-1]] = np.inf
        for run in _runs(steps):
            clips |= {frame.id: own[run.start].digest for frame in own[run]}
    return [i.changed(clip=clips[i.id]) if i.id in clips else i for i in images]


def _steps(pixels: Rows) -> Floats:
    """The distance from each image to the next, as a share of that to most of the others."""
    stacked = pixels.array().reshape(-1, *FINGERPRINT.shape[1:])  # As one tall picture.
    coarse = cv2.resize(stacked, (_GRID, _GRID * len(pixels)), interpolation=cv2.INTER_AREA)
    colours = coarse.astype(np.float32).reshape(len(pixels), -1)
    colours -= colours.mean(axis=0)
    references = colours[:: max(1, len(colours) // _REFERENCE_IMAGES)]
    squares = (colours**2).sum(axis=1)[:, None] + (references**2).sum(axis=1)
    distances = np.sqrt(np.maximum(squares - 2 * colours @ references.T, 0))
    # Above the median, since half of a class may be the image's own clip.
    usual = np.quantile(distances, 0.7, axis=1)
    to_next = np.linalg.norm(np.diff(colours, axis=0), axis=1)
    # The 1 is rounding noise, which alone must not make pictures alike.
    return np.asarray((to_next + 1) / (np.minimum(usual[1:], usual[:-1]) + 1), np.float32)


def _runs(steps: Floats) -> Iterator[slice]:
    first, evidence = 0, 0.0
    for position, step in enumerate([*steps.tolist(), np.inf]):
        if step < _CUT:
            evidence += _CUT - step
            continue
        if evidence >= _EVIDENCE:
            yield slice(first, position + 1)
        first, evidence = position + 1, 0.0
