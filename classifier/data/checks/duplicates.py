"""Group copies: the same picture resized, saved again, mirrored or turned about its centre.

Each group has one picture to keep, and every other member is confirmed against that one. So a
chain of slightly different frames never becomes one picture.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from classifier.core.images import Pixels
from classifier.core.threads import Progress, map_in_threads, no_progress
from classifier.data.checks.alignment import Warp, turning
from classifier.data.checks.comparison import SAME_SCENE, Decode, Picture, copy_limit, match
from classifier.data.checks.fingerprints import Candidates, Search
from classifier.data.checks.quality import is_blank
from classifier.data.layout.names import class_key
from classifier.data.splitting.grouping import connect
from classifier.data.store.pack import Pack
from classifier.data.store.pixels import fingerprints_of
from classifier.data.store.records import ImageRecord

Guesses = dict[int, list[tuple[int, Warp]]]
"""For the position of a picture, its possible copies, likeliest first, each with a rough warp."""

_PATIENCE = 6
"""Failed comparisons allowed for a picture, and again for each copy found. This bounds the time
that a dataset of look-alikes takes."""
_MAX_GROUPS_AT_ONCE = 16


class _Copy(NamedTuple):
    kept: ImageRecord
    image: ImageRecord
    augmented: bool

    @property
    def is_same_picture(self) -> bool:
        """A mirrored left arrow is a right arrow, and a turned 6 is a 9."""
        labels = {class_key(image.label) for image in (self.kept, self.image) if image.label}
        return not self.augmented or len(labels) < 2


class _Comparison(NamedTuple):
    affected: set[int]
    """The positions of the pictures that were grouped afresh."""
    candidates: Candidates
    copies: list[_Copy]


def mark_duplicates(
    images: Sequence[ImageRecord], pack: Pack, progress: Progress = no_progress
) -> list[ImageRecord]:
    """Set each image's `picture`, `augmented` and `scene`, comparing only what is new."""
    files = _distinct_files(images)
    new = [position for position, image in enumerate(files) if image.augmented is None]
    found = _compare(files, _fingerprints(files, pack, progress), pack.picture, new, progress)

    earlier = [(n, image) for n, image in enumerate(files) if image.augmented is not None]
    pictures = {
        image.digest: (image.picture, bool(image.augmented))
        for position, image in earlier
        if position not in found.affected
    }
    pictures |= {
        c.image.digest: (c.kept.digest, c.augmented) for c in found.copies if c.is_same_picture
    }
    links = [(image.digest, image.scene) for _, image in earlier if image.scene != image.digest]
    links += [(copy.kept.digest, copy.image.digest) for copy in found.copies]
    scenes = connect([*links, *_look_alikes(files, found.candidates)])

    def marked(image: ImageRecord) -> ImageRecord:
        picture, augmented = pictures.get(image.digest, (image.digest, False))
        scene = scenes.get(image.digest, image.digest)
        if (image.picture, image.augmented, image.scene) == (picture, augmented, scene):
            return image
        return image.changed(picture=picture, augmented=augmented, scene=scene)

    return [marked(image) for image in images]


def copies_among(
    new: Sequence[ImageRecord], new_pack: Pack, known: Sequence[ImageRecord], known_pack: Pack
) -> set[str]:
    """Digests of the `new` images that copy a `known` one."""
    seen = {image.digest for image in known}
    known, unseen = _distinct_files(known), _distinct_files(i for i in new if i.digest not in seen)
    files = [*known, *unseen]
    fingerprints = [*_fingerprints(known, known_pack), *_fingerprints(unseen, new_pack)]

    def decode(image: ImageRecord, side: int) -> Image.Image:
        return (known_pack if image.digest in seen else new_pack).picture(image, side)

    found = _compare(files, fingerprints, decode, range(len(known), len(files)), no_progress)
    copies = {c.image.digest for c in found.copies if c.kept.digest in seen and c.is_same_picture}
    return {image.digest for image in new} & (seen | copies)


def _distinct_files(images: Iterable[ImageRecord]) -> list[ImageRecord]:
    """Those best kept come first: the source's held-out images, and then the largest."""
    rank = {"test": 0, "validation": 1}

    def preference(image: ImageRecord) -> tuple[int, int, int, str]:
        area = image.width * image.height
        return rank.get(image.source_split or "", 2), -area, -image.length, image.digest

    files: dict[str, ImageRecord] = {}
    for image in sorted(images, key=preference):
        if not is_blank(image.quality):
            files.setdefault(image.digest, image)
    return list(files.values())


def _fingerprints(
    files: Sequence[ImageRecord], pack: Pack, progress: Progress = no_progress
) -> list[Pixels]:
    return list(fingerprints_of(files, pack, progress)) if files else []


