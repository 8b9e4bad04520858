"""The webcam in a page: recording classes, and live prediction."""

from pathlib import Path
from typing import Any

import streamlit as st

from classifier.core.markup import SPLIT_TITLES, Html, tag
from classifier.core.text import count
from classifier.data.store import bursts
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.data.store.records import ImageRecord
from ui.explore import split_view
from ui.predict.state import PredictTab
from ui.server import links
from ui.train.draft import Draft
from ui.widgets import errors, paging

_SCRIPT = Path(__file__).with_name("camera.js").read_text(encoding="utf-8")
_CLASSES_SHOWN = 12


def live(model_id: str) -> None:
    otherwise = "You can upload pictures under Photos instead."
    _mount({"mode": "live", "url": links.frames_url(model_id), "otherwise": otherwise})
    st.caption("Frames are classified by the app, and are not stored.")


def record(dataset: Dataset) -> None:
    names = dataset.snapshot.all_classes
    with st.container(horizontal=True, vertical_alignment="center"):
        with (
            st.form("camera_class", border=False, clear_on_submit=True, width=420),
            st.container(horizontal=True, wrap=False),
        ):
            st.text_input(
                "New class",
                key="camera_class_name",
                placeholder="Name a class, such as: wave",
                label_visibility="collapsed",
            )
            add = errors.callback(
                lambda: Editor(dataset).add_class(st.session_state["camera_class_name"])
            )
            st.form_submit_button("Add the class", icon=":material/add:", on_click=add)
        shown = paging.page_of(names, _CLASSES_SHOWN, key="camera_classes")
        st.space("stretch")
        go = st.button(
            "Train and go live",
            type="primary",
            icon=":material/bolt:",
            disabled=not dataset.is_trainable,
        )
    notes = st.container()
    data = {
        "mode": "record",
        "url": links.bursts_url(dataset),
        "most": bursts.MAX_FRAMES,
        "classes": [_row(dataset, name) for name in shown],
        "otherwise": "You can upload pictures under Classes instead.",
    }
    _mount(
        data,
        on_recorded_change=lambda: None,
        on_deleted_change=errors.callback(lambda: _delete(dataset)),
    )
    with notes:
        # Always one line, so that the buttons don't move under a finger.
        st.caption(
            "Add two or more classes. Hold each one's button for a few seconds, and move about. "
            "Two bursts of each give a truer score than one."
        )
        if go:
            with errors.shown():
                _go_live(dataset)
    split_view.warn_of_broken_groups(dataset)


def _go_live(dataset: Dataset) -> None:
    draft = Draft.of_session(dataset, None)
    draft.use_preset("fast")
    draft.start()
    PredictTab.CAMERA.open()
    st.switch_page("pages/predict.py")


def _mount(data: dict[str, Any], **callbacks: Any) -> None:
    component = st.components.v2.component("camera", js=_SCRIPT, isolate_styles=False)
    component(data=data, key=f"camera_{data['mode']}", **callbacks)


def _row(dataset: Dataset, name: str) -> dict[str, str]:
    strips = (_strip(dataset, frames) for frames in reversed(bursts.of_class(dataset, name)))
    total = count(len(dataset.snapshot.by_class.get(name, [])), "image")
    return {"name": name, "total": total, "html": tag("div", *strips)}


def _strip(dataset: Dataset, frames: list[ImageRecord]) -> Html:
    sides = " and ".join(dict.fromkeys(SPLIT_TITLES[frame.split] for frame in frames))
    whole = tag(
        "button",
        "Delete burst",
        value=frames[0].burst,
        cls="wb-note",
        title=f"{len(frames)} frames: {sides}",
    )
    each = (
        tag(
            "button",
            links.thumbnail(dataset, frame),
            value=frame.digest,
            **{"aria-label": "Delete this frame"},
        )
        for frame in reversed(frames)
    )
    return tag("div", whole, *each, cls="wb-burst")


def _delete(dataset: Dataset) -> None:
    if clicked := st.session_state["camera_record"].get("deleted"):
        Editor(dataset).exclude(
            i for i in dataset.snapshot.images if clicked in (i.burst, i.digest)
        )
