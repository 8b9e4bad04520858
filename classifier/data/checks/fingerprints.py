"""Propose pairs of pictures that may be copies, from fingerprints of 32x32 pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.core.threads import Progress, map_in_threads
from classifier.data.store.pixels import FINGERPRINT
from classifier.data.store.records import ImageRecord

Positions = NDArray[np.intp]
Pair = tuple[int, int]

_UPRIGHT_NEIGHBOURS, _TURNED_NEIGHBOURS = 8, 24
_SIDE = FINGERPRINT.size
_BLOCK = 256
_MAX_EXHAUSTIVE_PAIRS = 10**6
_SORTED_FEATURES = 12
_EXHAUSTIVE, _KD_TREES = 0, 1  # FLANN's numbers for its algorithms.
_COARSE_WAVES, _FINE_WAVES = 8, 16
_RINGS, _RING_SAMPLES, _HARMONICS, _COARSE_HARMONICS = 8, 64, 12, 5
_ANGLES = 120
# Distances are 1 minus a correlation. Pairs that are further apart are not looked at again.
_MAX_COARSE_DISTANCE, _MAX_RING_DISTANCE, _MAX_TURNED_DISTANCE = 0.3, 0.04, 0.08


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


class Search:
    """Pictures' features, in which to look for the neighbours of some or all of them."""

    def __init__(self, images: Sequence[ImageRecord], fingerprints: Sequence[Pixels]) -> None:
        self._edges = np.empty((len(images), _FINE_WAVES, _FINE_WAVES), np.float32)
        self._rings = np.empty((len(images), _RINGS, _HARMONICS), np.complex64)
        aspects = np.array([image.width / image.height for image in images], np.float32)

        def describe(block: slice) -> None:
            grey = to_grey(np.concatenate(fingerprints[block])).reshape(-1, _SIDE, _SIDE)
            self._edges[block] = edge_spectra(grey)
            self._rings[block] = _ring_spectra(grey, aspects[block])

        list(map_in_threads(describe, _blocks(len(images))))

    def candidates(self, asked: Sequence[int], progress: Progress) -> Candidates:
        """The pairs whose first picture is at one of these positions."""
        found = Candidates({}, {}, np.ones(len(self._edges), np.float32))
        if len(self._edges) < 2 or not asked:
            return found
        # Turning or mirroring a picture changes only the phases of its rings.
        magnitudes = np.abs(self._rings[..., :_COARSE_HARMONICS])
        magnitudes[..., 0] = self._rings[..., 0].real
        by_edges, by_rings = map_in_threads(
            partial(_Index, asked=np.array(asked)),
            [self._edges[:, :_COARSE_WAVES, :_COARSE_WAVES], magnitudes],
        )

        def search(block: slice) -> tuple[Positions, Positions, Floats, dict[Pair, Turn]]:
            first, second = by_edges.pairs(block, _UPRIGHT_NEIGHBOURS, _MAX_COARSE_DISTANCE)
            distances = 1 - np.einsum("nij,nij->n", self._edges[first], self._edges[second])
            similar = by_rings.pairs(block, _TURNED_NEIGHBOURS, _MAX_RING_DISTANCE)
            return first, second, distances, dict(_best_turns(self._rings, *similar))

        blocks = _blocks(len(asked))
        for block, result in zip(blocks, map_in_threads(search, blocks), strict=True):
            first, second, distances, turns = result
            found.upright.update(zip(_pairs(first, second), distances.tolist(), strict=True))
            found.turned.update(turns)
            own, rows, counts = np.unique(first, return_inverse=True, return_counts=True)
            furthest = np.zeros(len(own), np.float32)
            np.maximum.at(furthest, rows, distances)
            found.spacing[own] = np.where(counts >= _UPRIGHT_NEIGHBOURS, furthest, 1)
            progress("Searching for copies", block.stop, len(asked))
        return found


