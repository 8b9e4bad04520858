"""What every way of editing a dataset shares: undo and redo, and a selection's actions."""

from collections.abc import Callable, Sequence

import streamlit as st

from classifier.data.store.dataset import Dataset, Version
from classifier.data.store.editing import Editor
from classifier.data.store.records import ImageRecord
from ui.widgets import errors
from ui.widgets.text import literal


def undo_and_redo(dataset: Dataset) -> None:
    editor, version = Editor(dataset), dataset.version

    def button(label: str, action: str, step: Callable[[Version], None]) -> None:
        st.button(
            label,
            key=f"{action}_{hash(version)}",  # A double click counts once.
            type="tertiary",
            icon=f":material/{action}:",
            on_click=errors.callback(lambda: step(version)),
        )

    if editor.can_undo:
        button(f"Undo: {literal(dataset.contents.last_edit or '')}", "undo", editor.undo)
    if editor.can_redo:
        button("Redo", "redo", editor.redo)


def selection_actions(
    dataset: Dataset, chosen: Sequence[ImageRecord], key: str, restoring: bool = False
) -> None:
    editor = Editor(dataset)
    st.markdown(
        f"**{len(chosen):,} selected**" if chosen else "Click pictures to select them.",
        width="content",
    )
    st.selectbox(
        "Move to a class",
        dataset.snapshot.all_classes,
        index=None,
        placeholder="Move to a class",
        accept_new_options=True,
        label_visibility="collapsed",
        key=f"move_{key}",
        on_change=errors.callback(lambda: editor.relabel(chosen, st.session_state[f"move_{key}"])),
        disabled=not chosen,
        width=170,
    )
    label, action = ("Restore", editor.restore) if restoring else ("Exclude", editor.exclude)
    st.button(label, on_click=errors.callback(lambda: action(chosen)), disabled=not chosen)
