"""Decide whether one picture is a copy of another, in enough detail to see a small defect."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.data.checks.alignment import Template, View, Warp, disc, is_about_centre
from classifier.data.checks.fingerprints import edge_spectra, to_grey
from classifier.data.store.records import ImageRecord

Decode = Callable[[ImageRecord, int], Image.Image]
"""Gives an image with at least so many pixels on its shorter side, as `Pack.picture` does."""

SAME_SCENE = 0.05
"""Pictures whose edges are nearer than this look alike, as two frames of a video do."""

_SAME_CAMERA = 0.15
"""Pictures that are this near to each other, and to many more, come from one camera."""
_MAX_SIDE, _ALIGNMENT_SIDE = 1024, 96
_SPOT_PIXELS = 4
_MAX_SHARE_OF_SPACING = 0.1
_MAX_UNEXPLAINED = 0.025
_MIN_SHARED_GRAIN = 0.75
_MAX_GAIN = 1.5
_MIN_DETAILED_PIXELS, _DETAIL_CONTRAST = 400, 8
# These bound the numbers of a warp.
_MAX_GUESS_ERROR, _MAX_TRIM, _MIN_TURN = 0.06, 0.005, np.sin(np.radians(1.5))
# These are in grey levels. Compression keeps brightness far better than colour.
_MAX_FINGERPRINT_GAP, _MAX_SPOT_GAP, _MAX_MEAN_GAP, _MAX_COLOUR_GAP = 24, 10, 3, 32
_MAX_TURNED_SPOT_GAP = 16  # Turning a fine texture gives it moiré.
_EDGE_ALLOWANCE = 0.1
_NEIGHBOURHOOD = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Match:
    warp: Warp
    augmented: bool


class Picture:
    """An image, which is decoded only once its fingerprint has matched."""

    def __init__(self, image: ImageRecord, fingerprint: Pixels, decode: Decode) -> None:
        self.image, self._decode = image, decode
        self.size, self.aspect = (image.width, image.height), image.width / image.height
        self.extent = np.array([max(self.aspect, 1), max(1 / self.aspect, 1), 1])
        self.side = min(image.width, image.height, _MAX_SIDE)
        self.coarse = View(to_grey(fingerprint), self.aspect)
        self.has_turned_copies = False
        """Turned by odd angles. Then one that has only moved is a copy too, and no new shot."""

    @cached_property
    def _decoded(self) -> Image.Image:
        return self._decode(self.image, self.side)

    @cached_property
    def _rgb(self) -> Pixels:
        return np.asarray(self._decoded.convert("RGB"))

    @cached_property
    def _grey(self) -> Pixels:
        return np.asarray(self._decoded.convert("L"))

    def view(self, side: int, coloured: bool) -> View:
        pixels = self._rgb if coloured else self._grey
        if (scale := side / min(pixels.shape[:2])) < 1:
            pixels = _shrunk(pixels, scale)
        return View(pixels, self.aspect)

    @cached_property
    def fine(self) -> View:
        pixels = self._grey
        while min(pixels.shape) >= 2 * _ALIGNMENT_SIDE:
            pixels = _shrunk(pixels, 0.5)
        return View(pixels.astype(np.float32), self.aspect)

    @cached_property
    def has_detail(self) -> bool:
        """A thin stroke in a thumbnail has too little: once aligned, it matches many others."""
        contrast = cv2.morphologyEx(self.coarse.pixels, cv2.MORPH_GRADIENT, _NEIGHBOURHOOD)
        return bool(np.mean(contrast > _DETAIL_CONTRAST) * self.side**2 >= _MIN_DETAILED_PIXELS)

    @cached_property
    def coarse_template(self) -> Template:
        return Template(self.coarse)

    @cached_property
    def fine_template(self) -> Template:
        return Template(self.fine)

    @cached_property
    def edges(self) -> Floats:
        return edge_spectra(self.coarse.pixels[None])


def match(kept: Picture, other: Picture, guess: Warp, spacing: float) -> Match | None:
    """Compare two pictures near a guess of the warp. `spacing` is that of `Candidates`."""
    found = _match(kept, other, guess, spacing)
    if not found or kept.has_turned_copies or _is_upright(found.warp):
        return found
    if _matches_unturned(kept, other, found.warp):
        return None
    kept.has_turned_copies = not _is_square(found.warp)
    return found


def _match(kept: Picture, other: Picture, guess: Warp, spacing: float) -> Match | None:
    is_same_view = spacing < _SAME_CAMERA and 1 - np.vdot(kept.edges, other.edges) < _SAME_CAMERA
    if kept.has_turned_copies or not is_same_view:
        return _match_squarely(kept, other, guess, spacing) or _match_aligned(kept, other, guess)
    # A small turn between frames is movement. And among the shots of a still camera, only another
    # size or orientation gives a copy away.
    if spacing < SAME_SCENE and _is_upright(guess) and kept.size == other.size:
        return None
    return _match_squarely(kept, other, guess, spacing)


def _match_squarely(kept: Picture, other: Picture, guess: Warp, spacing: float) -> Match | None:
    """Corner on corner, as after resizing, mirroring and quarter turns."""
    if not _is_square(guess):
        return None
    warp = other.extent[:, None] * guess.round() / kept.extent
    if not _is_near(kept, other, warp, spacing):
        return None
    overlay = _Overlay(kept, other, warp, whole=True)
    if overlay.agrees(gain=1):
        return Match(warp, augmented=not _is_upright(warp))
    is_copy = overlay.shares_grain() and overlay.agrees_if_relit()
    return Match(warp, augmented=True) if is_copy else None


def _match_aligned(kept: Picture, other: Picture, guess: Warp) -> Match | None:
    """After finding the exact warp, as a turn by any other angle needs."""
    if not kept.has_detail:
        return None
    warp, unexplained = kept.coarse_template.align(other.coarse, guess)
    if unexplained > _MAX_UNEXPLAINED or not is_about_centre(warp):
        return None
    # Resizing can trim a pixel, but a picture that has moved further is another shot.
    has_moved = np.abs(warp - np.eye(3)).max() > _MAX_TRIM
    if has_moved and _is_upright(warp) and not kept.has_turned_copies:
        return None
    warp, _ = kept.fine_template.align(other.fine, warp)
    overlay = _Overlay(kept, other, warp, whole=not has_moved)
    is_copy = overlay.shares_grain() and overlay.agrees_if_relit()
    return Match(warp, augmented=True) if is_copy else None


def _matches_unturned(kept: Picture, other: Picture, turn: Warp) -> bool:
    """A symmetrical thing matches at any angle, so a match after a turn says nothing."""
    warp, unexplained = kept.coarse_template.align(other.coarse, np.eye(3))
    if unexplained > 2 * _MAX_UNEXPLAINED:
        return False
    warp, _ = kept.fine_template.align(other.fine, warp)
    is_that_turn = np.abs(warp - turn).max() < _MAX_TRIM
    return not is_that_turn and _Overlay(kept, other, warp, whole=False).agrees_if_relit()


def copy_limit(spacing: float) -> float:
    """The greatest distance between the edges of a picture and those of its copy."""
    return _MAX_SHARE_OF_SPACING * spacing


def _is_near(kept: Picture, other: Picture, warp: Warp, spacing: float) -> bool:
    """Whether the fingerprints agree, so that the pictures are worth decoding."""
    ours, theirs = kept.coarse.pixels, other.coarse.laid_over(kept.coarse, warp)
    gain = (ours.sum() + 1) / (theirs.sum() + 1)
    if cv2.norm(ours, gain * theirs, cv2.NORM_INF) > _MAX_FINGERPRINT_GAP:
        return False
    return bool(1 - np.vdot(edge_spectra(theirs[None]), kept.edges) < copy_limit(spacing))


def _is_square(warp: Warp) -> bool:
    return bool(np.abs(warp - warp.round()).max() < _MAX_GUESS_ERROR)


def _is_upright(warp: Warp) -> bool:
    return bool(min(warp[0, 0], warp[1, 1]) > 0 and abs(warp[1, 0] - warp[0, 1]) < 2 * _MIN_TURN)


class _Overlay:
    """Two aligned pictures, at the size of the smaller, averaged over spots of a few pixels."""

    def __init__(self, kept: Picture, other: Picture, warp: Warp, whole: bool) -> None:
        side = min(kept.side, other.side)
        coloured = kept.image.quality.coloured or other.image.quality.coloured
        ours, theirs = kept.view(side, coloured), other.view(side, coloured)
        spot = int(np.clip(side // 24, 2, _SPOT_PIXELS))
        self._colours = [
            _shrunk(pixels, 1 / spot).astype(np.float32)
            for pixels in (ours.pixels, theirs.laid_over(ours, warp))
        ]
        self._ours, self._theirs = (
            cv2.cvtColor(spots, cv2.COLOR_RGB2GRAY) if coloured else spots
            for spots in self._colours
        )
        # Turning fills a picture's corners with something made up, and loses the real ones.
        shape = self._ours.shape
        self._shared = np.ones(shape, bool) if whole else disc(shape, kept.aspect)[0]
        self._max_gap = _MAX_SPOT_GAP if whole else _MAX_TURNED_SPOT_GAP

    def shares_grain(self) -> bool:
        """Shots of like things can be made to match, but only copies also share their grain."""
        ours, theirs = (cv2.Laplacian(spots, cv2.CV_32F) for spots in (self._ours, self._theirs))
        agreement = (ours * theirs)[self._shared]
        same, opposite = np.count_nonzero(agreement > 1), np.count_nonzero(agreement < -1)
        return bool(same > _MIN_SHARED_GRAIN * (same + opposite))

    def agrees_if_relit(self) -> bool:
        unclipped = self._shared & (np.maximum(self._ours, self._theirs) < 250)
        gain = (self._ours[unclipped].sum() + 1) / (self._theirs[unclipped].sum() + 1)
        return bool(1 / _MAX_GAIN < gain < _MAX_GAIN) and self.agrees(float(gain))

    def agrees(self, gain: float) -> bool:
        """Whether no spot differs by more than resizing and compression can explain."""
        white = 255 * min(gain, 1)  # Brightening has clipped whatever was above this.
        ours, theirs = np.minimum(self._ours, white), np.minimum(gain * self._theirs, white)
        # A defect's own edge is in only one of the pictures, and so earns no allowance.
        edge = np.minimum(
            *(cv2.morphologyEx(s, cv2.MORPH_GRADIENT, _NEIGHBOURHOOD) for s in (ours, theirs))
        )
        gap = np.abs(ours - theirs)
        if (gap - _EDGE_ALLOWANCE * edge)[self._shared].max() > self._max_gap:
            return False
        if gap[self._shared].mean() > _MAX_MEAN_GAP:
            return False
        ours, theirs = self._colours
        if ours.ndim == 2:
            return True
        colour_gap = cv2.blur(np.minimum(ours, white) - np.minimum(gain * theirs, white), (3, 3))
        return bool(np.abs(colour_gap[self._shared]).max() <= _MAX_COLOUR_GAP)


def _shrunk(pixels: Pixels | Floats, scale: float) -> Pixels:
    size = [max(1, round(length * scale)) for length in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)  # type: ignore[return-value]
