"""Give each class an emoji or a picture for the exported page, and let the page speak."""

from functools import partial

import streamlit as st

from classifier.core import markup
from classifier.exporting.web import looks
from classifier.runs.run import Run
from ui import session
from ui.widgets import errors, paging
from ui.widgets.text import literal

_CLASSES_A_PAGE = 8


def button(run: Run) -> None:
    if st.button("Add emoji, pictures or speech", icon=":material/add_reaction:"):
        _edit(run)


# In a dialog, so that what was typed is saved before the download can be clicked.
@st.dialog("How the page shows each class")
def _edit(run: Run) -> None:
    current = looks.read(run)
    st.toggle(
        "Say each answer aloud",
        **session.bind("speak", current.speak, partial(looks.set_speaking, run), run.id),
    )
    for name in paging.page_of(run.classes, _CLASSES_A_PAGE, f"looks_{run.id}"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input(
                literal(name),
                placeholder="An emoji",
                **session.bind(
                    f"emoji_{run.classes.index(name)}",
                    current.of(name).emoji,
                    partial(looks.set_emoji, run, name),
                    run.id,
                ),
            )
            _picture(run, name, current.of(name).picture)
    if st.button("Done", type="primary"):
        st.rerun()


def _picture(run: Run, name: str, address: str) -> None:
    key = f"look_{run.id}_{run.classes.index(name)}"
    if address:
        st.html(markup.picture(address, name, side=160), width=40)
        remove = errors.callback(partial(looks.set_picture, run, name, None))
        st.button("Remove", key=f"remove_{key}", on_click=remove)
        return

    def keep_upload() -> None:
        if upload := st.session_state.get(key):
            looks.set_picture(run, name, upload.getvalue())

    with st.popover("Or a picture", key=f"open_{key}"):
        session.uploader("It goes into the page.", key=key, on_change=errors.callback(keep_upload))
