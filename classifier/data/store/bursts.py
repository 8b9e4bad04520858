"""Recordings from a camera. A burst's frames are near-copies, so they stay together."""

import io
import secrets
from collections import defaultdict
from collections.abc import Sequence

from classifier.core.errors import DatasetError
from classifier.data.sources import opening
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.data.store.records import ImageRecord

MAX_FRAMES = 300


def add(dataset: Dataset, label: str, frames: Sequence[bytes]) -> int:
    """Returns how many frames were new."""
    if not 0 < len(frames) <= MAX_FRAMES:
        raise DatasetError(f"A recording has 1 to {MAX_FRAMES} frames. Record it again.")
    if label not in dataset.snapshot.all_classes:
        raise DatasetError(f"The class '{label}' was renamed or removed. Reload the page.")
    burst = secrets.token_hex(4)
    named = ((f"camera-{burst}-{n:03}.jpg", io.BytesIO(frame)) for n, frame in enumerate(frames, 1))
    with opening.open_uploads(named) as source:
        skipped = Editor(dataset).add_images(source, label, burst=burst)
    if len(skipped) == len(frames):
        raise DatasetError(f"No frame was added. {skipped[0].reason} Check the camera.")
    return len(frames) - len(skipped)


def of_class(dataset: Dataset, label: str) -> list[list[ImageRecord]]:
    """Oldest first."""
    found = defaultdict(list)
    for image in dataset.snapshot.by_class.get(label, []):
        if image.burst:
            found[image.burst].append(image)
    return list(found.values())
