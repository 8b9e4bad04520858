"""Make classes, fill them, and rename, merge or remove them."""

import streamlit as st

from classifier.core.errors import WorkbenchError
from classifier.data.sources import opening
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from ui import session
from ui.explore import edits
from ui.widgets import errors
from ui.widgets.text import literal


def show(dataset: Dataset) -> None:
    editor, names = Editor(dataset), dataset.snapshot.all_classes
    by_hand = all(image.source_split is None for image in dataset.contents.images)
    with st.expander(
        "Add images, or change the classes",
        expanded=by_hand,
        key=f"edit_{dataset.id}",
        on_change="rerun",
    ):
        make, fill, change = st.columns([1, 1.6, 1.2], gap="medium")
        with make, st.form("new_class", border=False, clear_on_submit=True):
            name = st.text_input("New class", placeholder="Such as: apples")
            if st.form_submit_button("Add the class", icon=":material/add:"):
                with errors.shown():
                    _choose_next(editor.add_class(name))
        if not names:
            fill.info("Make a class for each kind of thing that the network should tell apart.")
            return
        with fill:
            if wanted := st.session_state.pop("next_class_to_edit", None):
                st.session_state["class_to_edit"] = wanted
            if st.session_state.get("class_to_edit") not in names:
                st.session_state["class_to_edit"] = names[0]
            chosen = st.selectbox("Class", names, key="class_to_edit")
            _drop_zone(dataset, chosen)
        with change, st.form(f"class_{chosen}", border=False):
            new_name = st.text_input(
                "Its name", chosen, help="Another class's name merges the two."
            )
            with st.container(horizontal=True):
                if st.form_submit_button("Rename or merge"):
                    with errors.shown():
                        _choose_next(editor.rename_class(chosen, new_name))
                if st.form_submit_button("Remove", help="Excludes its images. It can be undone."):
                    editor.remove_class(chosen)
                    st.rerun()
        edits.show_report()


def _choose_next(name: str) -> None:
    st.session_state["next_class_to_edit"] = name
    st.rerun()


def _drop_zone(dataset: Dataset, label: str) -> None:
    drops = st.session_state.get("drops", 0)
    text = f"Drop pictures or a zip into {literal(label)}"
    if uploads := session.uploader(text, accept_multiple_files=True, key=f"drop_{drops}"):
        try:
            with opening.open_uploads((upload.name, upload) for upload in uploads) as source:
                edits.add_images(dataset, source, label)
        except WorkbenchError as error:
            st.toast(literal(str(error)), icon=":material/error:", duration="infinite")
        st.session_state["drops"] = drops + 1  # A new key empties the uploader.
        st.rerun()
