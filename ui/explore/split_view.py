"""How a dataset is split, and the controls that change it."""

from typing import Any

import streamlit as st

from classifier.data.layout.names import some_of
from classifier.data.splitting.splits import MAX_VALIDATION_SHARE, MIN_VALIDATION_SHARE
from classifier.data.store import bursts
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from ui import session
from ui.widgets import errors
from ui.widgets.text import literal


def show(dataset: Dataset) -> None:
    plan, facts, editor = dataset.contents.plan, dataset.snapshot.split_facts, Editor(dataset)

    def bound(field: str, value: object) -> dict[str, Any]:
        return session.bind(field, value, lambda new: editor.resplit(**{field: new}), dataset.id)

    st.subheader("The split", anchor=False)
    st.write(
        "The network learns from the **training** images. The **validation** images check it on "
        "pictures that it has not learnt from, and choose which version to keep. Any **test** "
        "images are saved for the final score."
    )
    if facts.source_has_validation:
        if not plan.hold_out:
            validation = len(dataset.images("validation"))
            share = validation / (validation + len(dataset.images("train")))
            st.write(f"Validation share: **{share:.0%}**, from the dataset's own folder.")
        st.toggle(
            "Keep the dataset's own validation folder as a test set",
            help="Validation is then taken from the training images.",
            **bound("hold_out", plan.hold_out),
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
            help="The share of each class that is kept for validation. Past runs keep their split.",
            width=360,
            **bound("validation_share", plan.validation_share),
        )
        st.button(
            "Shuffle",
            icon=":material/shuffle:",
            on_click=errors.callback(lambda: editor.resplit(seed=plan.seed + 1)),
        )
        if facts.has_subfolders:
            is_kept = plan.keep_subfolders
            if is_kept is None:
                is_kept = not facts.divided_subfolders
            st.toggle(
                "Keep subfolders together",
                help="If each subfolder holds one object, patient or photo session, this keeps it "
                "wholly in training or wholly in validation. Turn it off if the subfolders are "
                "kinds that must all be learnt, such as breeds.",
                **bound("keep_subfolders", is_kept),
            )
    if facts.kept_together:
        st.write(facts.kept_together)
    warn_of_broken_groups(dataset)


def warn_of_broken_groups(dataset: Dataset) -> None:
    facts = dataset.snapshot.split_facts
    sentences = list(facts.warnings)
    if lone := [name for name in facts.broken_classes if len(bursts.of_class(dataset, name)) == 1]:
        sentences.append(
            f"There is only one burst of {', '.join(lone[:10])}. Record another, from a new angle "
            "or distance, for a score that you can trust."
        )
    errors.warn_of(sentences)
    if facts.mendable_classes:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Split again",
                icon=":material/call_split:",
                on_click=errors.callback(Editor(dataset).resplit),
            )
            st.write(
                f"A new split puts this right for {literal(some_of(facts.mendable_classes))}. "
                "Runs from before it will have been scored on other images."
            )
