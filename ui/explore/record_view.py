"""Record a dataset's classes with the webcam or the drawing pad, and train on them."""

from functools import partial

import streamlit as st

from classifier.core.markup import SPLIT_TITLES, Html, tag
from classifier.core.text import count
from classifier.data.store import bursts
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.data.store.records import ImageRecord
from ui.capture import camera
from ui.explore import split_view
from ui.predict.state import PredictTab
from ui.server import links
from ui.train.draft import Draft
from ui.widgets import errors, paging

_CLASSES_SHOWN = 12


def show(dataset: Dataset) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        _new_class(dataset)
        shown = paging.page_of(dataset.snapshot.all_classes, _CLASSES_SHOWN, key="camera_classes")
        st.space("stretch")
        go_live = st.button(
            "Train and go live",
            type="primary",
            icon=":material/bolt:",
            disabled=not dataset.is_trainable,
        )
    with st.container(), errors.shown():
        if go_live:
            _go_live(dataset)
    camera.recorder(
        dataset,
        [_row(dataset, name) for name in shown],
        hint=_next_step(dataset),
        on_delete=partial(_delete, dataset),
    )
    split_view.warn_of_broken_groups(dataset)


def _next_step(dataset: Dataset) -> str:
    classes = dataset.snapshot.all_classes
    if not classes:
        return "A class is one thing to recognise, such as a wave or a fist. Name your first above."
    if len(dataset.classes) < len(classes):
        return (
            "Start the camera. Hold each class's button for a few seconds, and move about a "
            "little. With no camera, choose Draw, and add ten drawings to each class."
        )
    if len(classes) == 1:
        return "Now add a second class, so that there are two things to tell apart."
    return "Record each class again from another angle, and then train the model."


def _new_class(dataset: Dataset) -> None:
    key = "recorded_class"
    with (
        st.form("new_recorded_class", border=False, clear_on_submit=True, width=420),
        st.container(horizontal=True, wrap=False),
    ):
        st.text_input(
            "New class",
            key=key,
            placeholder="Name a class, such as: wave",
            label_visibility="collapsed",
        )
        add = errors.callback(lambda: Editor(dataset).add_class(st.session_state[key]))
        st.form_submit_button("Add the class", icon=":material/add:", on_click=add)


def _go_live(dataset: Dataset) -> None:
    draft = Draft.of_session(dataset, None)
    draft.check_classes()
    draft.use_preset("fast")
    draft.start()
    PredictTab.CAMERA.open()
    camera.start_on_next_page()
    st.switch_page("pages/predict.py")


def _row(dataset: Dataset, name: str) -> dict[str, str]:
    recorded = bursts.of_class(dataset, name)[::-1]
    drawings = [_frame(dataset, frames[0]) for frames in recorded if len(frames) == 1]
    strips = [_strip(dataset, frames) for frames in recorded if len(frames) > 1]
    total = count(len(dataset.snapshot.by_class.get(name, [])), "image")
    return {
        "name": name,
        "total": total,
        "html": tag("div", tag("div", *drawings, cls="wb-burst"), *strips),
    }


def _strip(dataset: Dataset, frames: list[ImageRecord]) -> Html:
    sides = " and ".join(dict.fromkeys(SPLIT_TITLES[frame.split] for frame in frames))
    whole = tag(
        "button",
        "Delete burst",
        value=frames[0].burst,
        cls="wb-note",
        title=f"{len(frames)} frames: {sides}",
    )
    each = (_frame(dataset, frame) for frame in reversed(frames))
    return tag("div", whole, *each, cls="wb-burst")


def _frame(dataset: Dataset, frame: ImageRecord) -> Html:
    label = {"aria-label": "Delete this frame"}
    return tag("button", links.thumbnail(dataset, frame), value=frame.digest, **label)


def _delete(dataset: Dataset, burst_or_digest: str) -> None:
    images = dataset.snapshot.images
    Editor(dataset).exclude(i for i in images if burst_or_digest in (i.burst, i.digest))
