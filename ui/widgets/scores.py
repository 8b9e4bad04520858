"""A score as pages show it: the figure to lead with, and its warnings."""

import streamlit as st

from classifier.core.text import count, percent
from classifier.runs.scores import Score
from ui.widgets.text import literal


def metric(score: Score, split: str = "", meaning: str = "") -> None:
    if score.is_uneven:
        meaning += (
            " The classes are uneven, so this is the average of the classes' accuracies. Counted "
            f"over all the images, accuracy is {percent(score.accuracy)}."
        )
    title = f"{split} {score.measure}".strip().capitalize()
    st.metric(
        title,
        percent(score.headline),
        help=meaning or None,
        delta_description=count(score.total, "image"),
    )


def warnings(score: Score, split: str = "") -> None:
    if sentences := score.warnings:
        lead = f"**{split.capitalize()}:** " if split else ""
        st.warning(lead + literal(" ".join(sentences)), icon=":material/warning:")
