"""A model's figures on one set of images."""

import streamlit as st

from classifier.core.text import percent
from classifier.data.store.dataset import list_datasets
from classifier.evaluation import report, tables
from classifier.evaluation.metrics import Evaluation
from classifier.inference import exams
from classifier.inference.calibration import MIN_IMAGES
from classifier.inference.predictor import saved_model
from classifier.runs.run import Run
from ui import session
from ui.evaluate.state import SCORED_ON
from ui.train import run_view
from ui.widgets import chart, downloads, scores
from ui.widgets.text import literal

_OWN_TITLES = {"test": "Its test images", "validation": "Its validation images"}


def chosen_evaluation(run: Run) -> Evaluation:
    """Draws the menu of image sets, and the report's button."""
    datasets = {dataset.id: dataset for dataset in list_datasets(run.workspace)}
    others = {key: dataset for key, dataset in datasets.items() if key != run.info.dataset_id}
    splits = {str(split): split for split in exams.own_splits(run)}
    titles = {split: _OWN_TITLES[split] for split in splits}
    titles |= {key: f"Dataset: {dataset.name}" for key, dataset in others.items()}
    on = SCORED_ON.get() if SCORED_ON.get() in titles else next(iter(titles))
    session.menu(SCORED_ON, "Scored on", titles, on, width=220, label_visibility="collapsed")
    dataset = others.get(on)

    def evaluate() -> exams.Exam:
        with session.progress_bar() as progress:
            if dataset:
                return exams.further_exam(run, dataset, progress)
            return exams.own_exam(run, splits[on])

    version = (
        run.id,
        saved_model(run).saved,
        on,
        dataset and dataset.version,
        run.info.dataset_id in datasets,
    )
    result = Evaluation(session.remembered("exam", version, evaluate), run.classes, run.threshold)
    downloads.button(
        "Download the report",
        f"{run.name}.html",
        lambda file: file.write(report.as_html(run, result).encode()),
    )
    return result


def show(run: Run, result: Evaluation) -> None:
    score = result.score
    low, high = map(percent, score.headline_interval)
    calibrated = len(run.examples.splits["validation"]) >= MIN_IMAGES
    with st.grid(4, min_column_width=150):
        scores.metric(score)
        st.metric(
            "95% confidence interval",
            f"{low} to {high}",
            help="Where the true score probably lies. More images narrow it.",
        )
        st.metric(
            "Baseline",
            percent(score.headline_baseline),
            help="The score of always naming the largest class, which takes no learning.",
        )
        st.metric(
            "Calibration error",
            f"{100 * result.calibration_error:.1f} points",
            help="The mean gap between how sure it is and how often it is right. "
            + (
                "It was calibrated on validation."
                if calibrated
                else f"Calibrating takes {MIN_IMAGES} validation images."
            ),
        )
    scores.warnings(score)
    st.caption(literal(" ".join(result.describe()[1:])))
    run_view.show_advice(run, score)
    if result.curves:
        _two_classes(run, result)
    st.html(tables.per_class(result))
    st.caption(
        "**Precision**: when it names the class, how often it is right. **Recall**: how much of "
        "the class it finds. **F1** is high only when both are."
    )


def _two_classes(run: Run, result: Evaluation) -> None:
    curves = result.curves
    assert curves
    negative, positive = result.per_class.values()
    controls, plots = st.columns([1, 2.4], gap="medium", vertical_alignment="center")
    with controls:
        st.slider(
            f"Choose {literal(run.classes[1])} above",
            *(0.01, 0.99),
            format="percent",
            **session.bind("threshold", run.threshold, run.set_threshold, version=run.id),
        )
        st.caption(
            "Lower finds more of it, with more false alarms; the dots show where you are. "
            "Predictions and exports follow. Choose on validation, and keep test for the last word."
        )
        st.markdown(
            f"ROC area **{curves.roc_auc:.3f}**, average precision "
            f"**{curves.average_precision:.3f}**"
        )
    line, dot = (
        {"mode": "lines", "line": {"color": "#6C6FF2"}},
        {"mode": "markers", "marker": {"color": "#D55E00", "size": 11}},
    )
    second, plain = {"xaxis": "x2", "yaxis": "y2"}, {"hoverinfo": "x+y"}
    traces = [
        {"x": curves.false_alarms, "y": curves.found, **line, **plain},
        {"x": [1 - negative.recall], "y": [positive.recall], **dot, **plain},
        {"x": curves.recall, "y": curves.precision, **line, **second, **plain},
        {"x": [positive.recall], "y": [positive.precision], **dot, **second, **plain},
    ]
    axes = {
        "xaxis": "False alarms (ROC)",
        "yaxis": "Found",
        "xaxis2": "Recall",
        "yaxis2": "Precision",
    }
    layout = {
        name: {"title": {"text": title}, "range": [-0.03, 1.03], "tickformat": ".0%"}
        for name, title in axes.items()
    }
    with plots:
        chart.show(
            traces,
            {**layout, "grid": chart.TWO_PANELS, "showlegend": False},
            "roc",
            "ROC and precision-recall curves",
            260,
        )
