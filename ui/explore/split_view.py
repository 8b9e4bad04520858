"""How a dataset is split, and the controls that change it."""

from typing import Any

import streamlit as st

from classifier.core.text import count
from classifier.data.store import bursts
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.data.store.splits import MAX_VALIDATION_SHARE, MIN_VALIDATION_SHARE
from ui.widgets import errors
from ui.widgets.text import literal


def show(dataset: Dataset) -> None:
    plan, facts, editor = dataset.contents.plan, dataset.snapshot.split_facts, Editor(dataset)

    def bound(field: str) -> dict[str, Any]:
        key = f"{field}_{dataset.id}"
        st.session_state[key] = getattr(plan, field)  # An undo changes it too.
        return {
            "key": key,
            "on_change": errors.callback(lambda: editor.resplit(**{field: st.session_state[key]})),
        }

    st.subheader("The split", anchor=False)
    st.write(
        "The network learns from the training images. Validation images show how it does on "
        "pictures it has not learnt from, and pick the best epoch. Test images only give the "
        "final score."
    )
    if facts.source_has_validation:
        if not plan.hold_out:
            validation = len(dataset.images("validation"))
            share = validation / (validation + len(dataset.images("train")))
            st.write(f"Validation share: **{share:.0%}**, from the dataset's own folder.")
        st.toggle(
            "Keep the dataset's own validation folder as a test set",
            help="Validation is then taken from the training images.",
            **bound("hold_out"),
        )
    if not facts.carved:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.slider(
            "Validation share",
            MIN_VALIDATION_SHARE,
            MAX_VALIDATION_SHARE,
            step=0.05,
            format="percent",
            help="Taken evenly from each class. Past runs keep the split that they had.",
            width=360,
            **bound("validation_share"),
        )
        st.button(
            "Shuffle",
            icon=":material/shuffle:",
            on_click=errors.callback(lambda: editor.resplit(seed=plan.seed + 1)),
        )
        if facts.has_subfolders or plan.keep_subfolders:
            st.toggle(
                "Keep subfolders together",
                help="For a folder for each part, patient or sitting: none is on both sides.",
                **bound("keep_subfolders"),
            )
    if facts.grouped_images:
        grouped = count(facts.grouped_images, "image")
        st.caption(
            f"{grouped} come in groups, such as copies or video frames, each kept on one side."
        )
    warn_of_broken_groups(dataset)


def warn_of_broken_groups(dataset: Dataset) -> None:
    broken = dataset.snapshot.split_facts.broken_classes
    recorded = [name for name in broken if bursts.of_class(dataset, name)]
    if recorded:
        st.info(
            f"With only one burst of {literal(', '.join(recorded[:10]))}, its last part is used "
            "for validation. Those frames are near-copies of the rest, so the score will be too "
            "good. Record another burst, from a new angle or distance, for a truer one.",
            icon=":material/videocam:",
        )
    if others := [name for name in broken if name not in recorded]:
        st.warning(
            f"A group had to be broken for {literal(', '.join(others[:10]))}, which "
            "would otherwise be on one side only. Validation will look better than it is: "
            "add pictures that differ more.",
            icon=":material/warning:",
        )
