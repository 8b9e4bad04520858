"""Folders, archives and uploads, each as a checked list of files."""

import os
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from classifier.core.errors import DatasetError, ImageError
from classifier.data.sources.encoding import guess_encoding

MAX_FILES = 200_000
MAX_DEPTH = 50
MAX_UNPACKED_BYTES = 20 * 10**9
MAX_FILE_BYTES = 10**9

_ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_SYSTEM_NAMES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "$recycle.bin", "@eadir"}
_ARCHIVE_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError)
_ZIP_ENCODINGS = ("utf-8", "cp850", "cp852", "cp866", "cp932", "gb18030", "cp949", "big5hkscs")
_ZIP_UTF8_FLAG = 0x800
_ZIP_ENCRYPTED_FLAG = 0x1


@dataclass(frozen=True)
class SourceFile:
    path: str
    size: int
    stamp: int
    """Changes when the content does: a checksum or a modification time."""
    load: Callable[[], bytes]

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise ImageError("The file is larger than 1 GB. Save a smaller copy.")
        try:
            return self.load()
        except (*_ARCHIVE_ERRORS, NotImplementedError) as error:
            reason = getattr(error, "strerror", None) or error
            raise ImageError(f"It can't be read ({reason}). Copy or pack it again.") from error


@dataclass
class Source:
    """Paths are relative, with forward slashes. System clutter is already left out."""

    name: str
    files: list[SourceFile] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    credit: str = ""

    def add_file(self, path: str, size: int, stamp: int, load: Callable[[], bytes]) -> None:
        if clean := self._checked(path):
            self.files.append(SourceFile(clean, size, stamp, load))
        if len(self.files) > MAX_FILES:
            raise DatasetError(f"'{self.name}' has over {MAX_FILES:,} files. Use a part of it.")

    def add_folder(self, path: str) -> None:
        if clean := self._checked(path):
            self.folders.append(clean)

    def only(self, paths: Iterable[str]) -> "Source":
        wanted = set(paths)
        return replace(self, files=[file for file in self.files if file.path in wanted])

    def _checked(self, path: str) -> str | None:
        path = _as_text(path).replace("\\", "/")
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if ".." in parts or (parts and re.match(r"/|[A-Za-z]:/", path)):
            raise DatasetError(
                f"'{path}' points outside '{self.name}'. Pack the folder again, from inside it."
            )
        if len(parts) > MAX_DEPTH:
            raise DatasetError(
                f"'{self.name}' has folders over {MAX_DEPTH} levels deep, in '{parts[0]}'. "
                "Move the pictures nearer to the top."
            )
        return None if any(map(_is_clutter, parts)) else "/".join(parts)


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE_SUFFIX.search(name))


def typed_path(text: str | os.PathLike[str]) -> Path:
    """A path as people paste it: perhaps in quotes, with spaces around it, or from `~`."""
    if os.path.exists(text):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return Path(text)
    return Path(os.path.expanduser(os.fspath(text).strip().strip("\"'")))  # noqa: PTH111


@contextmanager
def open_path(path: Path) -> Iterator[Source]:
    """Open a folder or an archive."""
    if not os.path.exists(path):  # noqa: PTH110
        raise DatasetError(f"There is no file or folder at '{path}'. Check the spelling.")
    try:
        if path.is_dir():
            source = _list_folder(path)
        else:
            stream = path.open("rb")
    except OSError as error:
        raise DatasetError(
            f"'{error.filename}' can't be opened ({error.strerror}). Check its permissions."
        ) from error
    if path.is_dir():
        yield source
    else:
        with stream, open_archive(path.name, stream) as source:
            yield source


@contextmanager
def open_uploads(uploads: Iterable[tuple[str, IO[bytes]]]) -> Iterator[Source]:
    """Open named streams as one source. Each of several archives becomes a folder."""
    named = list(uploads)
    if len(named) == 1 and is_archive(named[0][0]):
        with open_archive(*named[0]) as source:
            yield source
        return
    tops = {name.partition("/")[0] for name, _ in named}
    is_folder = len(tops) == 1 and all("/" in name for name, _ in named)
    source = Source(_as_text(tops.pop()) if is_folder else "Uploaded images")
    if is_folder:
        named = [(name.partition("/")[2], stream) for name, stream in named]
    seen: Counter[str] = Counter()
    with ExitStack() as archives:
        for name, stream in named:
            if is_archive(name) and "/" not in name:
                try:
                    inner = archives.enter_context(open_archive(name, stream))
                except DatasetError as error:  # Listed like any unreadable file.
                    source.add_file(name, 0, 0, partial(_refuse, str(error)))
                    continue
                source.files += [replace(f, path=f"{inner.name}/{f.path}") for f in inner.files]
            else:
                # Phones call every photo image.jpg.
                seen[name] += 1
                path = PurePosixPath(name)
                name = (
                    name if seen[name] == 1 else str(path.with_stem(f"{path.stem} ({seen[name]})"))
                )
                source.add_file(name, stream.seek(0, os.SEEK_END), 0, partial(_read_all, stream))
        yield with_checksums(source) if is_folder else source


