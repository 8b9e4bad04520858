"""Open a folder, an archive or uploads as a source."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from classifier.core.errors import DatasetError, ImageError
from classifier.data.sources import archives
from classifier.data.sources.source import Source, SourceFile, as_text, is_clutter
from classifier.data.sources.unpacker import Unpacker, archive_stem, is_archive, whole_name

DRIVE_PART = re.compile(r"-\d{8}T\d{6}Z(-\d+)?-\d{3}\b")
"""What Google Drive adds to the name of each part of a large download."""

_DATA_SUFFIX = re.compile(r"(\.(csv|parquet|np[yz])|ubyte)(\.gz)?$", re.IGNORECASE)


def typed_path(text: str | os.PathLike[str]) -> Path:
    """A path as people paste it: perhaps in quotes, with spaces around it, or from `~`."""
    if os.path.exists(text):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return Path(text)
    return Path(os.path.expanduser(os.fspath(text).strip().strip("\"'")))  # noqa: PTH111


@contextmanager
def open_path(path: Path) -> Iterator[Source]:
    """Open a folder, an archive with any further parts of it, or one file of many pictures."""
    if not os.path.exists(path):  # noqa: PTH110
        raise DatasetError(f"There is no file or folder at '{path}'. Check the spelling.")
    with ExitStack() as stack:
        try:
            if path.is_dir():
                source = _list_folder(path)
                Unpacker(source, stack).unpack_inner_archives()
            elif len(parts := _parts_of_download(path)) > 1:
                source = Source(archive_stem(DRIVE_PART.sub("", path.name)))
                for part in parts:
                    _add_path(source, part.name, part)
                Unpacker(source, stack).unpack_inner_archives()
            else:
                stream = stack.enter_context(path.open("rb"))
                source = stack.enter_context(open_archive(path.name, stream))
        except OSError as error:
            raise DatasetError(
                f"'{error.filename}' can't be opened ({error.strerror}). Check its permissions."
            ) from error
        yield source


@contextmanager
def open_archive(name: str, stream: IO[bytes]) -> Iterator[Source]:
    """Open one file that holds many pictures."""
    source = Source(archive_stem(_DATA_SUFFIX.sub("", name)))
    with ExitStack() as stack:
        if _DATA_SUFFIX.search(name):
            _add_stream(source, name, stream)
        else:
            unpacker = Unpacker(source, stack)
            unpacker.unpack(name, stream, into="")
            unpacker.unpack_inner_archives()
        yield source


@contextmanager
def open_uploads(uploads: Iterable[tuple[str, IO[bytes]]]) -> Iterator[Source]:
    """Open named streams as one source. Each of several archives becomes a folder."""
    named = list(uploads)
    if len(named) == 1 and (is_archive(named[0][0]) or _DATA_SUFFIX.search(named[0][0])):
        with open_archive(*named[0]) as source:
            yield source
        return
    tops = {name.partition("/")[0] for name, _ in named}
    is_folder = len(tops) == 1 and all("/" in name for name, _ in named)
    source = Source(as_text(tops.pop()) if is_folder else "Uploaded images")
    seen: Counter[str] = Counter()
    for name, stream in named:
        path = PurePosixPath(name.partition("/")[2] if is_folder else name)
        seen[name] += 1
        if seen[name] > 1:  # Phones call every photo image.jpg.
            path = path.with_stem(f"{path.stem} ({seen[name]})")
        _add_stream(source, str(path), stream)
    with ExitStack() as stack:
        Unpacker(source, stack).unpack_inner_archives()
        yield with_checksums(source) if is_folder else source


def with_checksums(source: Source) -> Source:
    """The source in a form that is the same for a folder and for an upload of it."""

    def checksum(file: SourceFile) -> int:
        with suppress(ImageError):
            return zlib.crc32(file.read())
        return 0

    files = sorted(source.files, key=lambda file: file.path)
    return replace(source, files=[replace(file, stamp=checksum(file)) for file in files])


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _add_stream(source: Source, name: str, stream: IO[bytes]) -> None:
    source.add_file(name, stream.seek(0, os.SEEK_END), 0, partial(archives.joined, [stream]))


def _add_path(source: Source, name: str, path: Path) -> None:
    facts = path.stat()
    source.add_file(
        name, facts.st_size, facts.st_mtime_ns ^ facts.st_ino, partial(_open_file, path)
    )


def _parts_of_download(path: Path) -> list[Path]:
    """One part alone would be taken for the whole dataset."""

    def download(name: str) -> str:
        return whole_name(DRIVE_PART.sub(lambda part: part[0][:-3], name))

    if (own := download(path.name)) == path.name:
        return [path]
    return sorted(p for p in path.parent.iterdir() if download(p.name) == own and p.name != own)


def _list_folder(root: Path) -> Source:
    source = Source(as_text(root.resolve().name) or "Images")

    def visit(folder: Path, prefix: str, ancestors: frozenset[Path]) -> None:
        if (real := folder.resolve()) in ancestors:
            return  # A link back up the tree.
        source.add_folder(prefix)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if is_clutter(entry.name):
                continue
            path = folder / entry.name
            if entry.is_dir():
                visit(path, f"{prefix}{entry.name}/", ancestors | {real})
            elif entry.is_file():
                _add_path(source, prefix + entry.name, path)
            elif not path.exists():  # A broken link: reading it gives the reason.
                source.add_file(prefix + entry.name, 0, 0, partial(_open_file, path))

    visit(root, "", frozenset())
    return source
