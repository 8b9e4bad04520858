"""The first screen: a trained network to draw for, and beside it the ways on."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from classifier.core.markup import tag
from ui.walk import walk_view

TITLE = "Teach a network to recognise your pictures"
_WAYS, _UPLOADERS = "ways-on", "own-pictures"


def show() -> DeltaGenerator:
    """Returns the place for the ways on."""
    network, ways = st.columns([3.7, 1])
    with network:
        # On a phone the ways on are below the network, out of sight.
        st.write(
            "This network has learnt to read. **Draw a digit** in the square, and watch it think. "
            f"Then [train your own](#{_WAYS})."
        )
        walk_view.show_digit_reader()
    network.html(tag("div", id=_WAYS, cls="wk-anchor"))
    return ways.container(key="welcome")


def link_to_own_pictures(ways: DeltaGenerator, uploaders: DeltaGenerator) -> None:
    """The uploaders need the page's whole width, so they are further down."""
    uploaders.html(tag("div", id=_UPLOADERS, cls="wk-anchor"))
    with ways, st.card("Use your pictures", icon=":material/upload:"):
        st.write("Photos in a folder or a zip, of any things that you want told apart.")
        st.html(tag("a", "Add pictures", href=f"#{_UPLOADERS}", cls="wb-button"))
