"""CNN Workbench. Start it with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from ui import shell
from ui.server import lifespan, routes
from ui.server.gate import Gate
from ui.widgets import errors


def main() -> None:
    shell.show()


app = st.App(
    main,
    routes=routes.ROUTES,
    middleware=[Middleware(Gate)],
    lifespan=lifespan.lifespan,
    on_script_error=errors.show,
)
