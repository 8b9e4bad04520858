"""Whether the server is shared, and whose workspace a browser may see."""

from collections.abc import Mapping

import streamlit as st

from classifier.classroom.network import is_loopback, own_addresses
from classifier.classroom.room import Room
from classifier.classroom.serving import Serving
from classifier.core.errors import WorkbenchError
from classifier.core.workspace import Workspace

GUEST_COOKIE, TEACHER_COOKIE = "cnn_workbench", "cnn_workbench_teacher"
SHUT_OUT = "This class has ended, or you have not joined it. Ask your teacher for the link."


def is_shared() -> bool:
    """Listening beyond loopback is sharing, however the server was started."""
    return bool(Serving.read().share) or not is_loopback(st.get_option("server.address") or "")


def needs_code() -> bool:
    return Serving.read().share != "open"


def room() -> Room:
    return Room(Workspace.default())


def admitted(cookies: Mapping[str, str]) -> Workspace | None:
    """The cookies are separate, so that a teacher can borrow a student's browser."""
    held = filter(None, map(cookies.get, (TEACHER_COOKIE, GUEST_COOKIE)))
    return next(filter(None, map(room().workspace_of, held)), None)


def workspace_for(cookies: Mapping[str, str]) -> Workspace:
    if not is_shared():
        return Workspace.default()
    if workspace := admitted(cookies):
        return workspace
    raise WorkbenchError(SHUT_OUT)


def local_url() -> str:
    """For a browser on this computer."""
    return _url("localhost" if _listens_everywhere() else st.get_option("server.address"))


def public_url() -> str:
    return _public_urls()[0]


def join_url() -> str:
    return join_urls()[0]


def join_urls() -> list[str]:
    """One for each network that this computer is on, since the first may be a VPN."""
    path = f"/join/{room().secrets.code}" if needs_code() else "/join"
    return [url + path for url in _public_urls()]


def teacher_path() -> str:
    return f"/teach/{room().secrets.teacher}"


def _public_urls() -> list[str]:
    if url := Serving.read().url:
        return [url.rstrip("/")]
    return list(map(_url, own_addresses())) if _listens_everywhere() else [local_url()]


def _listens_everywhere() -> bool:
    return st.get_option("server.address") in (None, "", "0.0.0.0", "::")


def _url(host: str) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host = {"127.0.0.1": "localhost"}.get(host, f"[{host}]" if ":" in host else host)
    return f"{scheme}://{host}:{st.get_option('server.port')}"
