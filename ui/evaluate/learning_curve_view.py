"""Would more pictures help?"""

import streamlit as st

from classifier.core import markup
from classifier.core.text import percent
from classifier.evaluation.learning_curve import LearningCurve, learning_curve
from classifier.runs.run import Run
from ui import session
from ui.server import lifespan
from ui.widgets import chart
from ui.widgets.text import literal

_CLASSES_SHOWN = 10
_ASKED_FOR = session.Parameter("curve", page="evaluate")


def show(run: Run) -> None:
    if _ASKED_FOR.get() != run.id:
        st.write(
            "A **learning curve** shows the score as more and more of your pictures are used. If "
            "it is still rising at the end, more pictures should help."
        )
        st.button(
            "Would more pictures help?",
            type="primary",
            icon=":material/trending_up:",
            on_click=lambda: _ASKED_FOR.set(run.id),
        )
        return

    def measure() -> LearningCurve:
        with session.progress_bar() as progress:
            return learning_curve(run, progress, lifespan.dispatcher().local)

    with st.container():
        curve = session.remembered("learning_curve", (run.id, run.dataset().version), measure)
    st.subheader(curve.answer, anchor=False)
    if curve.is_optimistic:
        st.warning(
            "One class comes from only one or two recordings or scenes, so these scores are too "
            "high. Pictures of other scenes would help, whatever the curve says.",
            icon=":material/warning:",
        )
    plot, classes = st.columns([1.4, 1], gap="medium")
    with plot:
        _chart(curve)
    with classes:
        if curve.neediest:
            names = ", ".join(f"**{literal(each.name)}**" for each in curve.neediest)
            st.write(f"Most in need of pictures: {names}.")
        rows = (
            (each.name, each.images, percent(each.missed_with_half), percent(each.missed))
            for each in curve.classes[:_CLASSES_SHOWN]
        )
        titles = "Class", "Pictures", "Errors with half of them", "Errors with all"
        st.html(markup.table(titles, rows))
    caveat = "" if run.model.bases else " Your own CNN needs more pictures to score as well."
    st.write(
        "The band is the 95% confidence interval. The curve is for a quick classifier on a "
        f"pretrained base, so its scores can differ from this model's.{caveat}"
    )


def _chart(curve: LearningCurve) -> None:
    values, lows, highs = zip(*curve.scores, strict=True)
    edge: dict[str, object] = {
        "x": curve.sizes,
        "mode": "lines",
        "line": {"width": 0},
        "hoverinfo": "skip",
    }
    line = {"mode": "lines+markers", "line": {"color": "#6C6FF2"}, "hoverinfo": "x+y"}
    traces: list[dict[str, object]] = [
        {"y": lows, **edge},
        {"y": highs, **edge, "fill": "tonexty", "fillcolor": "rgba(108, 111, 242, 0.2)"},
        {"x": curve.sizes, "y": values, **line},
    ]
    layout = {
        "xaxis": {"title": {"text": "Training pictures"}, "type": "log", "tickvals": curve.sizes},
        "yaxis": {"title": {"text": "Balanced accuracy"}, "tickformat": ".1~%"},
        "showlegend": False,
    }
    chart.show(traces, layout, "learning_curve", "Accuracy against training pictures", 320)
