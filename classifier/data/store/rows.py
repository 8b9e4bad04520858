"""A cache of one array for each image, such as its pixels or its features, memory-mapped."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import DTypeLike, NDArray

from classifier.core.errors import StorageError
from classifier.core.storage import replacing
from classifier.core.threads import Progress, map_in_threads, no_progress
from classifier.data.store.pack import Pack
from classifier.data.store.records import ImageRecord

_BUFFER_BYTES = 2**20


@dataclass(frozen=True)
class Rows:
    """Some images' arrays, read from disk as they are asked for."""

    stored: NDArray[Any]
    rows: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: int) -> NDArray[Any]:
        return np.asarray(self.stored[self.rows[position]])

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self.stored[row] for row in self.rows.tolist())

    def take(self, positions: NDArray[np.intp] | slice) -> "Rows":
        return Rows(self.stored, self.rows[positions])

    def array(self) -> NDArray[Any]:
        return self.stored[self.rows]


class RowCache:
    """A file of rows, and a list of their images' digests and their checksums."""

    def __init__(
        self,
        pack: Pack,
        name: str,
        shape: tuple[int, ...],
        kind: DTypeLike,
        make: Callable[[ImageRecord], NDArray[Any]],
        task: str,
    ) -> None:
        self._shape, self._kind, self._make, self._task = shape, kind, make, task
        self._row_bytes = prod(shape) * np.dtype(kind).itemsize
        self._room_for_others = pack.idle_cache_bytes
        self._data = pack.cache / f"{name}.rows"
        self._keys = self._data.with_suffix(".keys")
        self._lock = FileLock(self._data.with_suffix(".lock"))

    def load(
        self,
        digests: Sequence[str],
        records: Mapping[str, ImageRecord],
        progress: Progress = no_progress,
    ) -> Rows:
        """The rows of these images, making only the ones that the cache lacks."""
        with self._locked():
            checksums = self._checksums()
            if not self._is_sound(digests, checksums):
                self._keys.unlink()
                checksums = {}
            if absent := set(digests).difference(checksums):
                if not absent <= records.keys():
                    raise StorageError(
                        "The dataset no longer has this run's images. Start a new run."
                    )
                keys = sorted(absent, key=lambda key: records[key].offset)
                missing = [records[key] for key in keys]
                self._evict_others()
                with self.appending() as add:
                    rows = map_in_threads(self._make, missing, lambda image: image.length)
                    for done, (key, row) in enumerate(zip(keys, rows, strict=True), start=1):
                        add(key, row.tobytes())
                        progress(self._task, done, len(missing))
                checksums = self._checksums()
            return self._rows(digests, checksums)

    def count(self) -> int:
        """Of the rows stored. It reads nothing, so a page can ask at each change."""
        return self._data.stat().st_size // self._row_bytes if self._data.exists() else 0

    def lacks(self, digests: Sequence[str]) -> set[str]:
        return set(digests).difference(self._checksums())

    def _rows(self, digests: Sequence[str], checksums: Mapping[str, int]) -> Rows:
        row_of = {key: row for row, key in enumerate(checksums)}
        self._data.touch()
        stored = np.memmap(self._data, self._kind, "r", shape=(len(row_of), *self._shape))
        return Rows(np.asarray(stored), np.array([row_of[key] for key in digests], np.intp))

    @contextmanager
    def appending(self) -> Iterator[Callable[[str, bytes], None]]:
        """Rows are written first and listed afterwards, so a crash leaves no wrong row."""
        with self._locked():
            keys = self._checksums()
            if not keys:
                self._keys.unlink(missing_ok=True)
                self._data.unlink(missing_ok=True)
            try:
                with self._data.open("r+b" if keys else "wb", buffering=_BUFFER_BYTES) as stream:
                    stream.seek(len(keys) * self._row_bytes)

                    def add(digest: str, row: bytes) -> None:
                        if digest not in keys:
                            stream.write(row)
                            keys[digest] = zlib.crc32(row)

                    yield add
            finally:  # Work that was stopped half way is kept.
                with replacing(self._keys) as scratch:
                    scratch.write_text(json.dumps(keys))

    def _locked(self) -> FileLock:
        self._data.parent.mkdir(exist_ok=True)
        return self._lock

    def _checksums(self) -> dict[str, int]:
        """Each row's, in order, by its key. Empty if the cache is absent or was cut short."""
        with suppress(OSError, ValueError, TypeError):
            keys = dict(json.loads(self._keys.read_bytes()))
            if self._data.stat().st_size >= len(keys) * self._row_bytes:
                return keys
        return {}

    def _is_sound(self, digests: Sequence[str], checksums: Mapping[str, int]) -> bool:
        """A damaged row would otherwise be learnt from in silence."""
        if not (present := [key for key in digests if key in checksums]):
            return True
        found = [zlib.crc32(row) for row in self._rows(present, checksums)]  # type: ignore[arg-type]
        return found == [checksums[key] for key in present]

    def _evict_others(self) -> None:
        """The least recently used, and none that another process is filling."""
        others = []
        for path in set(self._data.parent.glob("*.rows")) - {self._data}:
            with suppress(FileNotFoundError):
                others.append((path.stat().st_mtime, path.stat().st_size, path))
        room = self._room_for_others
        for _, size, path in sorted(others, reverse=True):
            if (room := room - size) < 0:
                # Windows won't delete a file that a run has mapped, either.
                with suppress(OSError), FileLock(path.with_suffix(".lock"), blocking=False):
                    path.unlink()
                    path.with_suffix(".keys").unlink()