def _compare(
    files: Sequence[ImageRecord],
    fingerprints: Sequence[Pixels],
    decode: Decode,
    new: Sequence[int],
    progress: Progress,
) -> _Comparison:
    """Group the new pictures, and with them the earlier groups that they may belong to."""
    with threadpool_limits(1, "blas"):  # Its idle threads would spin on the cores that ours need.
        search = Search(files, fingerprints)
        candidates = search.candidates(new, progress)
        guesses = _guesses(files, candidates)
        groups = {files[position].picture for position in guesses.keys() - new}
        affected = {*new, *(n for n, image in enumerate(files) if image.picture in groups)}
        if groups:
            candidates = search.candidates(sorted(affected), progress)
            guesses = _guesses(files, candidates)
        settled = guesses.keys() - affected
        grouping = _Grouping(files, fingerprints, decode, guesses, candidates)
        return _Comparison(affected, candidates, list(grouping.copies(settled, progress)))


@dataclass(frozen=True)
class _Grouping:
    """Each picture in turn, if it is no copy itself, is kept and collects its copies."""

    files: Sequence[ImageRecord]
    fingerprints: Sequence[Pixels]
    decode: Decode
    guesses: Guesses
    candidates: Candidates

    def copies(self, settled: Collection[int], progress: Progress) -> Iterator[_Copy]:
        placed, waiting = set(settled), deque(sorted(self.guesses))
        while batch := self._next_unrelated(waiting, placed):
            # No thread sees what another finds, so the result is the same on any computer.
            groups = list(map_in_threads(partial(self._copies_of, placed=placed), batch))
            for first, group in zip(batch, groups, strict=True):
                if first not in placed:
                    for position in sorted(group.keys() - placed):
                        yield _Copy(self.files[first], self.files[position], group[position])
                    placed |= {first, *group}
            progress("Comparing look-alikes", len(placed), len(self.guesses))

    def _next_unrelated(self, waiting: deque[int], placed: set[int]) -> list[int]:
        """The next pictures to keep, up to one that may be a copy of another of them."""
        batch: list[int] = []
        related: set[int] = set()
        while waiting and waiting[0] not in related and len(batch) < _MAX_GROUPS_AT_ONCE:
            if (first := waiting.popleft()) not in placed:
                batch.append(first)
                related |= {n for n, _ in self.guesses[first] if n not in placed}
        return batch

    def _copies_of(self, first: int, placed: set[int]) -> dict[int, bool]:
        """The positions of a picture's copies, each with whether it is augmented."""
        copies: dict[int, bool] = {}

        def is_free(position: int) -> bool:
            return position > first and position not in placed and position not in copies

        kept, spacings = self._picture(first), self.candidates.spacing
        waiting, tried = deque(self.guesses[first]), set()
        patience = _PATIENCE
        while waiting and patience:
            position, guess = waiting.popleft()
            if not is_free(position):
                continue
            attempt = position, guess.round().astype(int).tobytes(), kept.has_turned_copies
            if attempt in tried:
                continue
            tried.add(attempt)
            spacing = min(spacings[first], spacings[position])
            if found := match(kept, self._picture(position), guess, spacing):
                copies[position] = found.augmented
                patience += _PATIENCE
                # A picture can have more copies than neighbours, so theirs are tried as well.
                waiting += ((n, w @ found.warp) for n, w in self.guesses[position] if is_free(n))
            else:
                patience -= 1
        return copies

    def _picture(self, position: int) -> Picture:
        return Picture(self.files[position], self.fingerprints[position], self.decode)


def _guesses(files: Sequence[ImageRecord], candidates: Candidates) -> Guesses:
    upright = sorted(candidates.upright.items(), key=lambda item: item[1])
    turned = sorted(candidates.turned.items(), key=lambda item: item[1].distance)
    warps = [(p, np.eye(3)) for p, gap in upright if gap < copy_limit(candidates.spacing[p[0]])]
    # Most pairs were found from both sides, and need only one guess.
    warps += [
        (pair, turning(turn.mirrored, turn.radians))
        for pair, turn in turned
        if pair[0] < pair[1] or pair[::-1] not in candidates.turned
    ]
    guesses = defaultdict(list)
    for (first, second), warp in warps:
        if not (files[first].burst and files[second].burst):  # Each frame is a shot of its own.
            guesses[first].append((second, warp))
            guesses[second].append((first, warp.T))
    return guesses


def _look_alikes(files: Sequence[ImageRecord], candidates: Candidates) -> Iterator[tuple[str, str]]:
    for pair, distance in candidates.upright.items():
        first, second = (files[position] for position in pair)
        # Scenes decide the split, so a held-out image must not join two of them.
        is_divisible = {first.source_split, second.source_split} <= {None, "train"}
        if distance < SAME_SCENE and is_divisible and first.label == second.label:
            yield first.digest, second.digest
