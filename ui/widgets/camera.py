"""The webcam in a page. Its frames go to a route, so that they cost no rerun."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from ui.server import links
from ui.widgets import errors

_SCRIPT = Path(__file__).with_name("camera.js").read_text(encoding="utf-8")


def live(model_id: str) -> None:
    otherwise = "You can upload pictures under Photos instead."
    _mount({"mode": "live", "url": links.frames_url(model_id), "otherwise": otherwise})
    st.caption("Frames are classified by the app, and are not stored.")


def recorder(
    url: str, rows: Sequence[Mapping[str, str]], most_frames: int, on_delete: Callable[[str], None]
) -> None:
    """A record button for each row, which has a class's `name`, its `total` and `html`.

    A click on a button in that `html` calls `on_delete` with the button's value.
    """

    def deleted() -> None:
        if value := st.session_state["camera_record"].get("deleted"):
            on_delete(value)

    data = {
        "mode": "record",
        "url": url,
        "most": most_frames,
        "classes": rows,
        "otherwise": "You can upload pictures under Classes instead.",
    }
    _mount(data, on_recorded_change=lambda: None, on_deleted_change=errors.callback(deleted))


def _mount(data: dict[str, Any], **callbacks: Any) -> None:
    component = st.components.v2.component("camera", js=_SCRIPT, isolate_styles=False)
    component(data=data, key=f"camera_{data['mode']}", **callbacks)
