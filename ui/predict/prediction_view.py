"""Predictions as cards: the picture, what the network saw, and confidence bars."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st
from PIL import Image, ImageChops, ImageStat
from streamlit.typing import UploadedFile

from classifier.core import markup
from classifier.core.markup import SPLIT_TITLES, Html, tag
from classifier.core.text import count
from classifier.data.sources import opening
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.inference.predictions import Prediction, write_predictions
from classifier.inference.predictor import Predictor
from classifier.runs.examples import images_to_try
from classifier.runs.run import Run
from ui import session
from ui.predict import teach_view
from ui.server import links
from ui.widgets import downloads, paging

_PAGE_SIZE = 12
_BARS = 3
_CARD_SIZE = (128, 128)
_FAINT_DIFFERENCE = 4  # Of 255 levels. Saving as JPEG changes a picture by less.


def of_uploads(predictor: Predictor, run: Run | None, uploads: Sequence[UploadedFile]) -> None:
    dataset = find_dataset(run.workspace, run.info.dataset_id) if run else None
    with opening.open_uploads((upload.name, upload) for upload in uploads) as source:

        def predict() -> list[Prediction]:
            few = len(source.files) <= _PAGE_SIZE
            with session.progress_bar() as progress:
                return list(predictor.predict_source(source, progress, with_pictures=few))

        version = predictor.version, *(upload.file_id for upload in uploads)
        predictions = session.remembered("predictions", version, predict)
        if not predictions:
            st.warning("There are no images in that. Upload photos, or a zip of photos.")
            return

        with st.container(horizontal=True, vertical_alignment="center"):
            unreadable = sum(bool(prediction.error) for prediction in predictions)
            note = f", and {count(unreadable, 'file')} that can't be read" if unreadable else ""
            st.markdown(count(len(predictions) - unreadable, "image") + note, width="stretch")
            shown = paging.page_of(predictions, _PAGE_SIZE, key="uploads")
            _download(lambda: predictions)
            if not all(prediction.pictures or prediction.error for prediction in shown):
                page = source.only(prediction.path for prediction in shown)
                shown = list(predictor.predict_source(page, with_pictures=True))
            if dataset and not dataset.about.handed_out:
                teach_view.show(dataset, source, shown, version)
    _cards(predictor, dataset, shown, [None] * len(shown))


def of_dataset(predictor: Predictor, run: Run) -> None:
    """With nothing uploaded, show the model at work on its dataset's pictures."""
    dataset = find_dataset(run.workspace, run.info.dataset_id)
    if not dataset:
        return
    pools = {
        SPLIT_TITLES[split]: pool for split, pool in images_to_try(run, dataset).items() if pool
    }
    if not pools:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Or try the dataset's images:", width="content")
        title = st.segmented_control(
            "Images", pools, default=next(iter(pools)), required=True, label_visibility="collapsed"
        )
        pool = pools[title or next(iter(pools))]
        st.space("stretch")
        shown = paging.page_of(pool, _PAGE_SIZE, key=f"{run.id}_{title}")
        everything = partial(dataset.pack.as_source, pool)
        _download(lambda: list(predictor.predict_source(everything())))
    predictions = predictor.predict_source(dataset.pack.as_source(shown), with_pictures=True)
    _cards(predictor, dataset, list(predictions), [image.label for image in shown])


def _download(predict: Callable[[], list[Prediction]]) -> None:
    downloads.button("Download CSV", "predictions.csv", lambda f: write_predictions(predict(), f))


def _cards(
    predictor: Predictor,
    dataset: Dataset | None,
    predictions: Sequence[Prediction],
    labels: Sequence[str | None],
) -> None:
    cards = (
        _card(p, predictor, dataset, label) for p, label in zip(predictions, labels, strict=True)
    )
    st.html(markup.grid(cards, min_width=340 if len(predictions) == 1 else 250))
    if predictor.has_weak_unfamiliar_check:
        st.info(
            "This model often fails to notice a picture that is unlike its training images. It "
            "does better once a pretrained base is on this computer: train **fast** once.",
            icon=":material/info:",
        )


def _card(
    prediction: Prediction, predictor: Predictor, dataset: Dataset | None, true_label: str | None
) -> Html:
    file_name = tag("div", prediction.path, cls="wb-name wb-note", title=prediction.path)
    if not prediction.pictures:
        return tag("div", tag("b", "Can't be read"), prediction.error, file_name, cls="wb-card")
    pictures = prediction.pictures
    original = markup.picture(pictures.original, prediction.path, pictures.width)
    strip = tag("div", original, cls="wb-strip")
    if not _look_the_same(pictures.original, pictures.seen):
        seen = markup.picture(pictures.seen, "As resized", predictor.spec.size)
        figures = markup.figure(original, "Original"), markup.figure(seen, "What the network saw")
        strip = tag("div", *figures, cls="wb-strip")
    bars = []
    if prediction.unfamiliar:
        bars.append(
            tag(
                "div",
                tag("b", "Unfamiliar."),
                " It is unlike the training images, so this is a guess.",
                cls="wb-flag",
            )
        )
    for rank, (name, probability) in enumerate(prediction.ranked(_BARS)):
        label, value = (
            tag("span", name, cls="wb-name", title=name),
            tag("span", f"{probability:.1%}"),
        )
        bars.append(
            tag(
                "div",
                tag("div", label, value, cls=f"wb-row {'wb-note' if rank else 'wb-headline'}"),
                markup.bar((probability, "#8088A0" if rank else "var(--wb-accent)")),
            )
        )
    if reason := predictor.threshold_reason(prediction):
        bars.append(tag("div", reason, cls="wb-flag"))
    if true_label:
        verdict = "✓ Right" if true_label == prediction.label else f"✗ Wrong: it is {true_label}"
        bars.append(tag("div", verdict, cls="wb-name"))
    if dataset and prediction.nearest:
        nearest = (links.thumbnail_if_kept(dataset, each.digest) for each in prediction.nearest)
        bars.append(
            tag(
                "div",
                tag("div", "Most like it in training", cls="wb-note"),
                *nearest,
                cls="wb-nearest",
            )
        )
    return tag("div", strip, *bars, file_name, cls="wb-card wb-prediction")


def _look_the_same(first: bytes, second: bytes) -> bool:
    """Whether resizing kept the picture's shape, its colour and the detail that a card shows."""
    original, seen = (Image.open(io.BytesIO(each)).convert("RGB") for each in (first, second))
    if original.width != original.height:
        return False
    difference = ImageChops.difference(original.resize(_CARD_SIZE), seen.resize(_CARD_SIZE))
    return max(ImageStat.Stat(difference).mean) < _FAINT_DIFFERENCE
