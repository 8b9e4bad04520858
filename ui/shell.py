"""The frame around every page: navigation, style and errors."""

from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from classifier.core.locations import APP_FOLDER, ASSETS
from ui import session
from ui.explore import add_dataset
from ui.server import access
from ui.widgets import errors

_UI = Path(__file__).parent
_SHEETS = (ASSETS / "markup.css", _UI / "style.css", *sorted(_UI.glob("*/*.css")))
_STYLE = f"<style>{''.join(sheet.read_text(encoding='utf-8') for sheet in _SHEETS)}</style>"
_SCRIPTS = (_UI / "clicks.js", _UI / "history.js")
_SCRIPT = f"<script>{''.join(script.read_text('utf-8') for script in _SCRIPTS)}</script>"
_PAGES = {
    "explore": "photo_library",
    "train": "monitoring",
    "evaluate": "fact_check",
    "predict": "image_search",
    "export": "download",
    "class": "school",
}


def _go_home(explore: StreamlitPage) -> None:
    """The default page has no address of its own, so this hidden one leads on to /explore."""
    if session.visit_number() > 1:  # The logo was clicked.
        add_dataset.open_first_screen()
    st.switch_page(explore)


def show() -> None:
    st.set_page_config(page_icon=ASSETS / "icon.svg", layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(_STYLE)
    st.html(_SCRIPT, unsafe_allow_javascript=True)
    pages = [
        st.Page(APP_FOLDER / "pages" / f"{name}.py", title=name.title(), icon=f":material/{icon}:")
        for name, icon in _PAGES.items()
        if name != "class" or access.is_shared()
    ]
    home = st.Page(partial(_go_home, pages[0]), title="Home", default=True, visibility="hidden")
    page = st.navigation([home, *pages], position="top")
    st.set_page_config(page_title=f"{page.title} · CNN Workbench")
    # On a narrow screen Streamlit folds its own menu away, behind an arrow that people miss.
    with st.container(horizontal=True, gap=None, wrap=False, key="phone_menu"):
        for each in pages:
            st.page_link(each)
    session.enter(page.title)
    with errors.shown():
        page.run()
