"""A dataset's own copy of its files, end to end in one file, and decoding them just once."""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import Image

from classifier.core import images, quotas
from classifier.core.errors import StorageError
from classifier.core.intensity import is_deep
from classifier.core.storage import read_sealed, replacing, sealed
from classifier.core.workspace import Workspace
from classifier.data.sources.source import Source, SourceFile
from classifier.data.store.records import ImageRecord


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class Pack:
    """One file is far quicker to write and delete than thirty thousand, above all on Windows."""

    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self.idle_cache_bytes = quotas.idle_cache_bytes(workspace)
        self.path = folder / "images.pack"
        self.cache = folder / "cache"
        self._reduced = self.cache / "reduced"

    def read(self, image: ImageRecord) -> bytes:
        """The original file."""
        content = b""
        with suppress(FileNotFoundError), self.path.open("rb", buffering=0) as stream:
            stream.seek(image.offset)
            content = stream.read(image.length)
        if digest_of(content) != image.digest:
            raise StorageError(
                f"The stored copy of '{image.path}' is damaged or gone. Import the dataset again."
            )
        return content

    def as_source(self, chosen: Iterable[ImageRecord]) -> Source:
        return Source("", [SourceFile(i.path, i.length, 0, partial(self.read, i)) for i in chosen])

    def picture(self, image: ImageRecord, at_least: int = images.PREVIEW_SIDE) -> Image.Image:
        """The same picture as `images.decode` gives for the original."""
        if at_least > images.PREVIEW_SIDE:
            return images.decode(self.read(image), at_least, image.scale).picture
        with suppress(OSError, ValueError):
            picture = Image.open(io.BytesIO(read_sealed(self._reduced / image.picture_key)))
            picture.load()
            return picture
        decoded = images.decode(self.read(image), scale=image.scale)
        self.keep_reduced(image.picture_key, decoded.picture, image.length)
        return decoded.picture

    def pixels(self, image: ImageRecord, spec: images.InputSpec) -> images.Pixels:
        """With the model's scale, which may not be the dataset's."""
        if is_deep(image.mode):
            image = image.changed(scale=spec.scale)
        return images.to_pixels(self.picture(image, spec.size), spec)

    def keep_reduced(self, key: str, picture: Image.Image, original_length: int) -> None:
        """Cache a large photo's preview. The cache never outgrows the originals."""
        if picture.width * picture.height * len(picture.getbands()) > original_length:
            return
        with suppress(OSError):  # A cache that can't be written costs only time.
            self.cache.mkdir(exist_ok=True)
            self._reduced.mkdir(exist_ok=True)
            with replacing(self._reduced / key) as scratch:
                picture.save(content := io.BytesIO(), "PPM")
                scratch.write_bytes(sealed(content.getvalue()))