def with_checksums(source: Source) -> Source:
    """The source in a form that is the same for a folder and for an upload of it."""

    def checksum(file: SourceFile) -> int:
        with suppress(ImageError):
            return zlib.crc32(file.read())
        return 0

    files = sorted(source.files, key=lambda file: file.path)
    return replace(source, files=[replace(file, stamp=checksum(file)) for file in files])


def _refuse(reason: str) -> bytes:
    raise ImageError(reason)


def _read_all(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    return stream.read()


def _as_text(name: str) -> str:
    """macOS stores accents as separate characters, and Linux allows names that aren't text."""
    escaped = re.sub("[\ud800-\udfff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", name)
    return unicodedata.normalize("NFC", escaped)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def _list_folder(root: Path) -> Source:
    source = Source(_as_text(root.resolve().name) or "Images")

    def visit(folder: Path, prefix: str, ancestors: frozenset[Path]) -> None:
        if (real := folder.resolve()) in ancestors:
            return  # A link back up the tree.
        source.add_folder(prefix)
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if _is_clutter(entry.name):
                continue
            path = folder / entry.name
            if entry.is_dir():
                visit(path, f"{prefix}{entry.name}/", ancestors | {real})
            elif entry.is_file():
                facts = entry.stat()
                stamp = facts.st_mtime_ns ^ facts.st_ino
                source.add_file(prefix + entry.name, facts.st_size, stamp, path.read_bytes)
            elif not path.exists():  # A broken link: reading it gives the reason.
                source.add_file(prefix + entry.name, 0, 0, path.read_bytes)

    visit(root, "", frozenset())
    return source


@contextmanager
def open_archive(name: str, stream: IO[bytes]) -> Iterator[Source]:
    source = Source(_as_text(_ARCHIVE_SUFFIX.sub("", name)) or "Images")
    with ExitStack() as stack:
        try:
            if zipfile.is_zipfile(stream):
                _list_zip(source, stack.enter_context(_open_zip(stream)))
            else:
                stream.seek(0)
                _list_tar(source, stack.enter_context(tarfile.open(fileobj=stream)))
        except (*_ARCHIVE_ERRORS, UnicodeDecodeError, NotImplementedError) as error:
            raise DatasetError(
                f"'{name}' is not a folder or a complete zip or tar archive. "
                "Download it again, or unpack it and use the folder."
            ) from error
        yield source


def _open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    """macOS and Windows write names in an encoding that the archive doesn't state."""
    archive = zipfile.ZipFile(stream)
    undeclared = {
        part
        for member in archive.infolist()
        if not member.flag_bits & _ZIP_UTF8_FLAG and not member.orig_filename.isascii()
        for part in member.orig_filename.split("/")
    }
    if not undeclared:
        return archive
    encoding = guess_encoding(" ".join(sorted(undeclared)).encode("cp437"), _ZIP_ENCODINGS)
    return zipfile.ZipFile(stream, metadata_encoding=encoding)


def _list_zip(source: Source, archive: zipfile.ZipFile) -> None:
    _check_unpacked_size(source, sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        if stat.S_ISLNK(member.external_attr >> 16):
            raise _link_error(source, member.filename)
        if member.flag_bits & _ZIP_ENCRYPTED_FLAG:
            raise DatasetError(f"'{source.name}' has a password. Unpack it and use the folder.")
        if member.filename.endswith(("/", "\\")):
            source.add_folder(member.filename)
        else:
            read = partial(_read_zip_member, archive, member)
            source.add_file(member.filename, member.file_size, member.CRC, read)


def _read_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # Never unpack more than was declared.


def _list_tar(source: Source, archive: tarfile.TarFile) -> None:
    unpacked = 0
    for member in archive:
        unpacked += member.size
        _check_unpacked_size(source, unpacked)
        if member.isdir():
            source.add_folder(member.name)
        elif member.isfile():
            read = partial(_read_tar_member, archive, member)
            source.add_file(member.name, member.size, int(member.mtime), read)
        else:
            raise _link_error(source, member.name)


def _read_tar_member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    stream = archive.extractfile(member)
    return stream.read() if stream else b""


def _check_unpacked_size(source: Source, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise DatasetError(f"'{source.name}' unpacks to over 20 GB. Use a part of it.")


def _link_error(source: Source, path: str) -> DatasetError:
    return DatasetError(
        f"'{_as_text(path)}' in '{source.name}' is a link. Pack the files themselves."
    )
