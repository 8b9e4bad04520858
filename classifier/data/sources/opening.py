"""Folders, archives and uploads, each as a checked list of files."""

import io
import os
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from classifier.core.errors import DatasetError, ImageError
from classifier.data.sources import archives
from classifier.data.sources.encoding import ZipNames
from classifier.data.sources.table_files import Cells
from classifier.data.sources.unread_formats import advice_for

MAX_FILES = 200_000
MAX_DEPTH = 50
MAX_UNPACKED_BYTES = 20 * 10**9
MAX_FILE_BYTES = 10**9
MAX_ARCHIVES = 200
MAX_ARCHIVE_DEPTH = 3

DRIVE_PART = re.compile(r"-\d{8}T\d{6}Z(-\d+)?-\d{3}\b")
"""What Google Drive adds to the name of each part of a large download."""

_ARCHIVE_SUFFIX = re.compile(r"\.(zip|tm|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_PIECE_SUFFIX = re.compile(r"\.(\d{2,3}|(part)?[_-]?a[a-z])$")
_DATA_SUFFIX = re.compile(r"(\.(csv|parquet|np[yz])|ubyte)(\.gz)?$", re.IGNORECASE)
_SYSTEM_NAMES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "$recycle.bin", "@eadir"}


class LimitError(DatasetError):
    """A source is over a limit, which refuses all of it and not just one file."""


@dataclass(frozen=True)
class SourceFile:
    path: str
    size: int
    stamp: int
    """Changes when the content does: a checksum or a modification time."""
    load: Callable[[], bytes]
    opener: Callable[[], IO[bytes]] | None = None

    @classmethod
    def refused(cls, path: str, reason: str) -> "SourceFile":
        """Stands for a file that is listed with a reason, like any other unreadable one."""

        def refuse() -> bytes:
            raise ImageError(reason)

        return cls(path, 0, 0, refuse)

    def open(self) -> IO[bytes]:
        """For a file that may be too large to read at once."""
        return self.opener() if self.opener else io.BytesIO(self.read())

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise ImageError("The file is larger than 1 GB. Save a smaller copy.")
        try:
            return self.load()
        except archives.ERRORS as error:
            reason = getattr(error, "strerror", None) or error
            raise ImageError(f"It can't be read ({reason}). Copy or pack it again.") from error


@dataclass
class Source:
    """Paths are relative, with forward slashes. System clutter is already left out."""

    name: str
    files: list[SourceFile] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    credit: str = ""
    tables: dict[str, Cells] = field(default_factory=dict)
    """The labels that came in one file with their pictures."""
    zip_names: ZipNames = field(default_factory=ZipNames)

    def add_file(self, path: str, size: int, stamp: int, opener: Callable[[], IO[bytes]]) -> None:
        if clean := self._checked(path):
            self.files.append(SourceFile(clean, size, stamp, partial(_read, opener, size), opener))
        self.check_count(len(self.files))

    def check_count(self, files: int) -> None:
        if files > MAX_FILES:
            raise LimitError(f"'{self.name}' has over {MAX_FILES:,} files. Use a part of it.")

    def check_size(self, unpacked_bytes: int) -> None:
        if unpacked_bytes > MAX_UNPACKED_BYTES:
            raise LimitError(f"'{self.name}' unpacks to over 20 GB. Use a part of it.")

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
            raise LimitError(
                f"'{self.name}' has folders over {MAX_DEPTH} levels deep, in '{parts[0]}'. "
                "Move the pictures nearer to the top."
            )
        return None if any(map(is_clutter, parts)) else "/".join(parts)


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE_SUFFIX.search(name))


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
                _Unpacker(source, stack).unpack_inner_archives()
            elif len(parts := _parts_of_download(path)) > 1:
                source = Source(_archive_stem(DRIVE_PART.sub("", path.name)))
                for part in parts:
                    _add_path(source, part.name, part)
                _Unpacker(source, stack).unpack_inner_archives()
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
    source = Source(_archive_stem(_DATA_SUFFIX.sub("", name)))
    with ExitStack() as stack:
        if _DATA_SUFFIX.search(name):
            _add_stream(source, name, stream)
        else:
            unpacker = _Unpacker(source, stack)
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
    source = Source(_as_text(tops.pop()) if is_folder else "Uploaded images")
    seen: Counter[str] = Counter()
    for name, stream in named:
        path = PurePosixPath(name.partition("/")[2] if is_folder else name)
        seen[name] += 1
        if seen[name] > 1:  # Phones call every photo image.jpg.
            path = path.with_stem(f"{path.stem} ({seen[name]})")
        _add_stream(source, str(path), stream)
    with ExitStack() as stack:
        _Unpacker(source, stack).unpack_inner_archives()
        yield with_checksums(source) if is_folder else source


def with_checksums(source: Source) -> Source:
    """The source in a form that is the same for a folder and for an upload of it."""

    def checksum(file: SourceFile) -> int:
        with suppress(ImageError):
            return zlib.crc32(file.read())
        return 0

    files = sorted(source.files, key=lambda file: file.path)
    return replace(source, files=[replace(file, stamp=checksum(file)) for file in files])


