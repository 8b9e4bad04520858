"""A base's features for a dataset's images, computed once for each image and base."""

import hashlib
from collections.abc import Sequence

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset
from classifier.data.store.pixels import cache_name
from classifier.data.store.records import ImageRecord
from classifier.data.store.rows import RowCache
from classifier.models import augmentation, litert
from classifier.models.pretrained.base_files import VERSION, BaseFiles
from classifier.models.pretrained.catalog import parts_of
from classifier.models.settings import Settings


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
    spec, base = settings.input, files.base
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
