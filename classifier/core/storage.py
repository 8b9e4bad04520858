"""Versioned JSON documents, of which a crash leaves the old or the new."""

import json
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, computed_field

from classifier.core.errors import NewerFormatError, StorageError

Result = TypeVar("Result")
Upgrade = Callable[[dict[str, Any]], None]
"""Changes a document's fields, in place, from one format to the next."""


def retry_on_windows(action: Callable[[], Result]) -> Result:
    """Windows won't change a file that another process is reading, or read one in mid-change."""
    for _ in range(20):
        with suppress(PermissionError):
            return action()
        time.sleep(0.025)
    return action()


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    scratch = scratch or path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield scratch
        retry_on_windows(lambda: scratch.replace(path))
    finally:
        scratch.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse a place for a result now, and not after all the work."""
    if path.is_dir():
        raise StorageError(f"'{path}' is a folder. Name a file.")
    if not path.parent.is_dir():
        raise StorageError(f"There is no folder '{path.parent}'. Make it, or name another place.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise StorageError(f"'{path}' can't be written. Check its permissions.")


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


class _Header(BaseModel):
    format: int = Field(ge=1)


class Document(BaseModel):
    """A stored JSON file. To change its format, add a step to `upgrades`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    upgrades: ClassVar[Sequence[Upgrade]] = ()
    """The first step leads from format 1 to format 2. A released step never changes."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def format(self) -> int:
        return 1 + len(self.upgrades)

    def write(self, path: Path, private: bool = False) -> None:
        with replacing(path) as scratch:
            if private:
                scratch.touch(0o600)
            scratch.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = retry_on_windows(path.read_bytes)
        except FileNotFoundError:
            raise StorageError("That dataset or run has been deleted. Pick another.") from None
        try:
            stored = _Header.model_validate_json(content).format
            if stored > 1 + len(cls.upgrades):
                raise NewerFormatError(
                    f"{path} was saved by a newer CNN Workbench. Upgrade to open it."
                )
            if steps := cls.upgrades[stored - 1 :]:
                fields = json.loads(content)
                for upgrade in steps:
                    upgrade(fields)
                content = json.dumps(fields).encode()
            return cls.model_validate_json(content, extra="ignore")
        except (ValueError, KeyError, TypeError) as error:
            raise StorageError(
                f"{path} is damaged. Restore it from a backup, or delete its folder."
            ) from error

    @classmethod
    def read_if_present(cls, path: Path) -> Self | None:
        try:
            return cls.read(path)
        except StorageError:
            if path.exists():
                return cls.read(path)  # It may have appeared in between.
            return None
