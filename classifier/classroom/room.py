"""The class's secrets, and who a visitor is."""

import hmac
import secrets
import time
from contextlib import suppress

from classifier.core.errors import QuotaError
from classifier.core.quotas import class_quotas
from classifier.core.storage import Document
from classifier.core.workspace import Workspace
from classifier.jobs import queue

_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # None that look alike on a projector.
_IDLE_SECONDS = 24 * 3600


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
        return _same(typed.strip().upper(), self.secrets.code)

    def admit(self, make_room: bool = False) -> str:
        """A pass for a new guest. `make_room` lets a full public demo drop long-idle guests."""
        most = class_quotas(self.host).guests
        changed = {guest: when for guest in self.host.guests() if (when := _last_change(guest))}
        if len(changed) >= most:
            idlest = min(changed, key=changed.__getitem__)
            if not make_room or time.time() - changed[idlest] < _IDLE_SECONDS:
                raise QuotaError("This server is full. Ask whoever runs it, or try again later.")
            self.remove(idlest)
        return self._signed(secrets.token_hex(12))

    def workspace_of(self, held: str) -> Workspace | None:
        """For a guest's pass, or the teacher's secret. None for anything else."""
        if _same(held, self.secrets.teacher):
            return self.host
        name = held.partition(".")[0]
        return self.host.guest(name) if _same(held, self._signed(name)) else None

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
        for shelf in (self.host.handouts, self.host.exams):
            self.host.discard(shelf.root)

    def _renew(self, teacher: str) -> Secrets:
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
        fresh = Secrets(code=code, teacher=teacher, signing_key=secrets.token_hex(32))
        self.host.classroom.mkdir(parents=True, exist_ok=True)
        fresh.write(self._file, private=True)
        return fresh

    def _signed(self, name: str) -> str:
        signature = hmac.digest(self.secrets.signing_key.encode(), name.encode(), "sha256")
        return f"{name}.{signature.hex()}"


def tag_of(guest: Workspace) -> str:
    """Tells students apart in the queue and on the leaderboard. It opens nothing."""
    return guest.root.name[:4].upper()


def _last_change(guest: Workspace) -> float:
    """0 for a guest who has stored nothing."""
    with suppress(FileNotFoundError):
        stored = (*guest.root.glob("datasets/*"), *guest.root.glob("runs/*"))
        return max((folder.stat().st_mtime for folder in stored), default=0)
    return 0


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
