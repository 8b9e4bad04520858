"""Augmented copies of a training image, made by the same code as in training."""

import numpy as np
import streamlit as st

from classifier.core import images, markup
from classifier.models.augmentation import augment
from ui import session
from ui.train.draft import Draft
from ui.train.state import TrainState

_COPIES = 17


def show(draft: Draft) -> None:
    settings, dataset = draft.settings, draft.dataset
    state = session.state(TrainState)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            "With **augmentation**, the network sees a slightly different copy of a picture each "
            "time, so it can't just memorise it. Validation and test images are never changed.",
            width="stretch",
        )
        if st.button("Another image", icon=":material/shuffle:"):
            state.augmentation_seed += 1
    random = np.random.default_rng(state.augmentation_seed)
    training = dataset.images("train")
    image = training[random.integers(len(training))]
    spec = draft.model.input
    original = dataset.pack.pixels(image, spec)
    copies, _ = augment(np.repeat(original[None], _COPIES, axis=0), settings, random)

    if (copies == original).all():
        st.info("Augmentation is off. Turn it on in the form's Augmentation section.")
        copies = copies[:0]

    def figure(pixels: images.Pixels, caption: str) -> markup.Html:
        content = images.thumbnail(images.to_picture(pixels))
        return markup.figure(
            markup.picture(content, f"{caption}: {image.label}", spec.size), caption
        )

    figures = [figure(copy, f"Copy {n}") for n, copy in enumerate(copies, start=1)]
    st.html(markup.grid([figure(original, "Original"), *figures], min_width=112))
