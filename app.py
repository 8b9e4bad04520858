"""CNN Workbench. Start it with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from ui import errors, routes, server, shell
from ui.gate import Gate


def main() -> None:
    shell.show()


app = st.App(
    main,
    routes=routes.ROUTES,
    middleware=[Middleware(Gate)],
    lifespan=server.lifespan,
    on_script_error=errors.show,
)
