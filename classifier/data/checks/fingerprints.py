"""Propose pairs of pictures that may be copies, from fingerprints of 32x32 pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.core.threads import Progress
from classifier.data.store.pixels import FINGERPRINT
from classifier.data.store.records import ImageRecord

Positions = NDArray[np.intp]
Pair = tuple[int, int]

_UPRIGHT_NEIGHBOURS, _TURNED_NEIGHBOURS = 8, 24
_BLOCK = 512
_EXHAUSTIVE, _KD_TREES = 0, 1  # FLANN's numbers for its algorithms.
_COARSE_WAVES, _FINE_WAVES = 8, 16
_RINGS, _RING_SAMPLES, _HARMONICS, _COARSE_HARMONICS = 8, 64, 12, 5
_ANGLES = 120
# Distances are 1 minus a correlation. Pairs that are further apart are not looked at again.
_MAX_COARSE_DISTANCE, _MAX_RING_DISTANCE, _MAX_TURNED_DISTANCE = 0.3, 0.04, 0.08
_TASK = "Searching for copies"


@dataclass(frozen=True)
class Turn:
    """A picture is mirrored from top to bottom first, if at all, and then turned."""

    mirrored: bool
    radians: float
    distance: float


@dataclass(frozen=True)
class Candidates:
    """Pictures are given by their positions."""

    upright: dict[Pair, float]
    """Pairs that look alike as they stand, with the distance between their edges."""
    turned: dict[Pair, Turn]
    """Pairs that look alike once the first is turned."""
    spacing: Floats
    """Each picture's distance from its eighth nearest. It is tiny before a still camera."""


def find_candidates(
    images: Sequence[ImageRecord], fingerprints: Sequence[Pixels], progress: Progress
) -> Candidates:
    edges = np.empty((len(images), _FINE_WAVES, _FINE_WAVES), np.float32)
    rings = np.empty((len(images), _RINGS, _HARMONICS), np.complex64)
    for block in _blocks(len(images)):
        grey = np.stack([to_grey(pixels) for pixels in fingerprints[block]])
        edges[block], rings[block] = edge_spectra(grey), _ring_spectra(grey, images[block])
        progress(_TASK, block.stop, 3 * len(images))

    upright: dict[Pair, float] = {}
    spacing = np.ones(len(images), np.float32)
    coarse = edges[:, :_COARSE_WAVES, :_COARSE_WAVES]
    for block, first, second in _near_pairs(coarse, _UPRIGHT_NEIGHBOURS, _MAX_COARSE_DISTANCE):
        distances = 1 - np.einsum("nij,nij->n", edges[first], edges[second])
        upright.update(zip(_pairs(first, second), distances.tolist(), strict=True))
        furthest = np.zeros(block.stop - block.start, np.float32)
        np.maximum.at(furthest, first - block.start, distances)
        found = np.bincount(first - block.start, minlength=len(furthest))
        spacing[block] = np.where(found >= _UPRIGHT_NEIGHBOURS, furthest, 1)
        progress(_TASK, len(images) + block.stop, 3 * len(images))

    turned: dict[Pair, Turn] = {}
    # Turning or mirroring a picture changes only the phases of its rings.
    magnitudes = np.abs(rings[..., :_COARSE_HARMONICS])
    magnitudes[..., 0] = rings[..., 0].real
    for block, first, second in _near_pairs(magnitudes, _TURNED_NEIGHBOURS, _MAX_RING_DISTANCE):
        turned.update(_best_turns(rings, first, second))
        progress(_TASK, 2 * len(images) + block.stop, 3 * len(images))
    return Candidates(upright, turned, spacing)


def to_grey(pixels: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.float32)


def edge_spectra(grey: Floats) -> Floats:
    """Fingerprints' cosine waves, weighted by frequency as a gradient is, and of length 1."""
    basis, weights = _cosine_waves()
    return _normalised(basis @ grey @ basis.T * weights)


@lru_cache(maxsize=1)
def _cosine_waves() -> tuple[Floats, Floats]:
    waves, side = np.arange(_FINE_WAVES), FINGERPRINT.size
    basis = np.cos(np.pi * waves[:, None] * (np.arange(side) + 0.5) / side)
    basis[0] /= np.sqrt(2)
    return basis.astype(np.float32), np.hypot(waves[:, None], waves).astype(np.float32)


