"""Give all of a dataset's grey images of over 8 bits one scale."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from classifier.core.images import Pixels, decode, to_pixels
from classifier.core.intensity import Levels, Scale, is_deep, shared_scale
from classifier.core.threads import Progress, map_in_threads, no_progress
from classifier.data.checks import quality
from classifier.data.store.pack import Pack
from classifier.data.store.pixels import FINGERPRINT, fingerprint_cache
from classifier.data.store.records import ImageRecord
from classifier.data.store.rows import RowCache


def scale_of(images: Sequence[ImageRecord], pack: Pack) -> Scale | None:
    """None if all have 8 bits. Excluded images count, so that excluding changes no pixels."""
    deep = [image for image in images if is_deep(image.mode)]
    return shared_scale(_levels(deep, pack)) if deep else None


def rescale(
    images: Sequence[ImageRecord], pack: Pack, progress: Progress = no_progress
) -> list[ImageRecord]:
    """Set each deep image's `scale`. Where that changes how it looks, it is measured again."""
    scale = scale_of(images, pack)
    stale = {
        i.digest: i.changed(scale=scale) for i in images if is_deep(i.mode) and i.scale != scale
    }
    if not stale:
        return list(images)

    def measure(image: ImageRecord) -> tuple[ImageRecord, quality.Quality, Pixels]:
        picture = pack.picture(image)
        fingerprint = to_pixels(picture, FINGERPRINT)
        return image, quality.measure(picture, fingerprint), fingerprint

    measured = {}
    with fingerprint_cache(pack).appending() as remember:
        for image, found, fingerprint in map_in_threads(
            measure, stale.values(), lambda i: i.length
        ):
            remember(image.picture_key, fingerprint.tobytes())
            measured[image.digest] = found
            progress("Scaling 16-bit images", len(measured), len(stale))
    return [
        i.changed(scale=scale, quality=measured[i.digest], augmented=None)
        if i.digest in measured
        else i
        for i in images
    ]


def _levels(deep: Sequence[ImageRecord], pack: Pack) -> list[Levels]:
    levels = {image.digest: image.levels for image in deep if image.levels}
    # A dataset from an earlier release has none stored.
    if unmeasured := {image.digest: image for image in deep if image.digest not in levels}:

        def measure(image: ImageRecord) -> NDArray[np.float64]:
            return np.array(decode(pack.read(image)).levels, np.float64)

        cache = RowCache(pack, "levels", (2,), np.float64, measure, "Measuring images")
        rows = cache.load(list(unmeasured), unmeasured).array().tolist()
        levels |= dict(zip(unmeasured, map(tuple, rows), strict=True))
    return list(levels.values())
