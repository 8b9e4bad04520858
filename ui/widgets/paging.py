"""Show a long list a page at a time."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

Item = TypeVar("Item")


def page_of(items: Sequence[Item], size: int, key: str) -> Sequence[Item]:
    """Draw the pager, if one is needed, and return the items of the chosen page."""
    pages = -(-len(items) // size)
    if pages < 2:
        return items
    key = f"page_{key}"
    if st.session_state.get(key, 1) > pages:  # An edit has shortened the list.
        st.session_state[key] = pages
    page = st.pagination(pages, key=key)
    return items[(page - 1) * size : page * size]
