"""Rename and delete, for a dataset or a run."""

from collections.abc import Callable

import streamlit as st

from classifier.core.workspace import MAX_NAME_LENGTH
from classifier.data.store.dataset import Dataset
from classifier.runs.run import Run
from ui.widgets import errors


def rename_or_delete(item: Dataset | Run, delete: Callable[[], None], consequence: str) -> None:
    kind = type(item).__name__.lower()
    key = f"manage_{item.id}_{hash(item.name)}"  # A new key closes the popover.
    with st.popover("Manage", icon=":material/edit:", key=key):
        with st.form(f"rename_{key}", border=False):
            name = st.text_input("Name", item.name, max_chars=MAX_NAME_LENGTH)
            if st.form_submit_button("Rename"):
                with errors.shown():
                    item.rename(name)
                    st.rerun()
        st.divider()
        sure = st.checkbox(f"I want to delete this {kind} for good", key=f"sure_{key}")
        st.caption(consequence)
        if st.button(f"Delete {kind}", icon=":material/delete:", disabled=not sure):
            delete()
            st.rerun()
