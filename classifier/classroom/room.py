"""The class's secrets, and who a visitor is."""

import hmac
import secrets
import time
from contextlib import suppress

from classifier.classroom.network import is_secret, new_code
from classifier.core.errors import QuotaError
from classifier.core.quotas import class_quotas
from classifier.core.storage import Document
from classifier.core.workspace import Workspace
from classifier.jobs import queue

_IDLE_SECONDS = 24 * 3600
_IDLE_SECONDS_WITH_NOTHING_STORED = 15 * 60


class Secrets(Document):
    code: str
    teacher: str
    signing_key: str


class Room:
    """It outlives the server, so a restart keeps the links, and everybody's work."""

    def __init__(self, host: Workspace) -> None:
        self.host = host
        self._file = host.classroom / "class.json"

    @property
    def secrets(self) -> Secrets:
        if stored := Secrets.read_if_present(self._file):
            return stored
        with self.host.lock("classroom"):
            return Secrets.read_if_present(self._file) or self._renew(secrets.token_urlsafe(24))

    def is_code(self, typed: str) -> bool:
        return is_secret(typed.strip().upper(), self.secrets.code)

    def new_pass(self) -> str:
        """It takes no place in the class until a browser comes back with it."""
        return self._signed(secrets.token_hex(12))

    def admit(self, guest: Workspace, make_room: bool = False) -> None:
        """Give a guest a place, unless they have one. `make_room` may drop an idle guest for it."""
        if guest.root.exists():
            return
        with self.host.lock("guests"):
            others = [other for other in self.host.guests() if other != guest]
            if len(others) >= class_quotas(self.host).guests:
                idlest = min(others, key=_place_expires)
                if not make_room or time.time() < _place_expires(idlest):
                    raise QuotaError(
                        "This server is full. Ask whoever runs it, or try again later."
                    )
                self.remove(idlest)
            guest.root.mkdir(parents=True, exist_ok=True)

    def workspace_of(self, held: str) -> Workspace | None:
        """For a guest's pass, or the teacher's secret. None for anything else."""
        if is_secret(held, self.secrets.teacher):
            return self.host
        name = held.partition(".")[0]
        return self.host.guest(name) if is_secret(held, self._signed(name)) else None

    def remove(self, guest: Workspace) -> None:
        """Delete everything of one guest's. Their pass then opens an empty workspace."""
        for run in queue.active_runs(guest):
            queue.delete(run)
        self.host.discard(guest.root)

    def end(self) -> None:
        """Shut every guest out, and delete their work and the handouts. The teacher's stays."""
        self._renew(self.secrets.teacher)
        for guest in self.host.guests():
            self.remove(guest)
        for place in (self.host.handouts, self.host.held_out):
            self.host.discard(place.root)

    def _renew(self, teacher: str) -> Secrets:
        fresh = Secrets(code=new_code(), teacher=teacher, signing_key=secrets.token_hex(32))
        self.host.classroom.mkdir(parents=True, exist_ok=True)
        fresh.write(self._file, private=True)
        return fresh

    def _signed(self, name: str) -> str:
        signature = hmac.digest(self.secrets.signing_key.encode(), name.encode(), "sha256")
        return f"{name}.{signature.hex()}"


def tag_of(guest: Workspace) -> str:
    """Tells students apart in the queue and on the leaderboard. It opens nothing."""
    return guest.root.name[:4].upper()


def _place_expires(guest: Workspace) -> float:
    """The time after which a full public demo may drop this guest."""
    with suppress(FileNotFoundError):
        if stored := [*guest.root.glob("datasets/*"), *guest.root.glob("runs/*")]:
            return max(folder.stat().st_mtime for folder in stored) + _IDLE_SECONDS
        return guest.root.stat().st_mtime + _IDLE_SECONDS_WITH_NOTHING_STORED
    return 0
