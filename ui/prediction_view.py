"""Predictions as cards: the picture, what the network saw, and confidence bars."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import streamlit as st
from streamlit.typing import UploadedFile

from classifier.data import sources
from classifier.data.dataset import find_dataset
from classifier.inference.predictor import Prediction, Predictor, predictions_csv
from classifier.runs.examples import images_to_try
from classifier.runs.run import Run
from classifier.text import count
from ui import edits, markup, paging, session
from ui.markup import SPLIT_TITLES, Html, tag
from ui.text import literal

_PAGE_SIZE = 12
_BARS = 3


def of_uploads(predictor: Predictor, run: Run, uploads: Sequence[UploadedFile]) -> None:
    with sources.open_uploads((upload.name, upload) for upload in uploads) as source:
        key = (predictor.version, [upload.file_id for upload in uploads])
        if st.session_state.get("predictions_key") != key:
            few = len(source.files) <= _PAGE_SIZE
            with session.progress_bar() as progress:
                found = list(predictor.predict_source(source, progress, with_pictures=few))
            st.session_state.update(predictions_key=key, predictions=found)
        predictions: list[Prediction] = st.session_state["predictions"]
        if not predictions:
            st.warning("There are no images in that. Upload photos, or a zip of photos.")
            return

        with st.container(horizontal=True, vertical_alignment="center"):
            unreadable = sum(bool(prediction.error) for prediction in predictions)
            note = f", and {count(unreadable, 'file')} that can't be read" if unreadable else ""
            st.markdown(count(len(predictions) - unreadable, "image") + note, width="stretch")
            shown = paging.page_of(predictions, _PAGE_SIZE, key="uploads")
            _download(lambda: predictions_csv(predictions, predictor.classes))
            _teach(run, source, [prediction.path for prediction in shown if not prediction.error])
        if not all(prediction.pictures or prediction.error for prediction in shown):
            page = source.only(prediction.path for prediction in shown)
            shown = list(predictor.predict_source(page, with_pictures=True))
    _cards(predictor, shown, {})


def of_dataset(predictor: Predictor, run: Run) -> None:
    """With nothing uploaded, show the model at work on pictures that it didn't learn from."""
    dataset = find_dataset(run.workspace, run.info.dataset_id)
    if not dataset:
        return
    pools = {
        SPLIT_TITLES[split]: pool for split, pool in images_to_try(run, dataset).items() if pool
    }
    if not pools:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Or try the dataset's own:", width="content")
        title = st.segmented_control(
            "Images", pools, default=next(iter(pools)), required=True, label_visibility="collapsed"
        )
        pool = pools[title or next(iter(pools))]
        st.space("stretch")
        shown = paging.page_of(pool, _PAGE_SIZE, key=f"{run.id}_{title}")
        everything = partial(dataset.pack.as_source, pool)
        _download(
            lambda: predictions_csv(predictor.predict_source(everything()), predictor.classes)
        )
    predictions = predictor.predict_source(dataset.pack.as_source(shown), with_pictures=True)
    _cards(predictor, list(predictions), {image.path: image.label for image in shown})


def _teach(run: Run, source: sources.Source, paths: Sequence[str]) -> None:
    """Turn a mistake into a training image."""
    dataset = find_dataset(run.workspace, run.info.dataset_id)
    if not dataset or not paths:
        return
    with st.popover("Wrong? Teach it", icon=":material/school:"), st.form("teach", border=False):
        chosen = st.multiselect("Images", paths, paths if len(paths) == 1 else [])
        label = st.selectbox(
            "Their real class", dataset.snapshot.all_classes, None, accept_new_options=True
        )
        st.caption(f"They are added to {literal(dataset.name)}. Train again to use them.")
        if st.form_submit_button("Add to the dataset", type="primary"):
            if chosen and label:
                edits.add_images(dataset, source.only(chosen), label)
                edits.show_report()
            else:
                st.warning("Pick at least one image, and a class.")


def _download(make: Callable[[], bytes]) -> None:
    icon = ":material/download:"
    st.download_button(
        "Download CSV", make, "predictions.csv", "text/csv", on_click="ignore", icon=icon
    )


def _cards(
    predictor: Predictor, predictions: Sequence[Prediction], labels: Mapping[str, str | None]
) -> None:
    cards = (_card(p, predictor.spec.size, labels.get(p.path)) for p in predictions)
    markup.show_grid(cards, min_width=340 if len(predictions) == 1 else 250)


def _card(prediction: Prediction, input_side: int, true_label: str | None) -> Html:
    file_name = tag("div", prediction.path, cls="wb-name wb-note", title=prediction.path)
    if not prediction.pictures:
        return tag("div", tag("b", "Can't be read"), prediction.error, file_name, cls="wb-card")
    pictures = prediction.pictures
    strip = tag(
        "div",
        markup.figure(markup.picture(pictures.original, prediction.path, pictures.width), "Image"),
        markup.figure(
            markup.picture(pictures.seen, "As resized", input_side), "What the network saw"
        ),
        cls="wb-strip",
    )
    bars = []
    ranked = sorted(prediction.probabilities.items(), key=lambda item: -item[1])
    for rank, (name, probability) in enumerate(ranked[:_BARS]):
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
    if true_label:
        verdict = "✓ Right" if true_label == prediction.label else f"✗ Its label is {true_label}"
        bars.append(tag("div", verdict, cls="wb-name"))
    return tag("div", strip, *bars, file_name, cls="wb-card")
