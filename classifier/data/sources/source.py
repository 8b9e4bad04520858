"""A source: a checked list of files, wherever they came from."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO

from classifier.core.errors import DatasetError, ImageError
from classifier.data.sources import archives
from classifier.data.sources.encoding import ZipNames
from classifier.data.sources.table_files import Cells

MAX_FILES = 200_000
MAX_DEPTH = 50
MAX_UNPACKED_BYTES = 20 * 10**9
MAX_FILE_BYTES = 10**9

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
        path = as_text(path).replace("\\", "/")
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


def as_text(name: str) -> str:
    """macOS stores accents as separate characters, and Linux allows names that aren't text."""
    if name.isascii():
        return name
    escaped = re.sub("[\ud800-\udfff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", name)
    return unicodedata.normalize("NFC", escaped)


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def _read(opener: Callable[[], IO[bytes]], size: int) -> bytes:
    with opener() as stream:
        return stream.read(size)  # Never unpack more than was declared.
