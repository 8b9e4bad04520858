"""A score as pages show it: the figure to lead with, and its warnings."""

import streamlit as st

from classifier.core.text import count, percent
from classifier.runs.scores import CROSS_VALIDATION, Score
from ui.widgets.text import literal


def metric(score: Score, split: str = "", meaning: str = "") -> None:
    if score.is_cross_validated:
        meaning = CROSS_VALIDATION
    if score.is_uneven:
        meaning += (
            " The classes are uneven, so this is the average of the classes' accuracies. Counted "
            f"over all the images, accuracy is {percent(score.accuracy)}."
        )
    title = f"{score.title(split)} {score.measure}".strip().capitalize()
    st.metric(
        title,
        percent(score.headline),
        help=meaning or None,
        delta_description=count(score.total, "image"),
    )


def warnings(score: Score, split: str = "") -> None:
    if sentences := score.warnings:
        lead = f"**{score.title(split).capitalize()}:** " if split else ""
        st.warning(lead + literal(" ".join(sentences)), icon=":material/warning:")
