"""The class's secrets, and who a visitor is."""

import hmac
import secrets

from classifier.errors import QuotaError
from classifier.quotas import class_quotas
from classifier.runs import queue
from classifier.storage import Document
from classifier.workspace import Workspace

_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # None that look alike on a projector.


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

    def admit(self) -> str:
        """A pass for a new guest. Nothing is stored until they use the app."""
        if len(self.host.guests()) >= (most := class_quotas(self.host).guests):
            raise QuotaError(f"This server is full, with {most} people. Ask whoever runs it.")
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


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
