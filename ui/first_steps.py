"""What an empty page says, and the shortest way to fill it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from classifier import api
from classifier.classroom import handouts
from classifier.data.sources.samples import DEFAULT_SAMPLE
from classifier.data.store.dataset import Dataset
from classifier.jobs.queue import activity
from classifier.runs.run import Run
from ui import menus, session
from ui.train.draft import Draft
from ui.widgets.text import literal


def use_sample(name: str = DEFAULT_SAMPLE) -> Dataset:
    """A student gets the teacher's copy where there is one, since the rest of it is their test."""
    workspace = session.workspace()
    sample = handouts.in_place_of_sample(workspace, name)
    if not sample:
        with session.progress_bar() as progress:
            sample = api.load_dataset(name, workspace=workspace, progress=progress)
    session.DATASET.set(sample.id)
    return sample


def no_dataset() -> None:
    with _empty_page("photo_library", "A network learns from pictures, and there are none yet"):
        if st.button("Use the sample", type="primary", icon=":material/checkroom:"):
            use_sample()
            st.rerun()
        st.page_link("pages/explore.py", label="Add your own pictures", icon=":material/upload:")


def too_few_images(dataset: Dataset) -> None:
    menus.dataset_picker(dataset, width="stretch")
    st.write("Training needs at least two classes, with two or more images each.")
    st.page_link("pages/explore.py", label="Add images", icon=":material/add_photo_alternate:")


def no_model(doing: str) -> DeltaGenerator:
    """Returns the row of buttons, for a page that has another to offer."""
    with (buttons := _empty_page("neurology", f"{doing} needs a model, and there is none yet")):
        if dataset := session.current_dataset():
            label = f"Train one on {literal(dataset.name)}"
            if st.button(label, type="primary", icon=":material/arrow_forward:"):
                st.switch_page("pages/train.py")
        elif st.button("Train one on the sample", type="primary", icon=":material/play_arrow:"):
            draft = Draft.of_session(use_sample(), None)
            draft.use_preset("tiny")
            draft.start()
            st.switch_page("pages/train.py")
    return buttons


def _empty_page(icon: str, sentence: str) -> DeltaGenerator:
    """Returns the place for the buttons that fill the page."""
    with st.container(key="empty_page"):
        st.markdown(f":material/{icon}:", text_alignment="center")
        st.markdown(f"**{sentence}.**", text_alignment="center")
        return st.container(
            horizontal=True, horizontal_alignment="center", vertical_alignment="center"
        )


def wait_for(run: Run) -> None:
    st.write("This model is training. It will appear here when it is ready.")
    session.choose_run(run.id)  # So that Train shows this one.
    _progress(run)
    st.page_link("pages/train.py", label="Watch it train", icon=":material/monitoring:")


@st.fragment(run_every=0.4)
def _progress(run: Run) -> None:
    if run.has_model:
        st.rerun()
    if not run.is_active:
        st.switch_page("pages/train.py")  # Which says what went wrong.
    task, done, total = activity(run, run.history)
    st.progress(min(done / max(total, 1), 1.0), task)
