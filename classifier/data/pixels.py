"""The pixel cache: each image resized once for an input size, then memory-mapped."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import prod

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from classifier.data.pack import Pack
from classifier.data.records import ImageRecord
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

    def __getitem__(self, position: int) -> Pixels:
        return np.asarray(self.stored[self.rows[position]])

    def __iter__(self) -> Iterator[Pixels]:
        return (self.stored[row] for row in self.rows)

    def take(self, positions: NDArray[np.intp] | slice) -> "PixelRows":
        return PixelRows(self.stored, self.rows[positions])

    def array(self) -> Pixels:
        return self.stored[self.rows]


class PixelCache:
    """A file of rows of pixels, and a list of the digests that they belong to."""

    def __init__(self, pack: Pack, spec: InputSpec) -> None:
        self._pack, self._spec = pack, spec
        self._data = pack.cache / f"v{_VERSION}-{spec.size}-{spec.color}-{spec.resize}.pixels"
        self._keys = self._data.with_suffix(".keys")
        pack.cache.mkdir(exist_ok=True)
        self._lock = FileLock(self._data.with_suffix(".lock"))

    def load(
        self,
        digests: Sequence[str],
        records: Mapping[str, ImageRecord],
        progress: Progress = no_progress,
    ) -> PixelRows:
        """Pixels for these images, decoding only the ones that the cache lacks."""

        def resized(image: ImageRecord) -> tuple[str, Pixels]:
            return image.digest, to_pixels(self._pack.picture(image, self._spec.size), self._spec)

        with self._lock:
            if absent := set(digests).difference(self._stored_keys()):
                if not absent <= records.keys():
                    raise StorageError(
                        "The dataset no longer has this run's images. Start a new run."
                    )
                missing = sorted((records[key] for key in absent), key=lambda image: image.offset)
                self._evict_other_sizes()
                with self.appending() as add:
                    rows = map_in_threads(resized, missing, lambda image: image.length)
                    for done, row in enumerate(rows, start=1):
                        add(*row)
                        progress("Preparing images", done, len(missing))
            return self.rows(digests)

    def rows(self, digests: Sequence[str]) -> PixelRows:
        row_of = {key: row for row, key in enumerate(self._stored_keys())}
        self._data.touch()
        stored = np.memmap(self._data, np.uint8, "r", shape=(len(row_of), *self._spec.shape))
        return PixelRows(np.asarray(stored), np.array([row_of[key] for key in digests], np.intp))

    @contextmanager
    def appending(self) -> Iterator[Callable[[str, Pixels], None]]:
        """Rows are written first and listed afterwards, so a crash leaves no wrong row."""
        with self._lock:
            keys = dict.fromkeys(self._stored_keys())
            if not keys:
                self._keys.unlink(missing_ok=True)
                self._data.unlink(missing_ok=True)
            with self._data.open("r+b" if keys else "wb") as stream:
                stream.seek(len(keys) * prod(self._spec.shape))

                def add(digest: str, pixels: Pixels) -> None:
                    if digest not in keys:
                        stream.write(pixels.tobytes())
                        keys[digest] = None

                yield add
            with replacing(self._keys) as scratch:
                scratch.write_text("\n".join(keys))

    def _stored_keys(self) -> list[str]:
        """None if the cache is absent or was cut short."""
        with suppress(OSError, UnicodeDecodeError):
            keys = self._keys.read_text().split()
            if self._data.stat().st_size >= len(keys) * prod(self._spec.shape):
                return keys
        return []

    def _evict_other_sizes(self) -> None:
        others = [path for path in self._pack.cache.glob("*.pixels") if path != self._data]
        total = 0
        for path in sorted(others, key=lambda path: path.stat().st_mtime, reverse=True):
            total += path.stat().st_size
            if total > _MAX_BYTES_OF_OTHER_SIZES:
                with suppress(OSError):  # Windows won't delete a file that a run has mapped.
                    path.unlink()
                    path.with_suffix(".keys").unlink()
