"""Write a dataset as a zip of class folders, which imports back the same."""

import io
import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from PIL import Image

from classifier.core.errors import StorageError
from classifier.core.images import FORMATS
from classifier.core.storage import replacing
from classifier.core.threads import Progress, no_progress
from classifier.data.layout import names
from classifier.data.sources.reading import has_image_suffix
from classifier.data.sources.source import is_clutter
from classifier.data.store.dataset import Dataset

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|%(?=[0-7][0-9A-F])|[ .]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def save(dataset: Dataset, path: Path, progress: Progress) -> None:
    if path.exists():  # It could be the only copy of the source.
        raise StorageError(f"'{path}' exists already. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(path, path.with_name(f"{path.name}.partial")) as scratch,
        scratch.open("wb") as stream,
    ):
        write_zip(dataset, stream, progress)


def write_zip(dataset: Dataset, stream: IO[bytes], progress: Progress = no_progress) -> None:
    """The original files, as `split/class/file`. Excluded images are left out."""
    snapshot = dataset.snapshot
    with zipfile.ZipFile(stream, "w") as archive:
        for name in snapshot.all_classes:
            if name not in snapshot.classes:
                archive.mkdir(f"train/{_folder_name(name)}")
        for done, image in enumerate(snapshot.images, start=1):
            folder = f"{image.split}/{_folder_name(image.label)}" if image.label else "unlabelled"
            content = dataset.pack.read(image)
            archive.writestr(f"{folder}/{image.id}_{_file_name(image.path, content)}", content)
            progress("Writing the zip", done, len(snapshot.images))


def _folder_name(label: str) -> str:
    """Escape what a disk can't store, and what an import would not take for a class."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", label)
    tests = (
        is_clutter,
        _DEVICE.fullmatch,
        names.says_nothing,
        names.is_unlabelled,
        names.annotation_word,
    )
    if any(test(name) for test in tests):
        return "".join(f"%{ord(c):02X}" if c.isascii() else c for c in label)
    return name


def _file_name(path: str, content: bytes) -> str:
    name = _UNSAFE.sub("_", PurePosixPath(path).name)[-100:]
    if has_image_suffix(name):
        return name
    return f"{name}.{str(Image.open(io.BytesIO(content), formats=FORMATS).format).lower()}"
