"""The members of a zip or tar archive."""

import io
import re
import stat
import tarfile
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import accumulate
from typing import IO, Any, Literal, NamedTuple, cast

from classifier.data.sources.encoding import likely_zip_encodings

ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    OSError,
    UnicodeDecodeError,
    NotImplementedError,
)
_SMALL_MEMBER_BYTES = 100_000
_ZIP_UTF8_FLAG = 0x800
_ZIP_ENCRYPTED_FLAG = 0x1


class Member(NamedTuple):
    name: str
    kind: Literal["file", "folder", "link", "encrypted"]
    size: int
    stamp: int
    open: Callable[[], IO[bytes]]


class Archive:
    """Raises one of `ERRORS` for a stream that is no complete archive."""

    def __init__(self, stream: IO[bytes], closing: ExitStack) -> None:
        self.unstated_names: dict[str, bytes] = {}
        self.likely_encodings: list[str] = []
        if zipfile.is_zipfile(stream):
            self.members = _zip_members(closing.enter_context(self._open_zip(stream)))
        else:
            stream.seek(0)
            self.members = _tar_members(closing.enter_context(tarfile.open(fileobj=stream)))  # noqa: SIM115

    def _open_zip(self, stream: IO[bytes]) -> zipfile.ZipFile:
        """macOS and Windows write names in an encoding that the archive doesn't state."""
        archive = zipfile.ZipFile(stream)
        unstated = {
            member.orig_filename.encode("cp437")
            for member in archive.infolist()
            if not member.flag_bits & _ZIP_UTF8_FLAG and not member.orig_filename.isascii()
        }
        if not unstated:
            return archive
        parts = sorted({part for name in unstated for part in name.split(b"/")})
        self.likely_encodings = likely_zip_encodings(b" ".join(parts))
        encoding = self.likely_encodings[0]
        self.unstated_names = {
            part: part.encode(encoding)
            for name in unstated
            for part in re.split(r"[/\\]", name.decode(encoding))
            if not part.isascii()
        }
        return zipfile.ZipFile(stream, metadata_encoding=encoding)


def _zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    for info in archive.infolist():
        member = Member(
            info.filename, "file", info.file_size, info.CRC, partial(archive.open, info)
        )
        if stat.S_ISLNK(info.external_attr >> 16):
            yield member._replace(kind="link")
        elif info.flag_bits & _ZIP_ENCRYPTED_FLAG:
            yield member._replace(kind="encrypted")
        elif info.filename.endswith(("/", "\\")):
            yield member._replace(kind="folder")
        else:
            yield member


def _tar_members(archive: tarfile.TarFile) -> Iterator[Member]:
    def extract(info: tarfile.TarInfo) -> IO[bytes]:
        if info.size > _SMALL_MEMBER_BYTES or info.issparse():
            return archive.extractfile(info) or io.BytesIO()
        # For a thumbnail, setting up tarfile's own stream costs more than the reading.
        archive.fileobj.seek(info.offset_data)
        return io.BytesIO(archive.fileobj.read(info.size))

    for info in archive:
        member = Member(info.name, "file", info.size, int(info.mtime), partial(extract, info))
        if info.isfile():
            yield member
        else:
            yield member._replace(kind="folder" if info.isdir() else "link")


def joined(pieces: Sequence[IO[bytes]]) -> IO[bytes]:
    """One stream over an archive that was cut into pieces, such as `.zip.001` and `.zip.002`.

    Closing it leaves the pieces open.
    """
    return cast(IO[bytes], io.BufferedReader(_Joined(pieces)))


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Sequence[IO[bytes]]) -> None:
        self._pieces, self._position = pieces, 0
        self._starts = [0, *accumulate(piece.seek(0, io.SEEK_END) for piece in pieces)]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._starts[-1]}
        self._position = max(origins[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        number = bisect_right(self._starts, self._position) - 1
        if number == len(self._pieces):
            return 0
        self._pieces[number].seek(self._position - self._starts[number])
        content = self._pieces[number].read(len(buffer))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
