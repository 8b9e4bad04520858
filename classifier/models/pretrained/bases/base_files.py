"""A base's files on this computer: the publisher's weights, and their conversion for LiteRT."""

import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from classifier.core.arrays import Floats
from classifier.core.errors import PretrainedBaseError, StorageError
from classifier.core.images import Pixels
from classifier.core.storage import link_or_copy, replacing
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.models import litert
from classifier.models.pretrained.bases.catalog import BASES, VOCABULARY, Base
from classifier.models.pretrained.head import Head

VERSION = 1
"""Raise this when a conversion would give other features."""


class BaseFiles:
    def __init__(self, workspace: Workspace, base: Base, body: Path | None = None) -> None:
        """`body` is a run's own copy, to use in place of the shared one."""
        self.base = base
        self.folder = workspace.bases / base.name
        self.weights = self.folder / base.weights.name
        self.body = body or self.folder / f"body-v{VERSION}.tflite"
        self.imagenet_head = self.folder / f"imagenet-v{VERSION}.npz"
        self.text_tower = self.folder / f"text-v{VERSION}.tflite"
        self.vocabulary = self.folder / VOCABULARY.name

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
        return self.network.run(pixels)[litert.EMBEDDING]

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
        published = self.base.weights
        if published.is_at(self.weights):
            return self.weights
        self.folder.mkdir(exist_ok=True)
        for other in self.folder.parent.glob(f"*/{published.name}"):
            if published.is_at(other):  # Two bases can be built from the same weights.
                with replacing(self.weights) as scratch:
                    link_or_copy(other, scratch)
                return self.weights
        return published.download(self.weights, progress)


def missing(workspace: Workspace, bases: Iterable[Base]) -> list[Base]:
    return [base for base in bases if not BaseFiles(workspace, base).is_ready]


def megabytes_to_download(workspace: Workspace, bases: Iterable[Base]) -> int:
    absent = (b for b in missing(workspace, bases) if not BaseFiles(workspace, b).weights.exists())
    return round(sum({base.sha256: base.size for base in absent}.values()) / 1e6)


def large_download(workspace: Workspace, bases: Iterable[Base]) -> int:
    """The megabytes that a person must agree to first, or 0. Only a server's owner may."""
    large = [base for base in bases if base.is_large]
    if (megabytes := megabytes_to_download(workspace, large)) and workspace.is_guest:
        raise PretrainedBaseError(
            f"This server doesn't have {large[0].title}, which is a download of {megabytes} MB. "
            "Ask your teacher to fetch it, or use the preset 'fast'."
        )
    return megabytes


def take_from_folder(workspace: Workspace, folder: Path) -> list[Base]:
    """Copy in whichever bases' weights lie under a folder. They are known by their content."""
    if not folder.is_dir():
        raise PretrainedBaseError(f"There is no folder at '{folder}'. Check the spelling.")
    found = {
        base: path
        for path in folder.rglob("*.safetensors")
        for base in BASES.values()
        if base.weights.is_at(path)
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
        if VOCABULARY.is_at(beside := path.with_name(VOCABULARY.name)):
            shutil.copyfile(beside, files.vocabulary)
    return list(found)
