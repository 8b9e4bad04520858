"""The patches of training images that excite a filter most."""

import threading
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.data.store.dataset import find_dataset
from classifier.inference.walk.close_ups import checked_step
from classifier.inference.walk.network import OpenNetwork

_PATCHES = 6
_SEARCH_MILLISECONDS = 700
_FEWEST_IMAGES, _MOST_IMAGES = 24, 1000
_SAMPLE_BYTES = 2 * 10**7
_BATCH_VALUES = 2 * 10**6
_CACHE_BYTES = 10**8


class Patch(NamedTuple):
    pixels: Pixels
    """The whole image."""
    row: int
    column: int
    """The place in the filter's map."""
    value: float


class _Search(NamedTuple):
    """Each step with maps has an array with a row for each image and a column for each channel."""

    images: list[Pixels]
    peaks: dict[int, Floats]
    places: dict[int, NDArray[np.int32]]

    @property
    def size(self) -> int:
        arrays: list[NDArray[Any]] = [*self.images, *self.peaks.values(), *self.places.values()]
        return min(sum(array.nbytes for array in arrays) + 1, _CACHE_BYTES)


def strongest_patches(network: OpenNetwork, position: int, channel: int) -> tuple[list[Patch], int]:
    """At most one from each image, the strongest first; and how many images were searched."""
    side, search = checked_step(network, position, channel).shape[0], _search(network)
    if position not in search.peaks:
        return [], 0
    peaks, places = search.peaks[position][:, channel], search.places[position][:, channel]
    patches = [
        Patch(search.images[image], *divmod(int(places[image]), side), float(peaks[image]))
        for image in np.argsort(-peaks, kind="stable")[:_PATCHES]
    ]
    return patches, len(search.images)


def _key(network: OpenNetwork) -> tuple[str, bool]:
    """A deleted dataset's images must not be shown from the cache."""
    run = network.predictor.run
    return network.predictor.version, bool(run and find_dataset(run.workspace, run.info.dataset_id))


@cached(
    LRUCache(_CACHE_BYTES, lambda search: search.size),
    key=_key,
    condition=threading.Condition(),
)
def _search(network: OpenNetwork) -> _Search:
    """One pass serves every filter. A slower network gets fewer images."""
    affordable = min(
        _SEARCH_MILLISECONDS / network.milliseconds,
        _SAMPLE_BYTES / np.prod(network.predictor.spec.shape),
    )
    images = network.training_pixels(int(np.clip(affordable, _FEWEST_IMAGES, _MOST_IMAGES)))
    batch = max(_BATCH_VALUES // sum(int(np.prod(step.shape)) for step in network.steps), 1)
    searched = [
        position
        for position, step in enumerate(network.steps)
        if images and step.layer.kind in ("Conv2D", "Pretrained")
    ]
    peaks: dict[int, list[Floats]] = {position: [] for position in searched}
    places: dict[int, list[NDArray[np.int32]]] = {position: [] for position in searched}
    for first in range(0, len(images), batch):
        outputs = network.run(np.array(images[first : first + batch]), last=searched[-1])
        for position in searched:
            maps = outputs[position]
            values = maps.reshape(len(maps), -1, maps.shape[-1])
            peaks[position].append(values.max(axis=1))
            places[position].append(values.argmax(axis=1).astype(np.int32))
    return _Search(
        images,
        {position: np.concatenate(parts) for position, parts in peaks.items()},
        {position: np.concatenate(parts) for position, parts in places.items()},
    )
