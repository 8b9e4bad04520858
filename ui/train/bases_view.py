"""Getting the pretrained bases onto this computer."""

from collections.abc import Iterable

import streamlit as st

from classifier import api
from classifier.jobs.worker_tasks import prepare_bases
from classifier.models.pretrained.bases import base_files
from classifier.models.pretrained.bases.catalog import BASES, SIGLIP, USUAL_BASES, Base
from ui import session
from ui.server import lifespan
from ui.widgets import errors


def prepare(base: Base) -> None:
    with session.progress_bar() as progress:
        prepare_bases(session.workspace(), [base], progress, lifespan.dispatcher().local)


def asking_to_download(label: str, bases: Iterable[Base]) -> str:
    """The label of a button whose action needs these bases. It names any large download."""
    workspace, needed = session.workspace(), list(bases)
    if not base_files.large_download(workspace, needed):
        return label
    return f"Download {base_files.megabytes_to_download(workspace, needed)} MB and {label.lower()}"


def fetch_ahead() -> None:
    """For the owner: the bases are the server's, and a folder is one of its own."""
    workspace = session.workspace()
    if workspace.is_guest:
        return
    usual, large = (
        base_files.megabytes_to_download(workspace, bases) for bases in (USUAL_BASES, [SIGLIP])
    )
    if not base_files.missing(workspace, BASES.values()):
        st.caption(":material/check: Every base is on this computer, and works offline.")
        return
    st.caption("Going somewhere without Wi-Fi? Download the bases first.")
    icon = ":material/download:"
    wants_usual = bool(usual) and st.button(f"Download the small bases ({usual} MB)", icon=icon)
    wants_all = st.button(f"Download every base ({usual + large} MB)", icon=icon)
    with st.form("bases_folder", border=False):
        folder = st.text_input(
            "Or take the weights from a folder",
            help="It holds a base's model.safetensors from Hugging Face, at any depth.",
        )
        from_folder = st.form_submit_button("Take them") and folder.strip()
    if wants_usual or wants_all or from_folder:
        with errors.shown(), session.progress_bar() as progress:
            api.fetch_bases(
                from_folder or None, large=wants_all, workspace=workspace, progress=progress
            )
            st.rerun()
