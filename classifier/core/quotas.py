"""What a guest of a shared server may use. The owner's workspace has no quotas."""

import os
import shutil
from contextlib import suppress
from math import ceil
from pathlib import Path

from pydantic import Field

from classifier.core.errors import DatasetError, QuotaError
from classifier.core.storage import Document
from classifier.core.workspace import Workspace

_IDLE_CACHE_BYTES, _GUEST_IDLE_CACHE_BYTES = 2 * 10**9, 10**8
_SPARE_DISK_BYTES = 100 * 10**6


class Quotas(Document):
    disk_mb: int = Field(500, gt=0)
    upload_mb: int = Field(100, gt=0)
    run_minutes: float = Field(5, gt=0)
    queued_runs: int = Field(3, gt=0)
    guests: int = Field(200, gt=0)


def quotas_file(workspace: Workspace) -> Path:
    return workspace.classroom / "quotas.json"


def class_quotas(workspace: Workspace) -> Quotas:
    return Quotas.read_if_present(quotas_file(workspace)) or Quotas()


def quotas_of(workspace: Workspace) -> Quotas | None:
    return class_quotas(workspace) if workspace.is_guest else None


def idle_cache_bytes(workspace: Workspace) -> int:
    """How much a dataset may keep of the caches that are not in use."""
    return _GUEST_IDLE_CACHE_BYTES if workspace.is_guest else _IDLE_CACHE_BYTES


def used_bytes(workspace: Workspace) -> int:
    """Without the bases, which runs share by hard links, or the caches, which bound themselves."""
    total = 0
    for folder, inner, names in os.walk(workspace.root):
        inner[:] = [name for name in inner if name != "cache"]
        for name in names:
            with suppress(FileNotFoundError):
                facts = Path(folder, name).stat()
                total += facts.st_size if facts.st_nlink == 1 else 0
    return total


def check_disk(workspace: Workspace, more_bytes: int = 0) -> None:
    quotas = quotas_of(workspace)
    if quotas and (needed := (used_bytes(workspace) + more_bytes) / 1e6) > quotas.disk_mb:
        raise QuotaError(
            f"That would bring your files to {needed:,.1f} MB, and this server keeps "
            f"{quotas.disk_mb:,} MB for each person. Delete a dataset or a run, or use fewer "
            "images."
        )


def check_room(workspace: Workspace, name: str, more_bytes: int) -> None:
    """Refuse to take in a source or a project file that the quota or the disk has no room for."""
    check_disk(workspace, more_bytes)
    missing = more_bytes + _SPARE_DISK_BYTES - shutil.disk_usage(workspace.datasets).free
    if missing > 0:
        raise DatasetError(
            f"The disk is too full for '{name}'. Free at least {ceil(missing / 1e6):,} MB more, "
            "or use fewer images."
        )
