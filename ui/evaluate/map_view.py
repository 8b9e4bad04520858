"""The map of a run's images."""

import streamlit as st

from classifier.evaluation.image_map import image_map
from classifier.inference.predictor import saved_model
from classifier.runs.run import Run
from ui import session
from ui.learning.views import PictureMap


def show(run: Run) -> None:
    dataset = run.dataset()

    def lay_out() -> PictureMap:
        with session.progress_bar() as progress:
            return PictureMap.of(image_map(run, progress), dataset)

    pictures = session.remembered("map", (run.id, saved_model(run).saved), lay_out)
    st.write(
        f"These {len(pictures.places):,} images are close together where the model finds them "
        "alike. Point at one to enlarge it. One that lies among another class is a hard picture, "
        "or has a wrong label."
    )
    pictures.show(run, dataset)