class _Index:
    """Finds the nearest neighbours of the pictures asked about. FLANN releases the GIL."""

    def __init__(self, features: Floats, asked: Positions) -> None:
        self._vectors = vectors = _normalised(features).reshape(len(features), -1)
        cv2.setRNGSeed(0)  # FLANN's k-d trees are random.
        # The trees can fail to return nearly all of a small set, and few queries don't repay them.
        is_small = len(asked) * len(vectors) <= _MAX_EXHAUSTIVE_PAIRS
        algorithm = _EXHAUSTIVE if is_small else _KD_TREES
        self._index = cv2.flann.Index(vectors, {"algorithm": algorithm, "trees": 4})
        # A copy is among the first few that are checked. Few queries can afford to check more.
        self._effort: dict[str, Any] = {"checks": max(32, 250_000 // len(asked))}
        # Similar queries in a row find their branches of the trees still in the processor's cache.
        main = vectors[np.ix_(asked, vectors.var(axis=0).argsort()[-_SORTED_FEATURES:])]
        self._asked = asked[np.lexsort((main > main.mean(axis=0)).T)]

    def pairs(self, block: slice, neighbours: int, limit: float) -> tuple[Positions, Positions]:
        """Pair each picture of a block with its nearest neighbours within a distance."""
        own, nearest = self._asked[block], min(neighbours + 1, len(self._vectors))
        found, squares = self._index.knnSearch(self._vectors[own], nearest, params=self._effort)
        rows, ranks = np.nonzero((squares < 2 * limit) & (found != own[:, None]))
        return own[rows], found[rows, ranks].astype(np.intp)


def to_grey(pixels: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.float32)


def edge_spectra(grey: Floats) -> Floats:
    """Fingerprints' cosine waves, weighted by frequency as a gradient is, and of length 1."""
    basis, weights = _cosine_waves()
    return _normalised(basis @ grey @ basis.T * weights)


@lru_cache(maxsize=1)
def _cosine_waves() -> tuple[Floats, Floats]:
    waves = np.arange(_FINE_WAVES)
    basis = np.cos(np.pi * waves[:, None] * (np.arange(_SIDE) + 0.5) / _SIDE)
    basis[0] /= np.sqrt(2)
    return basis.astype(np.float32), np.hypot(waves[:, None], waves).astype(np.float32)


def _ring_spectra(grey: Floats, aspects: Floats) -> NDArray[np.complex64]:
    """The Fourier series of the brightness along circles about each picture's centre."""
    radii = np.linspace(0.08, 0.44, _RINGS, dtype=np.float32) * _SIDE
    angles = np.linspace(0, 2 * np.pi, _RING_SAMPLES, endpoint=False, dtype=np.float32)
    # A fingerprint is squashed, so a picture's circles are ellipses in it.
    x = np.outer(1 / np.maximum(aspects, 1), np.outer(radii, np.cos(angles))) + (_SIDE - 1) / 2
    y = np.outer(np.minimum(aspects, 1), np.outer(radii, np.sin(angles))) + (_SIDE - 1) / 2
    y += _SIDE * np.arange(len(grey), dtype=np.float32)[:, None]  # They are one tall picture.
    rings = np.asarray(cv2.remap(grey.reshape(-1, _SIDE), x, y, cv2.INTER_LINEAR))
    rings -= rings.mean(axis=1, keepdims=True)
    spectra = np.fft.rfft(rings.reshape(-1, _RINGS, _RING_SAMPLES))[..., :_HARMONICS]
    weights = np.sqrt(np.outer(np.arange(_RINGS) + 1, np.arange(_HARMONICS) + 0.25))
    return _normalised(spectra * weights.astype(np.float32))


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


def _normalised(spectra: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(spectra / (np.linalg.norm(spectra, axis=(1, 2), keepdims=True) + 1e-6))


def _blocks(total: int) -> list[slice]:
    return [slice(start, min(start + _BLOCK, total)) for start in range(0, total, _BLOCK)]


def _pairs(first: Positions, second: Positions) -> Iterator[Pair]:
    return zip(first.tolist(), second.tolist(), strict=True)
