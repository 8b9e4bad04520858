"""Several runs on one chart, and the settings that set them apart."""

import html
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import streamlit as st

from classifier.core import markup
from classifier.core.text import duration, setting_text
from classifier.data.layout.names import Split
from classifier.evaluation.comparison import Verdict, differences, image_set_letters, verdict
from classifier.runs.run import Run
from ui import session
from ui.evaluate.state import compare_runs, compared_runs
from ui.train import curves
from ui.widgets import chart
from ui.widgets.text import literal

_SCORED_SPLITS: tuple[Split, ...] = ("validation", "test")


def show(current: Run, runs: Sequence[Run]) -> None:
    by_id = {run.id: run for run in runs}
    siblings = [
        r.id for r in runs if r.info.dataset_id == current.info.dataset_id and r.id != current.id
    ]
    picked = compared_runs(current.id)
    if picked is None:
        picked = [current.id, *siblings[:2]]
    ids = [run_id for run_id in picked if run_id in by_id][: len(chart.COLOURS)]
    ids = st.multiselect(
        "Runs",
        by_id,
        format_func=lambda run_id: by_id[run_id].name,
        max_selections=len(chart.COLOURS),
        label_visibility="collapsed",
        **session.bind("compared", ids, partial(compare_runs, current.id), current.id),
    )
    if len(chosen := [by_id[run_id] for run_id in ids]) < 2:
        st.info(
            "Pick two or more runs. To make another, change a setting on Train and start again."
        )
    if not chosen:
        return
    traces = [
        trace
        for run, colour in zip(chosen, chart.COLOURS, strict=False)
        for trace in _traces(run, colour)
    ]
    chart.show(traces, curves.layout(), "comparison", "The runs' curves, overlaid", 300)
    st.write("Solid lines are validation, and dotted ones are training.")
    if found := verdict(chosen):
        show_verdict(found)
    _table(chosen)


def _traces(run: Run, colour: str) -> Iterator[dict[str, Any]]:
    history = run.history
    for split, dashes in (("train", {"dash": "dot", "width": 1.2}), ("validation", {})):
        points = history.curve(split, whole=True)
        for metric, axis in (("accuracy", ""), ("loss", "2")):
            yield {
                "name": html.escape(run.name, quote=False),
                "legendgroup": run.id,
                "showlegend": (split, metric) == ("validation", "accuracy"),
                "mode": "lines" if len(points) > 1 else "markers",
                "x": [point.epoch for point in points],
                "y": [round(getattr(point, metric), 4) for point in points],
                "xaxis": f"x{axis}",
                "yaxis": f"y{axis}",
                "line": {"color": colour, **dashes},
                "hoverinfo": "x+y+name",
            }


def show_verdict(found: Verdict) -> None:
    if len(found.leaders) == 1:
        st.success(literal(found.sentence), icon=":material/trophy:")
    else:
        st.info(literal(found.sentence), icon=":material/balance:")


def _table(runs: Sequence[Run]) -> None:
    rows, is_unfair = [], False
    for split in _SCORED_SPLITS:
        letters = image_set_letters(runs, split)
        is_unfair |= any(letters)
        scores = (run.scores[split].brief() if split in run.scores else "-" for run in runs)
        marked = (
            f"{score}, image set {letter}" if letter else score
            for score, letter in zip(scores, letters, strict=True)
        )
        rows.append([f"{split.title()} accuracy", *marked])
    rows.append(["Parameters", *(f"{run.model.architecture.parameters:,}" for run in runs)])
    rows.append(["Time", *(duration(o.seconds) if (o := run.outcome) else "-" for run in runs)])
    rows += [[title, *map(setting_text, values)] for title, values in differences(runs).items()]
    if is_unfair:
        st.warning(
            "These runs were scored on different images or labels, so the scores in the table "
            "can't be compared. Those with the same letter were scored on the same images.",
            icon=":material/warning:",
        )
    st.html(markup.table(["", *(run.name for run in runs)], rows))
