"""A grid of pictures that can be selected by clicking them."""

from collections.abc import Mapping
from pathlib import Path

import streamlit as st

from ui.markup import Html, tag

_SCRIPT = Path(__file__).with_name("picker.js").read_text(encoding="utf-8")


def picked(key: str) -> set[int]:
    """The selected ids, on every page of the grid. A new key starts with none."""
    return set(st.session_state.get(key, {}).get("picked") or ())


def show(cells: Mapping[int, Html], key: str) -> None:
    buttons = (tag("button", cell, value=number, cls="wb-pick") for number, cell in cells.items())
    html = tag("div", *buttons, cls="wb-grid", style="--cell:125px")
    component = st.components.v2.component("picker", js=_SCRIPT, isolate_styles=False)
    data = {"html": html, "picked": sorted(picked(key))}
    component(data=data, key=key, on_picked_change=lambda: None)
