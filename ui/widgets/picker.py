"""Markup whose buttons can be selected: many pictures of a grid, or one cell of a table."""

from collections.abc import Mapping
from pathlib import Path

import streamlit as st

from classifier.core.markup import Html, tag

_SCRIPT = Path(__file__).with_name("picker.js").read_text(encoding="utf-8")


def picked(key: str) -> set[int]:
    """The selected ids, on every page of the grid. A new key starts with none."""
    return set(map(int, st.session_state.get(key, {}).get("picked") or ()))


def show(cells: Mapping[int, Html], key: str, everything: bool = False) -> None:
    """With `everything`, all show as selected, and none can be clicked."""
    buttons = (tag("button", cell, value=number, cls="wb-pick") for number, cell in cells.items())
    html = tag("div", *buttons, cls="wb-grid", style="--cell:125px")
    _mount({"html": html, "picked": list(map(str, picked(key))), "everything": everything}, key)


def clicked(key: str) -> str | None:
    """The value of the one selected button."""
    return next(iter(st.session_state.get(key, {}).get("picked") or ()), None)


def show_choice(html: Html, key: str) -> None:
    _mount({"html": html, "picked": list(filter(None, [clicked(key)])), "single": True}, key)


def _mount(data: dict[str, object], key: str) -> None:
    component = st.components.v2.component("picker", js=_SCRIPT, isolate_styles=False)
    component(data=data, key=key, on_picked_change=lambda: None)
