"""The map of a run's images."""

import html

import streamlit as st

from classifier.evaluation.image_map import Place, image_map
from classifier.inference.predictor import saved_model
from classifier.runs.run import Run
from ui import session
from ui.server import links
from ui.widgets import chart

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")


def show(run: Run) -> None:
    def lay_out() -> list[Place]:
        with session.progress_bar() as progress:
            return image_map(run, progress)

    dataset = run.dataset()
    places = session.remembered("map", (run.id, saved_model(run).saved), lay_out)
    st.caption(
        f"{len(places):,} images, placed so that those which the model finds alike lie together. "
        "Point at one to see it. A stray among another colour is hard, or wrongly labelled."
    )
    traces = []
    for label, name in enumerate(run.classes):
        own = [place for place in places if place.example.label == label]
        round_, colour = divmod(label, len(chart.COLOURS))
        traces.append(
            {
                "name": html.escape(name, quote=False),
                "mode": "markers",
                "x": [place.x for place in own],
                "y": [place.y for place in own],
                "customdata": [
                    {"picture": links.thumbnail_url(dataset, p.example.digest), "caption": name}
                    for p in own
                ],
                "hoverinfo": "none",
                "marker": {
                    "color": chart.COLOURS[colour],
                    "symbol": _SYMBOLS[round_ % len(_SYMBOLS)],
                    "size": 8,
                },
            }
        )
    layout = {"xaxis": {"visible": False}, "yaxis": {"visible": False}, "hovermode": "closest"}
    chart.show([t for t in traces if t["x"]], layout, f"map-{run.id}", "A map of the images", 470)
