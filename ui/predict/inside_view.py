"""One image on its way through a model."""

from collections.abc import Iterable, Sequence

import streamlit as st
from streamlit.typing import UploadedFile

from classifier.core import images, markup
from classifier.core.markup import Html, tag
from classifier.core.text import percent
from classifier.data.sources import opening
from classifier.data.sources.reading import has_image_suffix
from classifier.data.store.dataset import find_dataset
from classifier.inference import drawing, inside
from classifier.inference.predictor import IMAGENET_BASE, Predictor
from classifier.models.pretrained.catalog import Base
from classifier.runs.examples import images_to_try
from classifier.runs.run import Run
from ui.widgets import paging
from ui.widgets.text import literal

_CHANNELS, _FILTERS = 11, 32


def show(predictor: Predictor, run: Run | None, uploads: Sequence[UploadedFile]) -> None:
    controls = st.container(horizontal=True, vertical_alignment="center")
    with controls:
        content = _chosen_image(run, uploads)
    if content is None:
        st.write("Drop a picture above, to see what the network makes of it.")
        return
    pixels = predictor.pixels_of(content)
    prediction, seen = predictor.predict_pixels(pixels), inside.look(predictor.model, pixels)
    ranked = dict(prediction.ranked(len(predictor.classes)))
    name = controls.selectbox(
        "Evidence for",
        ranked,
        format_func=lambda name: f"Evidence for {name}: {percent(ranked[name])}",
        label_visibility="collapsed",
        width=340,
        key=f"evidence_{hash((predictor.version, content))}",
    )
    heat = inside.heatmap(predictor.model, pixels, predictor.classes.index(name))

    evidence, layers = st.columns([1, 2.6], gap="medium")
    with evidence:
        pictures = {
            "Bright places speak for the class": drawing.with_heat(pixels, heat),
            "What the network saw": pixels,
        }
        st.html(
            markup.grid(
                (markup.figure(_picture(p, text), text) for text, p in pictures.items()), 170
            )
        )
    bases: Sequence[Base | None] = run.model.bases if run else [IMAGENET_BASE]
    with layers:
        number = 0
        if len(bases) > 1:
            titles = [base.title for base in bases if base]
            number = titles.index(
                st.segmented_control(
                    "Base", titles, default=titles[0], required=True, label_visibility="collapsed"
                )
                or titles[0]
            )
        _layers(seen, number, bases[number] if bases else None)


def _chosen_image(run: Run | None, uploads: Sequence[UploadedFile]) -> bytes | None:
    if uploads:
        with opening.open_uploads((upload.name, upload) for upload in uploads) as source:
            files = [file for file in source.files if has_image_suffix(file.path)] or source.files
            for file in paging.page_of(files, 1, key="inside"):
                st.caption(literal(file.path), width="content")
                return file.read()
            return None
    if run and (dataset := find_dataset(run.workspace, run.info.dataset_id)):
        pool = next(filter(None, images_to_try(run, dataset).values()), [])
        return next(map(dataset.pack.read, paging.page_of(pool, 1, key=f"inside_{run.id}")), None)
    return None


def _layers(seen: inside.Inside, number: int, base: Base | None) -> None:
    noun = base.family.map_noun if base else "feature map"
    st.caption(
        "Each row is a step deeper. Its first picture sums the layer up, with like colours for "
        "places that it finds alike. The rest are its liveliest "
        f"{noun}s, bright where a pattern was found."
    )
    filters = drawing.filter_pictures(seen.filters[number], _FILTERS)
    rows = [
        _row(
            "First filters",
            "the patterns that it starts from",
            (_picture(f, "A filter") for f in filters),
            _FILTERS // 2,
        )
    ]
    for depth, maps in enumerate(seen.maps[number], start=1):
        channels = drawing.liveliest_channels(maps, _CHANNELS)
        pictures = [_picture(drawing.summary_picture(maps), "All channels")]
        pictures += [
            _picture(pixels, f"Channel {channel + 1}") for channel, pixels in channels.items()
        ]
        shape = " \N{MULTIPLICATION SIGN} ".join(map(str, maps.shape))
        rows.append(_row(f"{'Stage' if base else 'Block'} {depth}", shape, pictures, _CHANNELS + 1))
    st.html(tag("div", *rows))


def _row(title: str, note: str, pictures: Iterable[Html], columns: int) -> Html:
    label = tag("div", tag("b", title), tag("div", note, cls="wb-note"))
    return tag("div", label, tag("div", *pictures, style=f"--columns:{columns}"), cls="wb-layer")


def _picture(pixels: images.Pixels, description: str) -> Html:
    return markup.picture(images.thumbnail(images.to_picture(pixels)), description, len(pixels))
