"""Versioned JSON documents, written so that a crash leaves the old file or the new one."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from classifier.errors import StorageError

FORMAT_VERSION = 1


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    scratch = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


class Document(BaseModel):
    """A stored JSON file."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int = FORMAT_VERSION

    def write(self, path: Path) -> None:
        with replacing(path) as scratch:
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
        raise StorageError(f"{path} was saved by a newer CNN Workbench. Upgrade to open it.")
