"""A model's figures on one set of images."""

import streamlit as st

from classifier.core.markup import Html
from classifier.core.text import percent
from classifier.data.store.dataset import list_datasets
from classifier.evaluation import report, tables
from classifier.evaluation.metrics import Evaluation
from classifier.inference import scoring
from classifier.inference.calibration import MIN_IMAGES
from classifier.inference.predictor import saved_model
from classifier.runs.run import Run
from ui import menus, session
from ui.evaluate import threshold_view
from ui.evaluate.state import SCORED_ON
from ui.server import links
from ui.train import run_view
from ui.widgets import downloads, scores
from ui.widgets.text import literal

_OWN_TITLES = {"test": "Test images", "validation": "Validation images"}


def chosen_evaluation(run: Run) -> Evaluation:
    """Draws the menu of image sets, and the report's button."""
    datasets = {dataset.id: dataset for dataset in list_datasets(run.workspace)}
    others = {key: dataset for key, dataset in datasets.items() if key != run.info.dataset_id}
    splits = {str(split): split for split in scoring.own_splits(run)}
    titles = {split: _OWN_TITLES[split] for split in splits}
    if run.scores["validation"].is_cross_validated:
        titles["validation"] = "Cross-validation"
    titles |= {key: f"Dataset: {dataset.name}" for key, dataset in others.items()}
    on = SCORED_ON.get() if SCORED_ON.get() in titles else next(iter(titles))
    menus.menu(SCORED_ON, "Scored on", titles, on, label_visibility="collapsed")
    dataset = others.get(on)

    def evaluate() -> scoring.ScoredImages:
        with session.progress_bar() as progress:
            if dataset:
                return scoring.score_dataset(run, dataset, progress)
            return scoring.score_split(run, splits[on])

    has_own_dataset = run.info.dataset_id in datasets
    version = run.id, saved_model(run).saved, on, dataset and dataset.version, has_own_dataset
    result = Evaluation(session.remembered("scored", version, evaluate), run.classes, run.threshold)
    downloads.button(
        "Download the report",
        f"{run.name}.html",
        lambda file: file.write(report.as_html(run, result).encode()),
    )
    return result


def show(run: Run, result: Evaluation) -> None:
    score = result.score
    low, high = map(percent, score.headline_interval)
    with st.grid(4, min_column_width=150):
        images = result.scored
        is_own = not images.dataset or images.dataset.id == run.info.dataset_id
        scores.metric(score, images.title if is_own else "")
        st.metric(
            "95% confidence interval",
            f"{low} to {high}",
            help="The score on many more pictures like these would very likely be in this range. "
            "More images make it narrower.",
        )
        st.metric(
            "Baseline (guessing)",
            percent(score.headline_baseline),
            help="What a model would score with no learning, by always naming the largest class.",
        )
        st.metric(
            "Calibration error",
            f"{100 * result.calibration_error:.1f} points",
            help="The average gap between how confident the model is and how often it is right. "
            f"Lower is better. Training corrects it, given {MIN_IMAGES} or more validation images.",
        )
    scores.warnings(score)
    st.caption(literal(" ".join(result.describe()[1:])))
    run_view.show_advice(run, score)
    if result.curves:
        threshold_view.show(run, result)
    st.html(tables.per_class(result, _example_of_each_class(result)))
    st.write(
        "**Recall** is the share of a class's images that the model finds. **Precision** is how "
        "often it is right when it names that class. **F1** is high only when both are."
    )


def _example_of_each_class(result: Evaluation) -> dict[str, Html]:
    digests = {example.label: example.digest for example in result.scored.examples}
    return {
        result.classes[label]: links.thumbnail_if_kept(result.scored.dataset, digest)
        for label, digest in digests.items()
    }
