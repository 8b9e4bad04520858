"""Make classes, fill them, and rename, merge or remove them."""

import streamlit as st

from classifier.core import markup
from classifier.core.errors import WorkbenchError, explain
from classifier.core.text import count
from classifier.data.sources import opening
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from ui import session
from ui.explore.state import EDITED_CLASS, Additions, Drop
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
            chosen = EDITED_CLASS.get() if EDITED_CLASS.get() in names else names[0]
            binding = session.bind("edited_class", chosen, EDITED_CLASS.set, (dataset.id, *names))
            st.selectbox("Class", names, **binding)
            _drop_zone(dataset, chosen)
        with change, st.form(f"class_{chosen}", border=False):
            new_name = st.text_input(
                "New name", chosen, help="To merge two classes, give this one the other's name."
            )
            with st.container(horizontal=True):
                if st.form_submit_button("Rename or merge"):
                    with errors.shown():
                        _choose_next(editor.rename_class(chosen, new_name))
                if st.form_submit_button(
                    "Remove", help="Removes the class and excludes its images. You can undo it."
                ):
                    editor.remove_class(chosen)
                    st.rerun()
        _refused_files()


def add_dropped_files() -> None:
    """Called on every tab. A drop waits until it has been added, since a click can interrupt."""
    additions = session.state(Additions)
    with st.container(key="adding_images"):
        while additions.waiting:
            _add(additions.waiting[0])
            del additions.waiting[0]


def _add(drop: Drop) -> None:
    try:
        before = len(drop.dataset.contents.images)
        with (
            opening.open_uploads((file.name, file) for file in drop.files) as source,
            session.progress_bar() as progress,
        ):
            refused = Editor(drop.dataset).add_images(source, drop.label, progress)
    except (WorkbenchError, OSError) as error:
        st.toast(literal(explain(error)), icon=":material/error:", duration="infinite")
        return
    session.state(Additions).refused = refused
    added = count(len(drop.dataset.contents.images) - before, "image")
    note = f" {count(len(refused), 'file')} went to **Skipped files**." if refused else ""
    st.toast(f"Added {added} to {literal(drop.label)}.{note}", icon=":material/upload:")


def _choose_next(name: str) -> None:
    EDITED_CLASS.set(name)
    st.rerun()


def _drop_zone(dataset: Dataset, label: str) -> None:
    additions = session.state(Additions)
    key = f"drop_{additions.drops}"

    def receive() -> None:
        # Files that are too large change the uploader too, and it must stay to say so.
        if files := st.session_state[key]:
            additions.waiting.append(Drop(dataset, label, files))
            additions.drops += 1

    # While files upload, style.css holds back whatever would change the class or hide this.
    with st.container(key="drop_zone"):
        text = f"Drop pictures or a zip into {literal(label)}"
        session.uploader(text, accept_multiple_files=True, key=key, on_change=receive)


def _refused_files() -> None:
    additions = session.state(Additions)
    refused, additions.refused = additions.refused, []
    if refused:
        rows = ((file.path, file.reason) for file in refused)
        with st.container(height=220 if len(refused) > 5 else "content", border=False):
            st.html(markup.table(("File", "Why it was not added"), rows))
