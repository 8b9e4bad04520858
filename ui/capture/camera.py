"""The webcam or the drawing pad in a page. Frames go to a route, so that they cost no rerun."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import streamlit as st

from classifier.data.store import bursts
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.inference.drawing import paper_of
from classifier.inference.predictor import Predictor
from ui import session
from ui.browser import modules
from ui.server import links
from ui.widgets import errors

_RECORDER = "camera_record"


@dataclass
class _AutoStart:
    visit: int = 0


def start_on_next_page() -> None:
    """Have the live view start the camera by itself, on the page that is opened next."""
    session.state(_AutoStart).visit = session.visit_number() + 1


def paper_for(dataset: Dataset | None) -> str:
    return session.remembered("paper", dataset and dataset.id, lambda: paper_of(dataset))


def live(predictor: Predictor) -> None:
    run = predictor.run
    data = {
        "url": links.frames_url(predictor.name),
        "paper": paper_for(find_dataset(run.workspace, run.info.dataset_id) if run else None),
        "otherwise": "You can draw instead, or upload pictures under Photos.",
        "startsCamera": session.state(_AutoStart).visit == session.visit_number(),
    }
    modules.mount("capture/live.js", data, key="camera_live")
    st.caption("Camera frames and drawings are not stored.")


def recorder(
    dataset: Dataset, rows: Sequence[Mapping[str, str]], hint: str, on_delete: Callable[[str], None]
) -> None:
    """Record buttons for each row, which has a class's `name`, its `total` and `html`.

    A click on a button in that `html` calls `on_delete` with the button's value.
    """

    def deleted() -> None:
        if value := st.session_state[_RECORDER].get("deleted"):
            on_delete(value)

    data = {
        "url": links.bursts_url(dataset),
        "most": bursts.MAX_FRAMES,
        "classes": rows,
        "hint": hint,
        "paper": paper_for(dataset),
        "otherwise": "You can draw instead, or upload pictures under Classes.",
    }
    callbacks = {"on_recorded_change": lambda: None, "on_deleted_change": errors.callback(deleted)}
    modules.mount("capture/recorder.js", data, _RECORDER, **callbacks)
