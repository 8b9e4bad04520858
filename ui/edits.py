"""What every way of editing a dataset shares: undo, and the report on added images."""

import streamlit as st

from classifier.data.dataset import Dataset
from classifier.data.editing import Editor
from classifier.data.sources import Source
from classifier.text import count
from ui import errors, markup, session
from ui.text import literal


def undo_button(dataset: Dataset) -> None:
    editor = Editor(dataset)
    if editor.can_undo:
        st.button(
            f"Undo: {literal(dataset.contents.last_edit or '')}",
            key=f"undo_{dataset.id}_{dataset.contents.edits}",  # A double click undoes once.
            type="tertiary",
            icon=":material/undo:",
            on_click=errors.callback(editor.undo),
        )


def add_images(dataset: Dataset, source: Source, label: str) -> None:
    before = len(dataset.contents.images)
    with session.progress_bar() as progress:
        skipped = Editor(dataset).add_images(source, label, progress)
    st.session_state["add_report"] = len(dataset.contents.images) - before, label, skipped


def show_report() -> None:
    if "add_report" not in st.session_state:
        return
    added, label, skipped = st.session_state.pop("add_report")
    if added:
        st.toast(f"Added {count(added, 'image')} to {literal(label)}.", icon=":material/check:")
    if skipped:
        with st.container(height=220 if len(skipped) > 5 else "content", border=False):
            markup.show_table(
                ("File", "Why it was not added"), ((f.path, f.reason) for f in skipped)
            )
