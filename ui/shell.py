"""The frame around every page: navigation, style and errors."""

from pathlib import Path

import streamlit as st

from classifier.errors import WorkbenchError
from classifier.locations import APP_FOLDER, ASSETS
from ui.text import literal

_STYLE = f"<style>{Path(__file__).with_name('style.css').read_text(encoding='utf-8')}</style>"
_PAGES = {"explore": "photo_library", "train": "monitoring", "predict": "image_search"}


def show() -> None:
    st.set_page_config(page_icon=ASSETS / "icon.svg", layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(_STYLE)
    pages = [
        st.Page(APP_FOLDER / "pages" / f"{name}.py", title=name.title(), icon=f":material/{icon}:")
        for name, icon in _PAGES.items()
    ]
    # The default page has no address of its own, so a hidden one leads on to /explore.
    home = st.Page(
        lambda: st.switch_page(pages[0]), title="Home", default=True, visibility="hidden"
    )
    page = st.navigation([home, *pages], position="top")
    st.set_page_config(page_title=f"{page.title} · CNN Workbench")
    try:
        page.run()
    except WorkbenchError as error:
        show_error(error)


def show_error(error: Exception) -> bool:
    """Show what went wrong, never a traceback. That goes to the terminal."""
    if isinstance(error, WorkbenchError):
        message = str(error)
    elif isinstance(error, OSError):
        message = f"{error.strerror}. Check the free disk space and the data folder's permissions."
    else:
        message = "Something went wrong. Reload the page; the terminal has the details."
    st.error(literal(message), icon=":material/error:")
    return True