def _ring_spectra(grey: Floats, images: Sequence[ImageRecord]) -> NDArray[np.complex64]:
    """The Fourier series of the brightness along circles about each picture's centre."""
    rings = np.stack(
        [
            cv2.remap(picture, *_circles(round(image.width / image.height, 4)), cv2.INTER_LINEAR)
            for picture, image in zip(grey, images, strict=True)
        ]
    )
    rings -= rings.mean(axis=(1, 2), keepdims=True)
    weights = np.sqrt(np.outer(np.arange(_RINGS) + 1, np.arange(_HARMONICS) + 0.25))
    return _normalised(np.fft.rfft(rings)[..., :_HARMONICS] * weights.astype(np.float32))


@lru_cache(maxsize=1024)
def _circles(aspect: float) -> tuple[Floats, Floats]:
    """A fingerprint is squashed, so a picture's circles are ellipses in it."""
    side = FINGERPRINT.size
    radii = np.linspace(0.08, 0.44, _RINGS)[:, None] * side
    angles = np.linspace(0, 2 * np.pi, _RING_SAMPLES, endpoint=False)
    x, y = radii * np.cos(angles) / max(aspect, 1), radii * np.sin(angles) * min(aspect, 1)
    return (x + (side - 1) / 2).astype(np.float32), (y + (side - 1) / 2).astype(np.float32)


def _best_turns(
    rings: NDArray[np.complex64], first: Positions, second: Positions
) -> Iterator[tuple[Pair, Turn]]:
    """Correlate each pair at every angle, mirrored and not, and yield those that match."""
    angles = np.linspace(0, 2 * np.pi, _ANGLES, endpoint=False)
    waves = np.exp(1j * np.outer(np.arange(_HARMONICS), angles)).astype(np.complex64)
    ours, theirs = rings[first], rings[second]
    likeness = np.hstack([((own * theirs).sum(axis=1) @ waves).real for own in (ours.conj(), ours)])
    distances = 1 - likeness.max(axis=1)
    for row in np.flatnonzero(distances < _MAX_TURNED_DISTANCE):
        mirrored, step = divmod(likeness[row].argmax(), _ANGLES)
        if mirrored or step:
            yield (
                (int(first[row]), int(second[row])),
                Turn(bool(mirrored), angles[step], distances[row]),
            )


def _near_pairs(
    features: Floats, neighbours: int, limit: float
) -> Iterator[tuple[slice, Positions, Positions]]:
    """For each block of pictures, pair them with their nearest neighbours within a distance."""
    if len(features) < 2:
        return
    vectors = _normalised(features).reshape(len(features), -1)
    cv2.setRNGSeed(0)  # FLANN's k-d trees are random.
    # The trees can fail to return nearly all of a set, and a small one needs none.
    algorithm = _KD_TREES if len(vectors) > _BLOCK else _EXHAUSTIVE
    index = cv2.flann.Index(vectors, {"algorithm": algorithm, "trees": 4})
    # A copy is among the first few that are checked. A small set can afford to check more.
    effort: dict[str, Any] = {"checks": max(32, 250_000 // len(vectors))}
    for block in _blocks(len(vectors)):
        nearest = min(neighbours + 1, len(vectors))
        found, squares = index.knnSearch(vectors[block], nearest, params=effort)
        own = np.arange(block.start, block.stop)
        rows, ranks = np.nonzero((squares < 2 * limit) & (found != own[:, None]))
        yield block, own[rows], found[rows, ranks].astype(np.intp)


def _normalised(spectra: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(spectra / (np.linalg.norm(spectra, axis=(1, 2), keepdims=True) + 1e-6))


def _blocks(total: int) -> list[slice]:
    return [slice(start, min(start + _BLOCK, total)) for start in range(0, total, _BLOCK)]


def _pairs(first: Positions, second: Positions) -> Iterator[Pair]:
    return zip(first.tolist(), second.tolist(), strict=True)
