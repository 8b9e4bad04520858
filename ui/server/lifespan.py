"""What belongs to the server's process: its queue, its greeting, and opening the browser."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import streamlit as st

from classifier.classroom.network import print_qr_code
from classifier.classroom.serving import Serving
from classifier.core.workspace import Workspace
from classifier.jobs import cluster
from classifier.jobs.dispatcher import Dispatcher
from ui.server import access


@cache
def dispatcher() -> Dispatcher:
    address = Serving.read().cluster
    return Dispatcher(Workspace.default(), cluster.connect(address) if address else None)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    dispatcher().start()
    address = access.local_url()
    if access.is_shared():
        address += access.teacher_path()
        print_qr_code(access.join_url())
        print("Students join at", " or ".join(access.join_urls()))
        print(f"The teacher's link, to keep secret: {address} (Ctrl-C quits)", flush=True)
    else:
        print(f"CNN Workbench is at {address} (Ctrl-C quits)", flush=True)
    if not st.get_option("server.headless"):
        threading.Timer(0.1, webbrowser.open, [address]).start()
    try:
        yield
    finally:
        dispatcher().close()
