"""Classes that a person types, for predictions with no training."""

import streamlit as st

from classifier.core.errors import SettingsError
from classifier.inference import untrained
from classifier.models.pretrained.bases import base_files, captions
from classifier.models.pretrained.bases.catalog import SIGLIP
from ui import session
from ui.train import bases_view
from ui.widgets import errors

_CLASSES = session.Parameter("classes", "predict")
_EXAMPLE = "person, cat, dog, cup, book"


def model_name() -> str:
    """Asks for the classes, and for the download. The page ends here until it has both."""
    current = _CLASSES.get() or _EXAMPLE
    typed = st.text_input(
        "Classes, with commas between them", **session.bind("typed", current, _CLASSES.set)
    )
    st.write(captions.LIMITS)
    try:
        name = untrained.name_for(untrained.split_classes(typed))
    except SettingsError as error:
        errors.show(error)
        st.stop()
    megabytes = base_files.large_download(session.workspace(), [SIGLIP])
    if megabytes:
        place = st.empty()
        if not place.button(f"Download SigLIP ({megabytes} MB, once)", type="primary"):
            st.stop()
        place.empty()
    bases_view.prepare(SIGLIP)
    return name
