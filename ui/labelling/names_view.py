"""Start labelling from the classes' names alone."""

import streamlit as st

from classifier.core.errors import PretrainedBaseError
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.inference.untrained import split_classes
from classifier.models.pretrained.bases import base_files, captions
from classifier.models.pretrained.bases.catalog import SIGLIP
from ui.train import bases_view
from ui.widgets import errors


def can_start(dataset: Dataset) -> bool:
    """Some class has only a name, and SigLIP is here to read it."""
    has_empty = len(dataset.snapshot.all_classes) > len(dataset.classes)
    return has_empty and not base_files.missing(dataset.workspace, [SIGLIP])


def show(dataset: Dataset) -> bool:
    """Offered until the first picture has a label. Returns whether names were just given."""
    with st.container(key="names"):
        if dataset.classes:
            return False
        try:
            label = bases_view.asking_to_download("Suggest from the names", [SIGLIP])
        except PretrainedBaseError:  # A guest can label without it.
            return False
        with st.expander("Or just type the classes"), st.form("names_form", border=False):
            typed = st.text_input("Classes, with commas between them", placeholder="cat, dog")
            st.write(captions.LIMITS)
            if st.form_submit_button(label):
                with errors.shown():
                    for name in split_classes(typed):
                        Editor(dataset).add_class(name)
                    return True
    return False
