"""Add the members of archives, and of archives within them, to a source."""

import re
from collections import defaultdict
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO

from classifier.core.errors import DatasetError
from classifier.data.sources import archives
from classifier.data.sources.source import LimitError, Source, SourceFile, as_text
from classifier.data.sources.unread_formats import advice_for

MAX_ARCHIVES = 200
MAX_ARCHIVE_DEPTH = 3

_ARCHIVE_SUFFIX = re.compile(r"\.(zip|tm|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_PIECE_SUFFIX = re.compile(r"\.(\d{2,3}|(part)?[_-]?a[a-z])$")


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE_SUFFIX.search(name))


def whole_name(path: str) -> str:
    """`a.zip` for its piece `a.zip.002`."""
    whole = _PIECE_SUFFIX.sub("", path)
    return whole if is_archive(whole) else path


def archive_stem(name: str) -> str:
    return as_text(_ARCHIVE_SUFFIX.sub("", whole_name(name))) or "Images"


class Unpacker:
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
        names.stored |= {as_text(text): raw for text, raw in archive.unstated_names.items()}
        names.likely_encodings = names.likely_encodings or archive.likely_encodings

    def unpack_inner_archives(self) -> None:
        """Each becomes a folder of its name, unless it is unpacked already."""
        source = self._source
        for depth in range(MAX_ARCHIVE_DEPTH + 1):
            pieces = defaultdict(list)
            for file in source.files:
                if file.opener and is_archive(name := whole_name(file.path)):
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
                elif archive_stem(name) in folders:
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
            folder = archive_stem(name).removesuffix("-samples")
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
                f"'{as_text(member.name)}' in '{archive_name}' is a link. "
                "Pack the files themselves."
            )
        if member.kind == "encrypted":
            raise DatasetError(f"'{archive_name}' has a password. Unpack it and use the folder.")
        if member.kind == "folder":
            self._source.add_folder(into + member.name)
        else:
            self._source.add_file(into + member.name, member.size, member.stamp, member.open)
