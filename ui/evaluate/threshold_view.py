"""For two classes: trade misses against false alarms."""

import streamlit as st

from classifier.evaluation import threshold
from classifier.evaluation.metrics import Curves, Evaluation
from classifier.evaluation.threshold import THRESHOLDS, TradeOff
from classifier.runs.run import Run
from ui import session
from ui.evaluate.state import POSITIVE_CLASS
from ui.widgets import chart, errors
from ui.widgets.text import literal


def show(run: Run, result: Evaluation) -> None:
    positive = POSITIVE_CLASS.get()
    if positive not in run.classes:
        positive = threshold.likely_positive(run)
    trade_off = TradeOff.at(run.threshold, result.scored, run.classes, positive)
    curves = result.curves_for(positive)
    with st.container(border=True):
        st.subheader(literal(trade_off.sentence), anchor=False)
        st.write(literal(f"{trade_off.caution} Predictions and exports use the threshold below."))
        controls, plots = st.columns([1, 1.8], gap="medium")
        with controls:
            _controls(run, positive)
        with plots:
            _chart(curves, trade_off, result.per_class[positive].precision)
            st.markdown(
                f"The area under the ROC curve is **{curves.roc_auc:.3f}**, and average precision "
                f"is **{curves.average_precision:.3f}**. The dots mark the threshold."
            )


def _controls(run: Run, positive: str) -> None:
    binding = session.bind("positive", positive, POSITIVE_CLASS.set, version=run.id)
    st.selectbox("The class that must not be missed", run.classes, **binding)

    def limit_misses() -> None:
        chosen_class, limit = st.session_state[binding["key"]], st.session_state["most_misses"]
        POSITIVE_CLASS.set(chosen_class)
        chosen = threshold.choose(run, chosen_class, limit)
        run.set_threshold(chosen.threshold)
        if not chosen.misses_at_most(limit):
            session.notify("No threshold misses so few on validation. This one comes closest.")

    with (
        st.form("misses", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.number_input(
            "Misses allowed, in 100",
            min_value=0.0,
            max_value=100.0,
            value=1.0,
            step=1.0,
            format="%g",
            key="most_misses",
            help="It picks the threshold with the fewest false alarms that keeps to this on the "
            "validation images. The test images, if there are any, then show how well it holds.",
        )
        st.form_submit_button("Set the threshold", on_click=errors.callback(limit_misses))

    def either_way(probability: float) -> float:
        """A run's threshold is on its second class."""
        return probability if positive == run.classes[1] else round(1 - probability, 6)

    def slide(probability: float) -> None:
        POSITIVE_CLASS.set(positive)
        run.set_threshold(either_way(probability))

    st.slider(
        f"Threshold for {literal(positive)}",
        THRESHOLDS[0],
        THRESHOLDS[-1],
        format="percent",
        help="The model gives this class when its probability is above the threshold. A lower "
        "one finds more of the class, with more false alarms.",
        **session.bind("threshold", either_way(run.threshold), slide, version=(run.id, positive)),
    )


def _chart(curves: Curves, trade_off: TradeOff, precision: float) -> None:
    line = {"mode": "lines", "line": {"color": "#6C6FF2"}, "hoverinfo": "x+y"}
    dot = {"mode": "markers", "marker": {"color": "#D55E00", "size": 11}, "hoverinfo": "x+y"}
    second = {"xaxis": "x2", "yaxis": "y2"}
    found = 1 - trade_off.missed / trade_off.positives
    traces = [
        {"x": curves.false_alarms, "y": curves.recall, **line},
        {"x": [trade_off.false_alarms / trade_off.negatives], "y": [found], **dot},
        {"x": curves.recall, "y": curves.precision, **line, **second},
        {"x": [found], "y": [precision], **dot, **second},
    ]
    axes = {
        "xaxis": "False positive rate",
        "yaxis": "True positive rate",
        "xaxis2": "Recall",
        "yaxis2": "Precision",
    }
    layout = {
        name: {"title": {"text": title}, "range": [-0.03, 1.03], "tickformat": ".0%"}
        for name, title in axes.items()
    }
    panels = {**layout, "grid": chart.TWO_PANELS, "showlegend": False}
    chart.show(traces, panels, "roc", "ROC and precision-recall curves", 240)
