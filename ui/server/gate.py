"""Every request passes here first, the pages' websocket included."""

import html
from pathlib import Path
from string import Template

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from classifier.classroom import network
from classifier.classroom.serving import Serving
from classifier.core.errors import QuotaError
from classifier.core.quotas import quotas_of
from ui.server import access

_COOKIE_SECONDS = {access.GUEST_COOKIE: 90 * 24 * 3600, access.TEACHER_COOKIE: 12 * 3600}
_NOT_SHARED = "This app serves only its own computer. Start it with --share to let others in."
_NO_COOKIE = (
    "A cookie keeps your work apart from other people's, and this browser did not keep it. "
    "That happens inside another site's page, or where cookies are blocked."
)
_OWN_TAB = '<a href="/" target="_blank">Open the app in a tab of its own</a>'
_NOTICE = Template(Path(__file__).with_name("notice.html").read_text(encoding="utf-8"))


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._private_app = network.with_host_check(app)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp = self._app
        if scope["type"] != "lifespan":
            request = HTTPConnection(scope)
            if access.is_shared():
                app = _for_a_class(request) or app
            else:
                app = _for_one_person(request) or self._private_app
            if isinstance(app, Response) and scope["type"] == "websocket":
                app = WebSocketClose(code=1008)
        await app(scope, receive, send)


def _for_one_person(request: HTTPConnection) -> Response | None:
    """A proxy or a tunnel would hand the owner's workspace to whoever came through it."""
    if network.is_from_elsewhere(request):
        return _notice(_NOT_SHARED, 403)
    return None


def _for_a_class(request: HTTPConnection) -> Response | None:
    """The answer in place of the app's, if there is one."""
    room, path = access.room(), request.scope["path"]
    if path == "/_stcore/health":
        return None
    section, _, secret = path.strip("/").partition("/")
    workspace = access.admitted(request.cookies)
    query = request.scope["query_string"].decode("latin-1")
    if section == "teach":
        if room.workspace_of(secret) != room.host:
            return _notice(access.SHUT_OUT, 403)
        return _enter(request, "/class", access.TEACHER_COOKIE, secret)
    if section == "leave":
        return _enter(request, "/", access.TEACHER_COOKIE, "")
    if section == "joined" and not workspace and not access.needs_code():
        return _notice(_NO_COOKIE, 200, _OWN_TAB)
    if section in ("join", "joined") or not workspace:
        is_invited = section == "join" and room.is_code(secret)
        is_page = (
            request.scope.get("method") == "GET" and "." not in section and "/" not in path[1:]
        )
        if not is_invited and (access.needs_code() or not (is_page or section == "join")):
            return _notice(access.SHUT_OUT, 403)
        target = f"/train?{query}" if query else "/"
        if workspace:
            return RedirectResponse(target, 303)
        if not access.needs_code():  # A browser that drops the cookie would come back for ever.
            target = f"/joined?{query}"
        return _enter(request, target, access.GUEST_COOKIE, room.new_pass())
    if workspace.is_guest:
        try:
            room.admit(workspace, make_room=not access.needs_code())
        except QuotaError as error:
            return _notice(str(error), 503)
    # Streamlit's own media addresses belong to no one. The app keeps nothing there.
    if section == "media" or path.startswith("/_stcore/metrics"):
        return PlainTextResponse("There is nothing here.", 404)
    if request.scope.get("method") in ("POST", "PUT") and (quotas := quotas_of(workspace)):
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > (quotas.upload_mb + 1) * 2**20:
            return PlainTextResponse(f"An upload can be at most {quotas.upload_mb} MB here.", 413)
    return None


def _enter(request: HTTPConnection, target: str, cookie: str, held: str) -> Response:
    """The redirect takes the secret out of the address bar."""
    response = RedirectResponse(target, 303, {"Cache-Control": "no-store"})
    secure = request.scope["scheme"] == "https" or Serving.read().url.startswith("https:")
    response.set_cookie(cookie, held, _COOKIE_SECONDS[cookie], secure=secure, httponly=True)
    return response


def _notice(text: str, status: int, link: str = "") -> Response:
    """A whole page, since a phone shows plain text too small to read."""
    return HTMLResponse(_NOTICE.substitute(text=html.escape(text), link=link), status)
