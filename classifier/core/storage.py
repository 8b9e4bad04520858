"""Versioned JSON documents, of which a crash leaves the old or the new."""

import json
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from classifier.core.errors import NewerFormatError, StorageError

FORMAT_VERSION = 1


def patiently(change: Callable[[], object]) -> None:
    """Windows won't replace or delete a file in the moment that another process reads it."""
    for _ in range(20):
        with suppress(PermissionError):
            change()
            return
        time.sleep(0.025)
    change()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    scratch = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield scratch
        patiently(lambda: scratch.replace(path))
    finally:
        scratch.unlink(missing_ok=True)


def link_or_copy(source: Path, target: Path) -> None:
    """For a file that is never changed in place. A hard link takes no room."""
    try:
        os.link(source, target)
    except OSError:  # Another disk, or one without links.
        shutil.copyfile(source, target)


def sealed(content: bytes) -> bytes:
    """With a checksum at its end, for a format that would not notice damage by itself."""
    return content + zlib.crc32(content).to_bytes(4)


def read_sealed(path: Path) -> bytes:
    """Raises ValueError if the file has changed since it was sealed."""
    stored = path.read_bytes()
    if zlib.crc32(memoryview(stored)[:-4]).to_bytes(4) != stored[-4:]:
        raise ValueError(f"{path} is damaged")
    return stored[:-4]


class Document(BaseModel):
    """A stored JSON file."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int = FORMAT_VERSION

    def write(self, path: Path, private: bool = False) -> None:
        with replacing(path) as scratch:
            if private:
                scratch.touch(0o600)
            scratch.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            raise StorageError("That dataset or run has been deleted. Pick another.") from None
        try:
            document = cls.model_validate_json(content)
        except ValidationError as error:
            _refuse_newer(path, _declared_format(content))
            raise StorageError(
                f"{path} is damaged. Restore it from a backup, or delete its folder."
            ) from error
        _refuse_newer(path, document.format)
        return document

    @classmethod
    def read_if_present(cls, path: Path) -> Self | None:
        try:
            return cls.read(path)
        except StorageError:
            if path.exists():
                return cls.read(path)  # It may have appeared in between.
            return None


def _declared_format(content: bytes) -> int:
    try:
        return int(json.loads(content)["format"])
    except (ValueError, KeyError, TypeError):
        return FORMAT_VERSION


def _refuse_newer(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormatError(f"{path} was saved by a newer CNN Workbench. Upgrade to open it.")
