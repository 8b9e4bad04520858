"""Public datasets that can be fetched by name."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from classifier.core.errors import DatasetError
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data.sources.opening import Source, open_uploads

_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class RemoteFile:
    url: str
    size: int
    sha256: str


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


class _Meter:
    """The progress bar that pooch expects, counting megabytes across a download's files."""

    total = 0

    def __init__(self, download: Download, before: int, progress: Progress) -> None:
        self._size, self._before, self._progress = download.size, before, progress
        self._received = 0

    def update(self, received: int) -> None:
        self._received += received
        done = min(self._before + self._received, self._size)
        self._progress("Downloading megabytes", -(-done // 10**6), -(-self._size // 10**6))

    def reset(self) -> None:
        self._received = 0

    def close(self) -> None:
        pass


@contextmanager
def open_download(download: Download, workspace: Workspace, progress: Progress) -> Iterator[Source]:
    """Fetch and verify the files. They are deleted on leaving, since an import copies them."""
    folder = workspace.new_scratch()
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        streams, fetched = [], 0
        for file in download.files:
            path = _fetch(file, folder, _Meter(download, fetched, progress))
            streams.append((path.name, stack.enter_context(path.open("rb"))))
            fetched += file.size
        source = stack.enter_context(open_uploads(streams))
        yield replace(source, name=download.name, credit=download.credit)


def _fetch(file: RemoteFile, folder: Path, meter: _Meter) -> Path:
    import pooch  # It loads requests, which no page should wait for.
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=meter, chunk_size=2**16, timeout=_TIMEOUT_SECONDS)
    name = file.url.rpartition("/")[2]
    try:
        return Path(pooch.retrieve(file.url, file.sha256, name, folder, downloader=downloader))
    except (requests.ConnectionError, requests.Timeout) as error:
        raise DatasetError(
            "The download could not be reached. Check that you are online and try again; "
            "the sample and your own pictures work offline."
        ) from error
    except requests.HTTPError as error:
        raise DatasetError(
            f"The server refused the download ({error}). Try again later."
        ) from error
    except (ValueError, requests.RequestException) as error:
        raise DatasetError(
            f"'{name}' arrived cut short or with the wrong checksum, and was deleted. Try again."
        ) from error
