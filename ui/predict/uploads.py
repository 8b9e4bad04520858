"""The photos to classify. They stay in the session's memory while other pages are visited."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st
from streamlit.typing import UploadedFile

from classifier.core.text import count
from ui import session


@dataclass
class _Kept:
    files: Sequence[UploadedFile] = ()
    visit: int = 0
    """The visit to this page in which they were uploaded."""

    def clear(self) -> None:
        self.files = ()


def show() -> Sequence[UploadedFile]:
    """Draw the uploader, and return its files, or else those of an earlier visit."""
    kept, visit = session.state(_Kept), session.visit_number()
    with st.container(key="photos"):
        files = session.uploader(
            "Drop one image, many, or a zip",
            accept_multiple_files=True,
            key=f"photos_{visit}",
            help="Photos in any common format. They are not stored unless you add them to the "
            "dataset.",
        )
        if files or kept.visit == visit:
            kept.files, kept.visit = files, visit
        elif kept.files:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f"Showing the {count(len(kept.files), 'file')} from before.", width="content"
                )
                st.button("Clear", icon=":material/close:", on_click=kept.clear)
    return kept.files
