"""A Plotly chart that is updated in place. Streamlit's own starts afresh, losing zoom and hover."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from ui.server.links import PLOTLY_URL

_SCRIPT = Path(__file__).with_name("chart.js").read_text(encoding="utf-8")

COLOURS = ("#2B8CCB", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8A8F9E", "#B8AE1F")
"""After Okabe and Ito's, for colour-blind readers."""
TWO_PANELS = {"rows": 1, "columns": 2, "pattern": "independent", "xgap": 0.18}


def show(
    traces: Sequence[Mapping[str, Any]],
    layout: Mapping[str, Any],
    key: str,
    description: str,
    height: int,
    csv_url: str | None = None,
) -> None:
    """With `csv_url`, the chart offers itself as PNG and CSV."""
    figure = {"traces": traces, "layout": layout, "height": height, "description": description}
    _mount({"figure": figure, "csv": csv_url, "name": key}, key)


def preload() -> None:
    """Fetch Plotly now, so that the first point needn't wait for it."""
    _mount({}, "preload")


def _mount(data: dict[str, Any], key: str) -> None:
    # Plotly's styles live in the document, out of a shadow root's reach.
    component = st.components.v2.component("live_chart", js=_SCRIPT, isolate_styles=False)
    component(data={"library": PLOTLY_URL, **data}, key=key)
