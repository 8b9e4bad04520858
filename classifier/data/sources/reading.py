"""Decode every file of a source in parallel, accounting for each one."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Generic, NamedTuple, TypeVar

from classifier.core import images
from classifier.core.errors import ImageError, NotAnImageError
from classifier.core.hardware import usable_cores
from classifier.core.intensity import Scale
from classifier.core.threads import Progress, map_in_processes, map_in_threads
from classifier.data.sources.source import Source, SourceFile

Result = TypeVar("Result")

MIN_FILES_FOR_PROCESSES = 10_000
"""With fewer, starting the processes takes longer than they save."""
_THUMBNAIL_BYTES = 3000
_MAX_BYTES_WITHOUT_SUFFIX = 50 * 10**6
_PAPERWORK = re.compile(
    r"(read_?me|licen[cs]e|copying|copyright|citation|notice|credits)(?![a-z0-9])", re.IGNORECASE
)
_IMAGE_SUFFIX = re.compile(
    r"\.(jpe?g|jfif|png|webp|gif|bmp|tiff?|hei[cf]|avif|p[pgb]m|mpo)$", re.IGNORECASE
)


class FileResult(NamedTuple, Generic[Result]):
    path: str
    content: bytes
    outcome: Result | ImageError


def has_image_suffix(path: str) -> bool:
    return bool(_IMAGE_SUFFIX.search(path))


def read_images(
    source: Source,
    use: Callable[[bytes, images.Decoded], Result],
    progress: Progress,
    at_least: int = images.PREVIEW_SIDE,
    scale: Scale | None = None,
    is_light: bool = False,
) -> Iterator[FileResult[Result]]:
    """Yield what `use` made of each image, or why it can't be read. Readmes are passed over.

    `is_light` says that `use` takes about as long as decoding, and can run in another process.
    """

    def work(loaded: tuple[str, bytes | ImageError]) -> FileResult[Result]:
        path, content = loaded
        if isinstance(content, ImageError):
            return FileResult(path, b"", content)
        try:
            return FileResult(path, content, use(content, images.decode(content, at_least, scale)))
        except ImageError as error:
            # Without its traceback, a kept error doesn't keep the file's bytes alive.
            return FileResult(path, content, type(error)(str(error)))

    # Archives are read in order on this thread; a compressed tar allows nothing else.
    files = map(_load, source.files)
    results: Iterable[FileResult[Result]]
    if is_light and len(source.files) >= MIN_FILES_FOR_PROCESSES and usable_cores() > 1:
        results = map_in_processes(work, files, _loaded_size)
    elif is_light and sum(f.size for f in source.files) < _THUMBNAIL_BYTES * len(source.files):
        results = map(work, files)  # Threads would spend longer on the GIL than they save.
    else:
        results = map_in_threads(work, files, _loaded_size)
    for done, result in enumerate(results, start=1):
        progress("Reading images", done, len(source.files))
        if not _is_paperwork(result):
            yield result


def is_worth_reading(file: SourceFile) -> bool:
    """A phone's folder has videos among the photos, and they would fill the memory."""
    return file.size <= _MAX_BYTES_WITHOUT_SUFFIX or has_image_suffix(file.path)


def _load(file: SourceFile) -> tuple[str, bytes | ImageError]:
    if not is_worth_reading(file):
        return file.path, NotAnImageError("It is large, and not named as an image is.")
    try:
        return file.path, file.read()
    except ImageError as error:
        return file.path, error


def _loaded_size(loaded: tuple[str, bytes | ImageError]) -> int:
    return len(loaded[1]) if isinstance(loaded[1], bytes) else 0


def _is_paperwork(result: FileResult[Result]) -> bool:
    unreadable = isinstance(result.outcome, NotAnImageError) or not result.content
    if not unreadable or has_image_suffix(result.path):
        return False
    return bool(_PAPERWORK.match(PurePosixPath(result.path).name))
