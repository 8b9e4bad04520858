"""Wrong? Teach it: turn mistakes into training images."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import streamlit as st

from classifier.core import markup
from classifier.core.text import count
from classifier.data.sources.source import Source
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.inference.predictions import Prediction
from ui import session
from ui.widgets import errors, picker


@dataclass
class _Lessons:
    count: int = 0


def show(dataset: Dataset, source: Source, shown: Sequence[Prediction], uploads: Hashable) -> None:
    """`uploads` identifies the files, so that a selection never passes to other ones."""
    cells = {
        number: markup.figure(
            markup.picture(each.pictures.original, each.path, each.pictures.width),
            f"Taken for {each.label}",
        )
        for number, each in enumerate(shown)
        if each.pictures
    }
    if not cells:
        return
    # A new key closes the panel and clears it.
    key = f"teach_{hash((uploads, session.state(_Lessons).count, *(each.path for each in shown)))}"
    with st.popover("Wrong? Teach it", icon=":material/school:", key=key), st.container(width=440):
        # The button and its answer come first, since a small screen shows only the panel's top.
        with st.container(horizontal=True, vertical_alignment="bottom"):
            label = st.selectbox(
                "Their real class",
                dataset.snapshot.all_classes,
                index=None,
                accept_new_options=True,
                key=f"{key}_class",
            )
            pressed = st.button("Add to the dataset", type="primary", key=f"{key}_add")
        is_single = len(cells) == 1
        picked = set(cells) if is_single else picker.picked(f"{key}_pictures")
        with st.container():
            if pressed and not label:
                st.warning("Choose their real class first.")
            elif pressed and not picked:
                st.warning("Click at least one picture first.")
            elif pressed and label:
                with errors.shown():
                    _teach(dataset, source.only(shown[number].path for number in picked), label)
            elif not is_single:
                st.write("Click the pictures that belong to that class.")
        picker.show(cells, f"{key}_pictures", everything=is_single)


def _teach(dataset: Dataset, source: Source, label: str) -> None:
    Editor(dataset).teach(source, label)
    session.state(_Lessons).count += 1
    session.notify(
        f"Added {count(len(source.files), 'image')} to {label}, in the training images of "
        f"{dataset.name}. Train again, and the new model will learn from them."
    )
    session.DATASET.set(dataset.id)  # It is the one to train again.
    st.rerun()
