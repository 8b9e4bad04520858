"""The fields of the part that is chosen in the diagram, and adding, copying and removing layers.

A tap straight after typing brings two callbacks at once, so each reads the draft afresh.
"""

from functools import partial
from typing import Any

import streamlit as st

from classifier.models.cnn.settings import MAX_BLOCKS, MAX_DENSE_LAYERS, CnnSettings, Dense
from ui.train import knobs
from ui.train.draft import Draft
from ui.train.network.parts import Part
from ui.train.state import CHOSEN_PART
from ui.widgets import errors

_SETTINGS_OF_PART = {
    "input": ("image_size", "color", "resize"),
    "base": ("base", "fine_tune_stages"),
    "features": ("head", "head_dropout"),
    "dense": ("hidden_units",),
    "output": ("output", "hidden_units", "regularisation"),
}
_LISTS = {"block": ("blocks", 1, MAX_BLOCKS), "dense": ("dense", 0, MAX_DENSE_LAYERS)}
"""For each kind of part that comes in a list: its setting, and the fewest and most layers."""


def show(draft: Draft, part: Part) -> None:
    """`diagram.js` finds a part's widgets by the start of their keys."""
    prefix, settings = f"part_{part.id}_", draft.settings
    heading = st.container(horizontal=True, vertical_alignment="center")
    with st.grid(5, min_column_width=135, vertical_alignment="bottom"):
        if part.position is None:
            names = list(filter(settings.applies, _SETTINGS_OF_PART[part.kind]))
            for name in names:
                knobs.show_setting(draft, settings, name, prefix)
            if not names:
                st.write("It has no settings.")
        else:
            _layer_fields(draft, part, part.position, prefix)
    with heading:
        st.markdown(f"**{part.name}**", width="stretch")
        if part.position is not None:
            _copy_and_remove(draft, part, part.position, prefix)
        st.button("Done", key=f"{prefix}done", on_click=partial(CHOSEN_PART.set, ""))


def add_buttons(draft: Draft) -> None:
    if not isinstance(settings := draft.settings, CnnSettings):
        return

    def add_block() -> None:
        latest = draft.settings
        assert isinstance(latest, CnnSettings)
        depth = len(latest.blocks) + 1
        draft.change("blocks", latest.with_depth(depth).model_dump()["blocks"])
        CHOSEN_PART.set(f"block-{depth}")

    def add_dense() -> None:
        layers = (*draft.layers("dense"), Dense().model_dump())
        draft.change("dense", layers)
        CHOSEN_PART.set(f"dense-{len(layers)}")

    for label, add, is_full in (
        ("Add a block", add_block, len(settings.blocks) >= MAX_BLOCKS),
        ("Add a dense layer", add_dense, len(settings.dense) >= MAX_DENSE_LAYERS),
    ):
        on_click = errors.callback(draft.while_current(add))
        st.button(label, icon=":material/add:", disabled=is_full, on_click=on_click)


def _layer_fields(draft: Draft, part: Part, position: int, prefix: str) -> None:
    name = _LISTS[part.kind][0]

    def change(setting: str, value: Any) -> None:
        layers = draft.layers(name)
        layers[position][setting] = value
        draft.change(name, tuple(layers))

    layer = getattr(draft.settings, name)[position]
    for knob in sorted(layer.knobs().values(), key=lambda knob: knob.kind is bool):
        on_change = draft.while_current(partial(change, knob.name))
        knobs.show(knob, getattr(layer, knob.name), prefix + knob.name, draft.revision, on_change)


def _copy_and_remove(draft: Draft, part: Part, position: int, prefix: str) -> None:
    name, fewest, most = _LISTS[part.kind]

    def copy() -> None:
        layers = draft.layers(name)
        layers.insert(position + 1, layers[position])
        draft.change(name, tuple(layers))
        CHOSEN_PART.set(f"{part.kind}-{position + 2}")

    def remove() -> None:
        layers = draft.layers(name)
        del layers[position]
        draft.change(name, tuple(layers))
        draft.revision += 1  # The later layers' fields now belong to other positions.
        CHOSEN_PART.set("")

    length = len(draft.layers(name))
    for label, icon, action, disabled in (
        ("Copy", "content_copy", copy, length >= most),
        ("Remove", "delete", remove, length <= fewest),
    ):
        st.button(
            label,
            key=prefix + label,
            icon=f":material/{icon}:",
            disabled=disabled,
            on_click=errors.callback(draft.while_current(action)),
        )
