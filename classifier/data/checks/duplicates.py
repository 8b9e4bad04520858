"""Group copies: the same picture resized, saved again, mirrored or turned about its centre.

Each group has one picture to keep, and every other member is confirmed against that one. So a
chain of slightly different frames never becomes one picture.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.core.threads import Progress, no_progress
from classifier.data.checks.alignment import Warp, turning
from classifier.data.checks.comparison import SAME_SCENE, Decode, Picture, copy_limit, match
from classifier.data.checks.fingerprints import Candidates, find_candidates
from classifier.data.checks.quality import is_blank
from classifier.data.layout.names import class_key
from classifier.data.store.grouping import connect
from classifier.data.store.pack import Pack
from classifier.data.store.pixels import fingerprints_of
from classifier.data.store.records import ImageRecord

Guesses = dict[int, list[tuple[int, Warp]]]
"""For the position of a picture, its possible copies, likeliest first, each with a rough warp."""

_PATIENCE = 6
"""Failed comparisons allowed for a picture, and again for each copy found. This bounds the time
that a dataset of look-alikes takes."""


def mark_duplicates(
    images: Sequence[ImageRecord], pack: Pack, progress: Progress = no_progress
) -> list[ImageRecord]:
    """Set each image's `picture`, `augmented` and `scene`."""
    files = _distinct_files(images)
    fingerprints = _fingerprints(files, pack, progress)
    candidates = find_candidates(files, fingerprints, progress)

    guesses = _guesses(files, candidates)
    settled = _settled(files, guesses)
    guesses = {position: own for position, own in guesses.items() if position not in settled}

    pictures = {files[n].digest: (files[n].picture, bool(files[n].augmented)) for n in settled}
    links = [(files[n].digest, files[n].scene) for n in settled]
    copies = _copies(files, fingerprints, pack.picture, guesses, candidates.spacing, progress)
    for kept, copy, augmented in copies:
        links.append((kept.digest, copy.digest))
        # A mirrored left arrow is a right arrow, and a turned 6 is a 9.
        if not (augmented and _labels_differ(kept, copy)):
            pictures[copy.digest] = kept.digest, augmented
    scenes = connect([*links, *_look_alikes(files, candidates)])

    def marked(image: ImageRecord) -> ImageRecord:
        picture, augmented = pictures.get(image.digest, (image.digest, False))
        scene = scenes.get(image.digest, image.digest)
        if (image.picture, image.augmented, image.scene) == (picture, augmented, scene):
            return image
        return replace(image, picture=picture, augmented=augmented, scene=scene)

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

    candidates = find_candidates(files, fingerprints, no_progress)
    guesses = _guesses(files, candidates)
    copies = {
        copy.digest
        for kept, copy, augmented in _copies(
            files, fingerprints, decode, guesses, candidates.spacing
        )
        if kept.digest in seen and not (augmented and _labels_differ(kept, copy))
    }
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


def _copies(
    files: Sequence[ImageRecord],
    fingerprints: Sequence[Pixels],
    decode: Decode,
    guesses: Guesses,
    spacings: Floats,
    progress: Progress = no_progress,
) -> Iterator[tuple[ImageRecord, ImageRecord, bool]]:
    """Yield each kept image with each of its copies, and whether that copy is augmented."""
    placed: set[int] = set()
    for first in sorted(guesses):
        if first in placed:
            continue
        placed.add(first)
        kept = Picture(files[first], fingerprints[first], decode)
        waiting, tried = deque(guesses[first]), set()
        patience = _PATIENCE
        while waiting and patience:
            position, guess = waiting.popleft()
            attempt = position, guess.round().astype(int).tobytes(), kept.has_turned_copies
            if position in placed or attempt in tried:
                continue
            tried.add(attempt)
            other = Picture(files[position], fingerprints[position], decode)
            spacing = min(spacings[first], spacings[position])
            if found := match(kept, other, guess, spacing):
                placed.add(position)
                patience += _PATIENCE
                yield kept.image, other.image, found.augmented
                # A picture can have more copies than neighbours, so theirs are tried as well.
                waiting += (
                    (n, warp @ found.warp) for n, warp in guesses[position] if n not in placed
                )
            else:
                patience -= 1
        progress("Comparing look-alikes", len(placed), len(guesses))


def _settled(files: Sequence[ImageRecord], guesses: Guesses) -> set[int]:
    """The pictures that were compared before, and that no new picture can affect."""
    compared = [n for n, image in enumerate(files) if image.augmented is not None]
    if not compared:
        return set()
    links = [(files[n].digest, files[n].picture) for n in compared]
    links += [(files[n].digest, files[m].digest) for n, own in guesses.items() for m, _ in own]
    cluster = connect(links)
    affected = {cluster.get(image.digest) for image in files if image.augmented is None}
    return {n for n in compared if cluster[files[n].digest] not in affected}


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


def _labels_differ(first: ImageRecord, second: ImageRecord) -> bool:
    return bool(first.label and second.label and class_key(first.label) != class_key(second.label))
