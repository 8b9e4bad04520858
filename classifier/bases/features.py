"""A base's features for a dataset's images, computed once for each image and base."""

import hashlib
from collections.abc import Sequence

import numpy as np

from classifier import litert
from classifier.bases.store import VERSION, BaseFiles
from classifier.config import Settings
from classifier.data.dataset import Dataset
from classifier.data.pixels import cache_name
from classifier.data.records import ImageRecord
from classifier.data.rows import RowCache
from classifier.images import InputSpec
from classifier.litert import Floats
from classifier.models import augmentation
from classifier.models.catalog import Base, parts_of
from classifier.parallel import Progress


def features(
    dataset: Dataset, digests: Sequence[str], settings: Settings, progress: Progress, copy: int = 0
) -> Floats:
    """Copy 0 is the image itself. The others are augmented, the same way each time."""
    caches = (feature_cache(dataset, base, settings, copy) for base in parts_of(settings.base))
    parts = [cache.load(digests, dataset.snapshot.by_digest, progress).array() for cache in caches]
    return np.concatenate(parts, axis=1)


def feature_cache(dataset: Dataset, base: Base, settings: Settings, copy: int = 0) -> RowCache:
    spec, files = InputSpec.of(settings), BaseFiles(dataset.workspace, base)
    name, task = f"{base.name}-{VERSION}-{cache_name(spec)}", f"Looking with {base.title}"
    if copy:
        changes = repr([getattr(settings, setting) for setting in augmentation.SETTINGS])
        name += f"-{hashlib.sha256(changes.encode()).hexdigest()[:8]}-{copy}"
        task += f" at copy {copy}"

    def make(image: ImageRecord) -> Floats:
        pixels = dataset.pack.pixels(image, spec)
        if copy:
            random = np.random.default_rng([int(image.digest, 16), copy])
            pixels = augmentation.augment(pixels[None], settings, random)[0][0]
        return files.network.run(pixels)[litert.EMBEDDING]

    return RowCache(dataset.pack, name, (base.features,), np.float32, make, task)
