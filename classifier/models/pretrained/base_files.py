"""A base's files on this computer: the publisher's weights, and their conversion for LiteRT."""

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from filelock import FileLock

from classifier.core.arrays import Floats
from classifier.core.errors import PretrainedBaseError, StorageError
from classifier.core.images import Pixels
from classifier.core.storage import link_or_copy, replacing
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.models import litert
from classifier.models.pretrained.catalog import BASES, Base
from classifier.models.pretrained.head import Head

VERSION = 1
"""Raise this when a conversion would give other features."""
_PATIENCE = 30
"""The seconds that a download may stall."""


class BaseFiles:
    def __init__(self, workspace: Workspace, base: Base, body: Path | None = None) -> None:
        """`body` is a run's own copy, to use in place of the shared one."""
        self.base = base
        self.folder = workspace.bases / base.name
        self.weights = self.folder / "model.safetensors"
        self.body = body or self.folder / f"body-v{VERSION}.tflite"
        self.imagenet_head = self.folder / f"imagenet-v{VERSION}.npz"

    @property
    def is_ready(self) -> bool:
        return self.body.exists()

    def is_sound(self) -> bool:
        """Slower than `is_ready`: it reads the conversion."""
        try:
            if self.base.family.has_imagenet_head:
                Head.read(self.imagenet_head)
            return bool(self.network)
        except (PretrainedBaseError, StorageError):
            return False

    @cached_property
    def network(self) -> litert.Network:
        try:
            return litert.load(self.body)
        except (FileNotFoundError, ValueError) as error:
            if isinstance(error, ValueError):  # A missing one may be arriving just now.
                self.body.unlink(missing_ok=True)
            raise PretrainedBaseError(
                f"The converted {self.base.title} was damaged. Try again, and it is made anew."
            ) from error

    def embedding(self, pixels: Pixels) -> Floats:
        """Pixels of another size are resized as a Keras `Resizing` layer would."""
        values, side = pixels.astype(np.float32), self.base.input_side
        if len(pixels) != side:
            values = cv2.resize(values, (side, side)).astype(np.float32).reshape(side, side, -1)
        return self.network.run(np.broadcast_to(values, (side, side, 3)))[litert.EMBEDDING]

    def lock(self) -> FileLock:
        self.folder.mkdir(exist_ok=True)
        return FileLock(self.folder / "lock")

    def prepare(self, progress: Progress) -> None:
        """Download and convert the base, unless that has been done. Only in a worker."""
        with self.lock():
            if not self.is_sound():
                self.fetch(progress)
                progress(f"Converting {self.base.title}", 0, 0)
                from classifier.models.pretrained.networks.keras_base import convert

                convert(self, progress)

    def fetch(self, progress: Progress) -> Path:
        """The weights, downloaded unless a sound copy is here."""
        if self.weights.exists() and _holds(self.weights, self.base):
            return self.weights
        self.folder.mkdir(exist_ok=True)
        for other in self.folder.parent.glob(f"*/{self.weights.name}"):
            if _holds(other, self.base):  # Two bases can be built from the same weights.
                with replacing(self.weights) as scratch:
                    link_or_copy(other, scratch)
                return self.weights
        partial = self.weights.with_suffix(".partial")
        _download(self.base, partial, progress)
        if not _holds(partial, self.base):
            partial.unlink()
            raise PretrainedBaseError(
                f"{self.base.title} arrived damaged. Check the network, and retry."
            )
        return partial.replace(self.weights)


def missing(workspace: Workspace, bases: Iterable[Base]) -> list[Base]:
    return [base for base in bases if not BaseFiles(workspace, base).is_ready]


def take_from_folder(workspace: Workspace, folder: Path) -> list[Base]:
    """Copy in whichever bases' weights lie under a folder. They are known by their content."""
    if not folder.is_dir():
        raise PretrainedBaseError(f"There is no folder at '{folder}'. Check the spelling.")
    found = {
        base: path
        for path in folder.rglob("*.safetensors")
        for base in BASES.values()
        if _holds(path, base)
    }
    if not found:
        raise PretrainedBaseError(
            f"'{folder}' holds no base's weights. Put in it the model.safetensors of "
            f"{' or '.join(sorted({b.repository for b in BASES.values()}))} from Hugging Face."
        )
    for base, path in found.items():
        files = BaseFiles(workspace, base)
        with files.lock(), replacing(files.weights) as scratch:
            shutil.copyfile(path, scratch)
    return list(found)


def _holds(path: Path, base: Base) -> bool:
    if not path.is_file() or path.stat().st_size != base.size:
        return False
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == base.sha256


def _download(base: Base, partial: Path, progress: Progress) -> None:
    """Fill `partial`, from where an earlier attempt left it.

    `hf_hub_download` would start again from nothing, and would use Xet, whose hosts many school
    networks block. The hub's client still supplies the mirror, proxy and offline settings.
    """
    # Imported here: together they take a third of a second, and a download is rare.
    import httpx2
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.errors import OfflineModeIsEnabled

    task, megabytes = f"Downloading {base.title}, in MB", round(base.size / 1e6)
    url = hf_hub_url(base.repository, "model.safetensors", revision=base.revision)
    with partial.open("ab") as stream:
        while (start := stream.tell()) < base.size:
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
                    f"{base.title} can't be downloaded: this computer seems to be offline, or "
                    "Hugging Face is out of reach. Connect and try again, or give a folder that "
                    "holds the weights. Your own CNN (the preset 'cnn') needs no download."
                )
