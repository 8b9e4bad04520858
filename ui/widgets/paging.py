"""Show a long list a page at a time."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

Item = TypeVar("Item")


def page_of(items: Sequence[Item], size: int, key: str) -> Sequence[Item]:
    """Draw the pager, if one is needed, and return the items of the chosen page."""
    pages = -(-len(items) // size)
    page = st.pagination(pages, key=f"page_{key}_{pages}") if pages > 1 else 1
    return items[(page - 1) * size : page * size]
