"""What belongs to the server's process: its guard, its queue, and opening the browser."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from classifier.runs.dispatcher import Dispatcher
from classifier.workspace import Workspace

# Without this, any web page could reach the app by pointing its own domain at 127.0.0.1.
MIDDLEWARE = [Middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"])]


@cache
def dispatcher(workspace: Workspace) -> Dispatcher:
    return Dispatcher(workspace)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    queue = dispatcher(Workspace.default())
    queue.start()
    address = f"http://localhost:{st.get_option('server.port')}"
    print(f"CNN Workbench is at {address} (Ctrl-C quits)", flush=True)
    if not st.get_option("server.headless"):
        threading.Timer(0.1, webbrowser.open, [address]).start()
    try:
        yield
    finally:
        queue.close()
