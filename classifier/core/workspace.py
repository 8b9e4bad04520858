"""The folder that holds one person's datasets and runs."""

import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self, TypeVar

import platformdirs
import psutil
from filelock import FileLock

from classifier.core.errors import NewerFormatError, StorageError, WorkbenchError
from classifier.core.storage import retry_on_windows

MAX_NAME_LENGTH = 120
_GUESTS = "guest-workspaces"
_DELETED = ".deleted"
"""Marks what is left of a folder whose files were open when it was deleted."""


@dataclass(frozen=True)
class Workspace:
    root: Path
    guest_of: "Workspace | None" = None
    """On a shared server, the owner's workspace. It sets a guest's quotas."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "root", Path(self.root).expanduser().absolute())

    @classmethod
    def default(cls) -> Self:
        home = os.environ.get("CNN_WORKBENCH_HOME") or platformdirs.user_data_dir(
            "cnn-workbench", appauthor=False
        )
        return cls(Path(home))

    @property
    def datasets(self) -> Path:
        return self._folder("datasets")

    @property
    def runs(self) -> Path:
        return self._folder("runs")

    @property
    def bases(self) -> Path:
        """Pretrained networks, which the guests of a server share with its owner."""
        if elsewhere := os.environ.get("CNN_WORKBENCH_BASES"):
            return Workspace(Path(elsewhere))._folder("")
        return self.host._folder("bases")

    @property
    def is_guest(self) -> bool:
        """Whether this is a visitor's workspace on a shared server."""
        return self.guest_of is not None

    @property
    def host(self) -> "Workspace":
        """The workspace of whoever runs the server."""
        return self.guest_of or self

    @property
    def roots(self) -> list[str]:
        """For `from_roots` in another process."""
        return [str(self.root), *(self.guest_of.roots if self.guest_of else [])]

    @classmethod
    def from_roots(cls, roots: Sequence[str]) -> Self:
        own, *host = roots
        return cls(Path(own), cls.from_roots(host) if host else None)

    @property
    def classroom(self) -> Path:
        return self.host.root / "classroom"

    @property
    def handouts(self) -> "Workspace":
        """Holds the datasets that every guest can read."""
        return Workspace(self.classroom / "handouts")

    @property
    def held_out(self) -> "Workspace":
        """Holds the handouts' test images, which no guest can read."""
        return Workspace(self.classroom / "exams")

    def guest(self, name: str) -> "Workspace":
        return Workspace(self.classroom / _GUESTS / name, guest_of=self.host)

    def guests(self) -> list["Workspace"]:
        return [self.guest(folder.name) for folder in (self.classroom / _GUESTS).glob("*")]

    def lock(self, name: str) -> FileLock:
        """A lock across threads and processes, which a killed holder releases."""
        return FileLock(self._folder("locks") / f"{name}.lock")

    def queue_lock(self) -> FileLock:
        """Held to add, change or start a run. A server has one queue for everybody."""
        return self.host.lock("queue")

    def new_scratch(self) -> Path:
        """A folder to assemble something in, on the same disk, before `publish` shows it."""
        scratch = self._folder("scratch")
        for leftover in scratch.iterdir():
            owner = leftover.name.partition("-")[0]
            if owner.isdigit() and not psutil.pid_exists(int(owner)):
                shutil.rmtree(leftover, ignore_errors=True)
        folder = scratch / f"{os.getpid()}-{time.time_ns()}-{secrets.token_hex(2)}"
        folder.mkdir()
        return folder

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """As `new_scratch`. The folder is deleted afterwards, unless it was published."""
        folder = self.new_scratch()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def publish(self, scratch: Path, parent: Path) -> Path:
        """Move a finished folder into place under a new id. Names never pick a path."""
        return retry_on_windows(lambda: scratch.rename(parent / secrets.token_hex(4)))

    def discard(self, folder: Path) -> None:
        """Delete a folder so that nobody sees it half gone."""
        with self.scratch() as trash, suppress(FileNotFoundError):
            try:
                retry_on_windows(lambda: folder.rename(trash / folder.name))
            except PermissionError:  # Windows won't move a folder that holds an open file.
                _delete_in_place(folder)

    def _folder(self, name: str) -> Path:
        folder = self.root / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(
                f"The data folder {self.root} can't be used ({error.strerror}). "
                "Set CNN_WORKBENCH_HOME to a folder that you can write to."
            ) from error
        return folder


def _delete_in_place(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for left, _, _ in os.walk(folder):
        with suppress(FileNotFoundError):
            Path(left, _DELETED).touch()


def _item_folders(parent: Path) -> Iterator[Path]:
    """Clears away the remains of deleted items as it meets them."""
    for folder in filter(Path.is_dir, parent.iterdir()):
        if (folder / _DELETED).exists():
            _delete_in_place(folder)
        else:
            yield folder


class Named(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...


Item = TypeVar("Item", bound=Named)


def open_each(parent: Path, open_folder: Callable[[Path], Item]) -> list[Item]:
    """Open every item under `parent`. A damaged one doesn't hide the others."""
    items = []
    for folder in _item_folders(parent):
        with suppress(StorageError):
            items.append(open_folder(folder))
    return items


def unopened(parent: Path, open_folder: Callable[[Path], Item]) -> list[str]:
    """A sentence for each folder that `open_each` leaves out."""
    problems = []
    for folder in _item_folders(parent):
        try:
            open_folder(folder)
        except NewerFormatError as error:
            problems.append(str(error))
        except StorageError:
            if folder.exists():  # Else it was deleted just now.
                problems.append(f"{folder} is damaged. Restore it from a backup, or delete it.")
    return problems


def find(parent: Path, key: str, open_folder: Callable[[Path], Item]) -> Item | None:
    """Open the item with this id or name."""
    if not key:
        return None
    if key.isascii() and key.isalnum() and len(key) == 8 and (parent / key).is_dir():
        return open_folder(parent / key)
    return next((item for item in open_each(parent, open_folder) if item.name == key), None)


def unique_name(wanted: str, others: Iterable[Named]) -> str:
    """Names are kept distinct, so that a menu or a command can tell items apart."""
    base = wanted.strip()[:MAX_NAME_LENGTH]
    if not base:
        raise WorkbenchError("A name can't be empty. Type at least one character.")
    taken = {other.name for other in others}
    name, number = base, 1
    while name in taken:
        number += 1
        name = f"{base} ({number})"
    return name
