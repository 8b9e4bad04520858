"""The pixel cache: each image resized once for an input size, then memory-mapped."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from classifier.data.dataset import Dataset
from classifier.errors import StorageError
from classifier.images import InputSpec, Pixels, to_pixels
from classifier.parallel import Progress, map_in_threads, no_progress
from classifier.storage import replacing

_VERSION = 1
"""Raise this when decoding or resizing changes."""
_MAX_BYTES_OF_OTHER_SIZES = 2 * 10**9


@dataclass(frozen=True)
class PixelRows:
    """Some images' pixels, read from disk as they are asked for."""

    stored: Pixels
    rows: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Pixels]:
        return (self.stored[row] for row in self.rows)

    def take(self, positions: NDArray[np.intp] | slice) -> "PixelRows":
        return PixelRows(self.stored, self.rows[positions])

    def array(self) -> Pixels:
        return self.stored[self.rows]


def load_pixels(
    dataset: Dataset, digests: Sequence[str], spec: InputSpec, progress: Progress = no_progress
) -> PixelRows:
    """Pixels for these images, decoding only the ones that the cache lacks."""
    by_digest = dataset.snapshot.by_digest
    if not by_digest.keys() >= set(digests):
        raise StorageError(f"'{dataset.name}' no longer has this run's images. Start a new run.")
    cache = dataset.folder / "cache"
    cache.mkdir(exist_ok=True)
    data = cache / f"v{_VERSION}-{spec.size}-{spec.color}-{spec.resize}.pixels"
    row_bytes = prod(spec.shape)

    def resized(digest: str) -> Pixels:
        return to_pixels(dataset.pack.picture(by_digest[digest], spec.size), spec)

    with FileLock(cache / "pixels.lock"):
        keys = _stored_keys(data, row_bytes)
        if missing := sorted(set(digests) - set(keys), key=lambda key: by_digest[key].offset):
            _evict_other_sizes(data)
            if not keys:
                data.with_suffix(".keys").unlink(missing_ok=True)
                data.unlink(missing_ok=True)
            # Rows are written first and listed afterwards, so a crash leaves no wrong row.
            with data.open("r+b" if keys else "wb") as stream:
                stream.seek(len(keys) * row_bytes)
                rows = map_in_threads(resized, missing, lambda key: by_digest[key].length)
                for done, pixels in enumerate(rows, start=1):
                    stream.write(pixels.tobytes())
                    progress("Preparing images", done, len(missing))
            keys += missing
            with replacing(data.with_suffix(".keys")) as scratch:
                scratch.write_text("\n".join(keys))
        data.touch()
        stored = np.memmap(data, np.uint8, "r", shape=(len(keys), *spec.shape))
    row_of = {key: row for row, key in enumerate(keys)}
    return PixelRows(np.asarray(stored), np.array([row_of[key] for key in digests], np.intp))


def _stored_keys(data: Path, row_bytes: int) -> list[str]:
    """The digests of the stored rows; none if the cache is absent or was cut short."""
    with suppress(OSError, UnicodeDecodeError):
        keys = data.with_suffix(".keys").read_text().split()
        if data.stat().st_size >= len(keys) * row_bytes:
            return keys
    return []


def _evict_other_sizes(kept: Path) -> None:
    others = [path for path in kept.parent.glob("*.pixels") if path != kept]
    total = 0
    for path in sorted(others, key=lambda path: path.stat().st_mtime, reverse=True):
        total += path.stat().st_size
        if total > _MAX_BYTES_OF_OTHER_SIZES:
            with suppress(OSError):  # Windows won't delete a file that a run has mapped.
                path.unlink()
                path.with_suffix(".keys").unlink()
