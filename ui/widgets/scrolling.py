"""On a phone, columns are stacked, so what a tap brings up can lie out of sight."""

import streamlit as st


def reveal(container_key: str, occasion: object) -> None:
    """Scroll a phone to a container, once for each new `occasion`. `ui/clicks.js` does the work."""
    script = f"<script>window.reveal?.('{container_key}', '{hash(occasion)}')</script>"
    st.html(script, unsafe_allow_javascript=True)
