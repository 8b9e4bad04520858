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
from ui.evaluate import threshold_view
from ui.evaluate.state import SCORED_ON
from ui.train import run_view
from ui.widgets import downloads, scores
from ui.widgets.text import literal

_OWN_TITLES = {"test": "Test images", "validation": "Validation images"}


def chosen_evaluation(run: Run) -> Evaluation:
    """Draws the menu of image sets, and the report's button."""
    datasets = {dataset.id: dataset for dataset in list_datasets(run.workspace)}
    others = {key: dataset for key, dataset in datasets.items() if key != run.info.dataset_id}
    splits = {str(split): split for split in exams.own_splits(run)}
    titles = {split: _OWN_TITLES[split] for split in splits}
    titles |= {key: f"Dataset: {dataset.name}" for key, dataset in others.items()}
    on = SCORED_ON.get() if SCORED_ON.get() in titles else next(iter(titles))
    session.menu(SCORED_ON, "Scored on", titles, on, label_visibility="collapsed")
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
        threshold_view.show(run, result)
    st.html(tables.per_class(result))
    st.caption(
        "**Precision**: when it names the class, how often it is right. **Recall**: how much of "
        "the class it finds. **F1** is high only when both are."
    )
