"""Public datasets that can be fetched by name."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from math import ceil
from typing import IO

from classifier.core.errors import DatasetError
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data.sources.opening import open_uploads
from classifier.data.sources.source import Source

_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class RemoteFile:
    url: str
    size: int
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Download:
    name: str
    description: str
    credit: str
    files: tuple[RemoteFile, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


DOWNLOADS = (
    Download(
        "Rock, paper, scissors",
        "2,892 computer-drawn hands in three poses, with a test set of other hands.",
        "By Laurence Moroney, CC BY 2.0.",
        (
            RemoteFile(
                "https://storage.googleapis.com/download.tensorflow.org/data/rps.zip",
                200_682_221,
                "c2403444395842ad04c53612bad54b574443eae17a0723117a2ff87b9d72194f",
            ),
            RemoteFile(
                "https://storage.googleapis.com/download.tensorflow.org/data/rps-test-set.zip",
                29_516_758,
                "c27ab9fa43ce40b2e453de711365b477f4424586edf0388116674fd320f07503",
            ),
        ),
    ),
    Download(
        "Flowers",
        "3,670 photos of daisies, dandelions, roses, sunflowers and tulips.",
        "Collected by the TensorFlow team. CC BY 2.0; the archive's LICENSE.txt names each "
        "photographer.",
        (
            RemoteFile(
                "http://download.tensorflow.org/example_images/flower_photos.tgz",
                228_813_984,
                "4c54ace7911aaffe13a365c34f650e71dd5bf1be0a58b464e5a7183e3e595d9c",
            ),
        ),
    ),
)


@contextmanager
def open_download(download: Download, workspace: Workspace, progress: Progress) -> Iterator[Source]:
    """Fetch and verify the files. They are deleted on leaving, since an import copies them."""
    received = 0

    def report(more_bytes: int) -> None:
        nonlocal received
        received = min(received + more_bytes, download.size)
        progress("Downloading megabytes", ceil(received / 1e6), ceil(download.size / 1e6))

    with workspace.scratch() as folder, ExitStack() as stack:
        streams = []
        for file in download.files:
            stream = stack.enter_context((folder / file.name).open("w+b"))
            _fetch(file, stream, report)
            streams.append((file.name, stream))
        source = stack.enter_context(open_uploads(streams))
        yield replace(source, name=download.name, credit=download.credit)


def _fetch(file: RemoteFile, target: IO[bytes], report: Callable[[int], None]) -> None:
    import httpx2  # No page should wait for it to load.

    damaged = f"'{file.name}' arrived cut short or with the wrong checksum. Try again."
    checksum = hashlib.sha256()
    try:
        with httpx2.stream(
            "GET", file.url, timeout=_TIMEOUT_SECONDS, follow_redirects=True
        ) as response:
            for chunk in response.raise_for_status().iter_bytes():
                target.write(chunk)
                checksum.update(chunk)
                report(len(chunk))
    except httpx2.HTTPStatusError as error:
        raise DatasetError(
            f"The server refused the download (error {error.response.status_code}). "
            "Try again later."
        ) from error
    except (httpx2.ConnectError, httpx2.ProxyError, httpx2.TimeoutException) as error:
        raise DatasetError(
            "The download could not be reached. Check that you are online and try again; "
            "the sample and your own pictures work offline."
        ) from error
    except httpx2.HTTPError as error:
        raise DatasetError(damaged) from error
    if checksum.hexdigest() != file.sha256:
        raise DatasetError(damaged)
