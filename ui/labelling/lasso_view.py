"""The map of a dataset's pictures, with a lasso."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from classifier.evaluation.image_map import MOST_IMAGES, lay_out
from classifier.labelling.screens import classes_in_order
from classifier.labelling.suggestions import Suggester
from ui import session
from ui.browser import modules
from ui.learning.views import sprite_sheet
from ui.server import links
from ui.widgets.chart import COLOURS

FEWEST_IMAGES = 10
_GREY = "#8A8F9E"


@dataclass(frozen=True)
class _Layout:
    ids: list[int]
    places: list[list[float]]
    sprites: str


def show(suggester: Suggester, on_lasso: Callable[[list[int]], None]) -> None:
    dataset = suggester.dataset
    with st.container(key="laying_out"):
        layout = _layout(suggester)
    images = [dataset.contents.images[number] for number in layout.ids]
    classes = classes_in_order(dataset)
    number_of = {name: number for number, name in enumerate(classes, start=1)}
    data = {
        "ids": [None if image.label or image.excluded else image.id for image in images],
        "images": [
            {
                "label": number_of.get(image.label or "", 0),
                "url": links.thumbnail_url(dataset, image.digest),
            }
            for image in images
        ],
        "places": layout.places,
        "sprites": layout.sprites,
        "classes": ["No label", *classes],
        "colours": [_GREY, *(colour for colour in COLOURS if colour != _GREY)],
    }
    key = f"lasso_{hash(dataset.version)}"
    modules.mount(
        "labelling/lasso.js",
        data,
        key,
        on_lasso_change=lambda: on_lasso(st.session_state[key].get("lasso") or []),
    )


def _layout(suggester: Suggester) -> _Layout:
    """A large heap is shown a part at a time. A part keeps its places until it is all labelled."""
    dataset = suggester.dataset
    images = sorted(suggester.images, key=lambda image: image.digest)
    first = next(position for position, image in enumerate(images) if not image.label)
    start = max(min(first - first % MOST_IMAGES, len(images) - MOST_IMAGES), 0)
    images = images[start : start + MOST_IMAGES]
    ids = [image.id for image in images]

    def make() -> _Layout:
        with session.progress_bar() as progress:
            places = lay_out(suggester.rows(images), progress)
            return _Layout(ids, places, sprite_sheet(dataset, [image.digest for image in images]))

    return session.remembered("lasso", (dataset.id, ids), make)
