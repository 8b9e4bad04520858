"""A publisher's files on Hugging Face: downloading, recognising and reading them."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from classifier.core.errors import PretrainedBaseError
from classifier.core.threads import Progress

_PATIENCE = 30
"""The seconds that a download may stall."""


class HubFile(NamedTuple):
    title: str
    repository: str
    revision: str
    name: str
    sha256: str
    size: int

    def is_at(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size != self.size:
            return False
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256

    def download(self, path: Path, progress: Progress) -> Path:
        partial = path.with_suffix(".partial")
        _fill(partial, self, progress)
        if not self.is_at(partial):
            partial.unlink()
            raise PretrainedBaseError(
                f"{self.title} arrived damaged. Check the network, and retry."
            )
        return partial.replace(path)


class Tensors(Mapping[str, Any]):
    """The arrays of a safetensors file. Each is read when asked for, since all may not fit."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as stored:
            self._names = set(stored.keys())

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        with safe_open(self._path, "numpy") as stored:
            return stored.get_tensor(name)

    def rows(self, name: str, numbers: Iterable[int]) -> Any:
        with safe_open(self._path, "numpy") as stored:
            return np.stack([stored.get_slice(name)[number] for number in numbers])

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _fill(partial: Path, file: HubFile, progress: Progress) -> None:
    """Go on from where an earlier attempt left `partial`.

    `hf_hub_download` would start again from nothing, and would use Xet, whose hosts many school
    networks block. The hub's client still supplies the mirror, proxy and offline settings.
    """
    # Imported here: together they take a third of a second, and a download is rare.
    import httpx2
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.errors import OfflineModeIsEnabled

    task, megabytes = f"Downloading {file.title}, in MB", round(file.size / 1e6)
    url = hf_hub_url(file.repository, file.name, revision=file.revision)
    with partial.open("ab") as stream:
        while (start := stream.tell()) < file.size:
            progress(task, shown := round(start / 1e6), megabytes)
            headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
            with (
                suppress(httpx2.HTTPError, OfflineModeIsEnabled),
                get_session().stream("GET", url, headers=headers, timeout=_PATIENCE) as response,
            ):
                response.raise_for_status()
                if response.status_code != httpx2.codes.PARTIAL_CONTENT:
                    stream.truncate(stream.seek(0))  # It is sending the whole file.
                for chunk in response.iter_bytes():
                    stream.write(chunk)
                    if (done := round(stream.tell() / 1e6)) != shown:
                        progress(task, shown := done, megabytes)
                return
            if stream.tell() <= start:  # A connection that got further is worth another.
                raise PretrainedBaseError(
                    f"{file.title} can't be downloaded: this computer seems to be offline, or "
                    "Hugging Face is out of reach. Connect and try again, or give a folder that "
                    "holds the weights. Your own CNN (the preset 'cnn') needs no download."
                )
