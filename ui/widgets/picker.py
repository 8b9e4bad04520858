"""Markup whose buttons can be selected: many pictures of a grid, or one cell of a table."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import streamlit as st

from classifier.core.markup import Html, tag

_SCRIPT = Path(__file__).with_name("picker.js").read_text(encoding="utf-8")


def picked(key: str) -> set[int]:
    """The selected ids, on every page of the grid. A new key starts with none."""
    return set(map(int, st.session_state.get(key, {}).get("picked") or ()))


def show(cells: Mapping[int, Html], key: str, everything: bool = False) -> None:
    """The cells are figures by id. With `everything`, all show as selected, and stay so."""
    grid = _tiles(cells, style="--cell:125px")
    _mount_pictures(grid, key, list(cells) if everything else None)


def show_groups(
    groups: Sequence[Mapping[int, Html]], key: str, locked: Collection[int] | None = None
) -> None:
    """With `locked`, those ids show as selected, and clicks change nothing."""
    html = tag("div", *map(_tiles, groups), cls="wb-groups")
    shown = [number for group in groups for number in group]
    _mount_pictures(html, key, None if locked is None else [n for n in shown if n in locked])


def _tiles(cells: Mapping[int, Html], **attributes: str) -> Html:
    enlarge = tag("button", cls="wb-enlarge", title="Enlarge", **{"aria-label": "Enlarge"})
    tiles = (
        tag("div", tag("button", cell, value=number, cls="wb-pick"), enlarge, cls="wb-tile")
        for number, cell in cells.items()
    )
    return tag("div", *tiles, cls="wb-grid", **attributes)


def _mount_pictures(html: Html, key: str, locked: list[int] | None) -> None:
    data: dict[str, object] = {"html": html, "picked": list(map(str, picked(key)))}
    if locked is not None:
        data["locked"] = list(map(str, locked))
    _mount(data, key)


def clicked(key: str) -> str | None:
    """The value of the one selected button."""
    return next(iter(st.session_state.get(key, {}).get("picked") or ()), None)


def show_choice(html: Html, key: str) -> None:
    _mount({"html": html, "picked": list(filter(None, [clicked(key)])), "single": True}, key)


def _mount(data: dict[str, object], key: str) -> None:
    component = st.components.v2.component("picker", js=_SCRIPT, isolate_styles=False)
    component(data=data, key=key, on_picked_change=lambda: None)
