"""Components whose JavaScript is a set of modules, which the browser fetches once."""

import hashlib
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

_UI = Path(__file__).parent.parent
_SOURCES = {path.relative_to(_UI).as_posix(): path.read_bytes() for path in _UI.rglob("*.js")}
# The address changes with the code, so a browser may keep a module for good.
_VERSION = hashlib.sha256(b"".join(code for _, code in sorted(_SOURCES.items()))).hexdigest()[:12]
_LOADER = _SOURCES["browser/loader.js"].decode()

ROUTE = "/api/modules/{version}/{path:path}"


def mount(module: str, data: dict[str, Any], key: str, **callbacks: Any) -> None:
    """`module` is a path inside `ui`. Its default export is a class, as loader.js describes."""
    component = st.components.v2.component("module", js=_LOADER, isolate_styles=False)
    address = f"api/modules/{_VERSION}/{module}"
    component(data={"module": address, "key": key, "view": data}, key=key, **callbacks)


def serve(request: Request) -> Response:
    if not (code := _SOURCES.get(request.path_params["path"])):
        return PlainTextResponse("There is no such module.", 404)
    return Response(code, 200, {"Cache-Control": "max-age=31536000, immutable"}, "text/javascript")
