"""Getting the pretrained bases onto this computer."""

import streamlit as st

from classifier import api
from classifier.core.text import count
from classifier.inference.predictor import IMAGENET_BASE
from classifier.jobs.worker_tasks import prepare_bases
from classifier.models.pretrained import base_files
from classifier.models.pretrained.catalog import BASES
from ui import session
from ui.server import lifespan
from ui.widgets import errors


def prepare_imagenet() -> None:
    with session.progress_bar() as progress:
        prepare_bases(session.workspace(), [IMAGENET_BASE], progress, lifespan.dispatcher().local)


def fetch_ahead() -> None:
    """For the owner: the bases are the server's, and a folder is one of its own."""
    workspace = session.workspace()
    if workspace.is_guest:
        return
    if not (missing := base_files.missing(workspace, BASES.values())):
        st.caption(":material/check: Every base is on this computer, and works offline.")
        return
    size = sum({base.sha256: base.size for base in missing}.values()) / 1e6
    st.caption(f"Going somewhere without Wi-Fi? {count(len(missing), 'base')} would be missing.")
    everything = st.button(f"Fetch every base now ({size:.0f} MB)", icon=":material/download:")
    with st.form("bases_folder", border=False):
        folder = st.text_input(
            "Or take the weights from a folder",
            help="It holds a base's model.safetensors from Hugging Face, at any depth.",
        )
        from_folder = st.form_submit_button("Take them") and folder.strip()
    if everything or from_folder:
        with errors.shown(), session.progress_bar() as progress:
            api.fetch_bases(from_folder or None, workspace=workspace, progress=progress)
            st.rerun()
