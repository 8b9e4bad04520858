"""Downloads that only their owner can fetch. Streamlit's own are open to every visitor."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO
from weakref import WeakValueDictionary

import streamlit as st

from classifier.core.markup import tag
from classifier.core.workspace import Workspace
from ui import session


@dataclass
class Offer:
    token: str
    owner: Workspace
    file_name: str
    write: Callable[[IO[bytes]], object]


OFFERS: WeakValueDictionary[str, Offer] = WeakValueDictionary()
"""Each lives as long as the session that made it."""


def button(
    label: str, file_name: str, write: Callable[[IO[bytes]], object], primary: bool = False
) -> None:
    """The file is written only when the link is followed."""
    key = f"offer_{label}"
    token = st.session_state[key].token if key in st.session_state else secrets.token_hex(12)
    OFFERS[token] = st.session_state[key] = Offer(token, session.workspace(), file_name, write)
    style = "wb-button wb-primary" if primary else "wb-button"
    st.html(tag("a", label, href=f"api/downloads/{token}", download="", cls=style), width="content")
