"""A base's features for a dataset's images, computed once for each image and base."""

import hashlib
from collections.abc import Sequence

import numpy as np

from classifier import litert
from classifier.arrays import Floats
from classifier.bases.store import VERSION, BaseFiles
from classifier.config import Settings
from classifier.data.dataset import Dataset
from classifier.data.pixels import cache_name
from classifier.data.records import ImageRecord
from classifier.data.rows import RowCache
from classifier.images import InputSpec
from classifier.models import augmentation
from classifier.models.catalog import parts_of
from classifier.parallel import Progress
from classifier.workspace import Workspace


def shared_bases(workspace: Workspace, settings: Settings) -> list[BaseFiles]:
    return [BaseFiles(workspace, base) for base in parts_of(settings.base)]


def features(
    dataset: Dataset,
    digests: Sequence[str],
    settings: Settings,
    progress: Progress,
    copy: int = 0,
    bases: Sequence[BaseFiles] = (),
) -> Floats:
    """Copy 0 is the image itself. The others are augmented, the same way each time."""
    bases = bases or shared_bases(dataset.workspace, settings)
    caches = (feature_cache(dataset, files, settings, copy) for files in bases)
    parts = [cache.load(digests, dataset.snapshot.by_digest, progress).array() for cache in caches]
    return np.concatenate(parts, axis=1)


def feature_cache(dataset: Dataset, files: BaseFiles, settings: Settings, copy: int) -> RowCache:
    spec, base = InputSpec.of(settings), files.base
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
