"""CNN Workbench. Start it with `streamlit run app.py`."""

import streamlit as st

from ui import errors, routes, server, shell


def main() -> None:
    shell.show()


app = st.App(
    main,
    routes=routes.ROUTES,
    middleware=server.MIDDLEWARE,
    lifespan=server.lifespan,
    on_script_error=errors.show,
)
