"""Start the app. Streamlit reads the safe defaults from `.streamlit/` beside `app.py`."""

import runpy
import sys

from classifier.locations import APP_FOLDER


def serve(port: int | None, open_browser: bool) -> None:
    options = [] if port is None else [f"--server.port={port}"]
    if not open_browser:
        options.append("--server.headless=true")
    # In this process, so that a signal to the command reaches the server.
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")
