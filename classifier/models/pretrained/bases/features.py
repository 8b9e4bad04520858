"""A base's features for a dataset's images, computed once for each image and base."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.images import InputSpec
from classifier.core.threads import Progress
from classifier.data.store.dataset import Dataset
from classifier.data.store.pixels import cache_name
from classifier.data.store.records import ImageRecord
from classifier.data.store.rows import RowCache
from classifier.models import augmentation
from classifier.models.pretrained.bases.base_files import VERSION, BaseFiles
from classifier.models.settings import Settings


class Copy(NamedTuple):
    """One augmented copy of each image, which comes out the same each time."""

    number: int
    settings: Settings


def features(
    dataset: Dataset,
    digests: Sequence[str],
    bases: Sequence[BaseFiles],
    spec: InputSpec,
    progress: Progress,
    copy: Copy | None = None,
) -> Floats:
    caches = (feature_cache(dataset, files, spec, copy) for files in bases)
    parts = [cache.load(digests, dataset.snapshot.by_digest, progress).array() for cache in caches]
    return np.concatenate(parts, axis=1)


def feature_cache(
    dataset: Dataset, files: BaseFiles, spec: InputSpec, copy: Copy | None = None
) -> RowCache:
    base = files.base
    name, task = (
        f"{base.name}-{VERSION}-{cache_name(spec)}",
        f"Extracting features with {base.title}",
    )
    if copy:
        changes = repr([getattr(copy.settings, setting) for setting in augmentation.SETTINGS])
        name += f"-{hashlib.sha256(changes.encode()).hexdigest()[:8]}-{copy.number}"
        task += f", from copy {copy.number}"

    def make(image: ImageRecord) -> Floats:
        pixels = dataset.pack.pixels(image, spec)
        if copy:
            random = np.random.default_rng([int(image.digest, 16), copy.number])
            pixels = augmentation.augment(pixels[None], copy.settings, random)[0][0]
        return files.embedding(pixels)

    return RowCache(dataset.pack, name, (base.features,), np.float32, make, task)