def _read(opener: Callable[[], IO[bytes]], size: int) -> bytes:
    with opener() as stream:
        return stream.read(size)  # Never unpack more than was declared.


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _add_stream(source: Source, name: str, stream: IO[bytes]) -> None:
    source.add_file(name, stream.seek(0, os.SEEK_END), 0, partial(archives.joined, [stream]))


def _add_path(source: Source, name: str, path: Path) -> None:
    facts = path.stat()
    source.add_file(
        name, facts.st_size, facts.st_mtime_ns ^ facts.st_ino, partial(_open_file, path)
    )


def _whole_name(path: str) -> str:
    """`a.zip` for its piece `a.zip.002`."""
    whole = _PIECE_SUFFIX.sub("", path)
    return whole if is_archive(whole) else path


def _archive_stem(name: str) -> str:
    return _as_text(_ARCHIVE_SUFFIX.sub("", _whole_name(name))) or "Images"


def _parts_of_download(path: Path) -> list[Path]:
    """One part alone would be taken for the whole dataset."""

    def download(name: str) -> str:
        return _whole_name(DRIVE_PART.sub(lambda part: part[0][:-3], name))

    if (own := download(path.name)) == path.name:
        return [path]
    return sorted(p for p in path.parent.iterdir() if download(p.name) == own and p.name != own)


def _as_text(name: str) -> str:
    """macOS stores accents as separate characters, and Linux allows names that aren't text."""
    escaped = re.sub("[\ud800-\udfff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", name)
    return unicodedata.normalize("NFC", escaped)


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def _list_folder(root: Path) -> Source:
    source = Source(_as_text(root.resolve().name) or "Images")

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


class _Unpacker:
    """Adds the members of archives to a source. The limits are for all of them together."""

    def __init__(self, source: Source, closing: ExitStack) -> None:
        self._source, self._closing = source, closing
        self._archives = self._bytes = 0

    def unpack(self, name: str, stream: IO[bytes], into: str) -> None:
        source = self._source
        self._archives += 1
        if self._archives > MAX_ARCHIVES:
            raise LimitError(f"'{source.name}' has over {MAX_ARCHIVES} archives. Unpack them.")
        try:
            archive = archives.Archive(stream, self._closing)
            for member in archive.members:
                self._add(member, name, into)
        except archives.ERRORS as error:
            if advice := advice_for(name):
                raise DatasetError(f"'{name}' can't be imported. {advice}") from error
            raise DatasetError(
                f"'{name}' is not a folder or a complete zip or tar archive. "
                "Download it again, or unpack it and use the folder."
            ) from error
        names = source.zip_names
        names.stored |= {_as_text(text): raw for text, raw in archive.unstated_names.items()}
        names.likely_encodings = names.likely_encodings or archive.likely_encodings

    def unpack_inner_archives(self) -> None:
        """Each becomes a folder of its name, unless it is unpacked already."""
        source = self._source
        for depth in range(MAX_ARCHIVE_DEPTH + 1):
            pieces = defaultdict(list)
            for file in source.files:
                if file.opener and is_archive(name := _whole_name(file.path)):
                    pieces[name].append(file)
            if not pieces:
                return
            packed = {file.path for files in pieces.values() for file in files}
            source.files = [file for file in source.files if file.path not in packed]
            parents = {PurePosixPath(file.path).parent for file in source.files}
            folders = {str(folder) for parent in parents for folder in (parent, *parent.parents)}
            for name, files in pieces.items():
                if depth == MAX_ARCHIVE_DEPTH:
                    reason = f"It lies inside {depth} other archives. Unpack them first."
                    source.files.append(SourceFile.refused(name, reason))
                elif _archive_stem(name) in folders:
                    reason = "A folder of the same name is beside it, and is read instead."
                    source.files.append(SourceFile.refused(name, reason))
                else:
                    self._unpack_inner(name, sorted(files, key=lambda file: file.path))

    def _unpack_inner(self, name: str, pieces: list[SourceFile]) -> None:
        """A damaged archive is listed, and the rest goes on."""
        source = self._source
        files, folders = len(source.files), len(source.folders)
        try:
            streams = [self._closing.enter_context(piece.open()) for piece in pieces]
            # Teachable Machine downloads each class as `<class>-samples.zip`.
            folder = _archive_stem(name).removesuffix("-samples")
            self.unpack(name, archives.joined(streams), into=f"{folder}/")
        except LimitError:
            raise
        except (DatasetError, *archives.ERRORS) as error:
            del source.files[files:], source.folders[folders:]
            source.files.append(SourceFile.refused(name, str(error)))

    def _add(self, member: archives.Member, archive_name: str, into: str) -> None:
        self._bytes += member.size
        self._source.check_size(self._bytes)
        if member.kind == "link":
            raise DatasetError(
                f"'{_as_text(member.name)}' in '{archive_name}' is a link. "
                "Pack the files themselves."
            )
        if member.kind == "encrypted":
            raise DatasetError(f"'{archive_name}' has a password. Unpack it and use the folder.")
        if member.kind == "folder":
            self._source.add_folder(into + member.name)
        else:
            self._source.add_file(into + member.name, member.size, member.stamp, member.open)
