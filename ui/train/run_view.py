"""One run: live while it trains, and what to do next when it has ended."""

from functools import partial

import streamlit as st

from classifier.core.markup import tag
from classifier.core.text import duration, percent
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.evaluation.advice import read_curves
from classifier.jobs import queue
from classifier.runs.events import SAVING, History
from classifier.runs.examples import outdated_notice
from classifier.runs.records import Outcome, State
from classifier.runs.run import Run, find_run, runs_on
from classifier.runs.scores import Score
from ui import session
from ui.learning import views
from ui.server import lifespan
from ui.train import curves
from ui.train.draft import Draft, follow
from ui.train.state import TrainState
from ui.widgets import errors, manage, scores
from ui.widgets.text import literal

_REFRESH_SECONDS = {"running": 0.5, "queued": 2.0}
_MEANINGS = {
    "validation": "The share of right answers on images that it did not learn from. Use this "
    "score to compare settings.",
    "test": "The final score, on images that played no part in training or choosing the model.",
}


def run_for(dataset: Dataset | None) -> Run | None:
    """The run to show beside a dataset's form: the chosen one if it belongs, or else the newest."""
    chosen = find_run(session.workspace(), session.RUN.get())
    if chosen and dataset and chosen.info.dataset_id == dataset.id:
        return chosen
    if chosen and chosen.id == session.state(TrainState).opened_run and not _dataset_of(chosen):
        return chosen  # Its dataset was deleted, so it has no form of its own.
    newest = next(iter(runs_on(dataset) if dataset else session.runs()), None)
    if newest:
        session.RUN.keep(newest.id)
    return newest


def _dataset_of(run: Run) -> Dataset | None:
    return find_dataset(run.workspace, run.info.dataset_id)


def show(run: Run | None) -> None:
    if run is None:
        st.info("Press **Start training**, and watch it learn here.")
        return
    state = run.state
    if state in _REFRESH_SECONDS:
        st.fragment(_panel, run_every=_REFRESH_SECONDS[state])(run, state)
        return
    with st.container():  # A fragment makes one too, so the chart stays in its place.
        _panel(run, state)


def show_advice(run: Run, shown: Score | None = None) -> None:
    for advice in read_curves(run, shown):
        icon = ":material/check_circle:" if advice.kind == "healthy" else ":material/lightbulb:"
        remedy = f" **{advice.remedy}**" if advice.remedy else ""
        st.markdown(f"{icon} {advice.reading}{remedy}")


def copy_settings(run: Run) -> None:
    """Put a run's settings, and its dataset if that is still there, into the form."""
    dataset = _dataset_of(run) or session.current_dataset()
    if dataset and dataset.is_trainable:
        session.DATASET.set(dataset.id)
        Draft.of_session(dataset, None).copy_from(run)
        st.toast("Settings copied. Change one, and start again.", icon=":material/content_copy:")


def _panel(run: Run, drawn_as: State) -> None:
    if run.state != drawn_as:
        st.rerun()  # The whole page, which also sets how often this is refreshed.
    history, outcome = run.history, run.outcome
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(tag("div", run.name, cls="wb-name wb-headline"))
        if outcome:
            manage.rename_or_delete(run, partial(queue.delete, run), "This deletes its model too.")
        else:
            stopping = run.files.stop_request.exists()
            st.button(
                "Stopping" if stopping else "Stop",
                key="stop",
                icon=":material/stop:",
                on_click=errors.callback(partial(queue.stop, run)),
                disabled=stopping,
            )
    with st.container():
        if outcome:
            _result(run, outcome)
            _next_steps(run, outcome)
        else:
            _progress(run, history)
    curves.show(run, history)
    if outcome:
        show_advice(run)
    views.learning(run, curves.name_of(run))


def _progress(run: Run, history: History) -> None:
    task, done, total = queue.activity(run, history)
    training = run.state == "running" and not history.stage
    pace = history.pace if training else None
    if pace and history.start:
        epoch = min(int(pace.epoch) + 1, history.start.last_epoch)
        task = f"Epoch {epoch} of {history.start.last_epoch}, on the {history.start.device}"
    elif total and not training:
        task = f"{task}: {done:,} of {total:,}"
    saving = history.stage == SAVING
    st.progress(1.0 if saving else min(done / max(total, 1), 1.0), literal(task))

    def latest(split: str) -> float | None:
        points = history.curve(split, whole=False if split == "train" else None)
        return points[-1].headline if points else None

    is_balanced = any(point.balanced_accuracy is not None for point in history.points)
    measure = "balanced accuracy" if is_balanced else "accuracy"
    with st.grid(5, min_column_width=130):
        st.metric("Training accuracy", percent(latest("train")))
        st.metric(f"Validation {measure}", percent(latest("validation")))
        st.metric("Images per second", f"{pace.images_per_second:,.0f}" if pace else "-")
        st.metric("Time left", duration(pace.seconds_left) if pace else "-")


def _result(run: Run, outcome: Outcome) -> None:
    manifest, message = run.manifest, literal(outcome.message)
    state = outcome.state.capitalize()
    if outcome.state in ("finished", "stopped"):
        badge = "" if outcome.message.startswith(state) else f":green-badge[{state}] "
        kept = f" The saved model is from epoch {round(manifest.epoch, 1):g}." if manifest else ""
        st.markdown(f"{badge}{message}{kept}")
    else:
        st.error(f"**{state}.** {message}", icon=":material/error:")
    if not manifest:
        return
    with st.grid(5, min_column_width=150):
        for split, score in run.scores.items():
            scores.metric(score, split, _MEANINGS[split])
        st.metric("Epochs", outcome.epochs)
    validation, test = run.scores["validation"], run.scores.get("test")
    if test and test.warnings == validation.warnings:
        scores.warnings(validation, "validation and test")
    else:
        for split, score in run.scores.items():
            scores.warnings(score, split)


def train_again_button(run: Run, dataset: Dataset) -> None:
    """Start a new run with this one's settings, on the dataset as it is now."""
    if st.button("Train again", type="primary", icon=":material/replay:"):
        with errors.shown():
            draft = Draft.of_session(dataset, None)
            draft.copy_from(run)
            draft.check_classes()
            follow(queue.train_again(run))
            st.switch_page("pages/train.py")


def _continue(run: Run, outcome: Outcome) -> None:
    notice = None
    if dataset := _dataset_of(run):
        version = run.id, dataset.name, dataset.version
        notice = session.remembered("outdated", version, partial(outdated_notice, run, dataset))
        if notice:
            st.info(literal(notice), width=380)
            train_again_button(run, dataset)
    with st.form("more", border=False):
        left = run.settings.planned_epochs - outcome.epochs
        suggestion = min(left, 1000) if left > 0 else run.settings.further_epochs
        epochs = st.number_input("More epochs", 1, 1000, suggestion)
        if st.form_submit_button("Continue training", type="secondary" if notice else "primary"):
            with errors.shown():
                queue.resume(run, epochs)
                lifespan.dispatcher().advance()
                st.rerun()


def _next_steps(run: Run, outcome: Outcome) -> None:
    with st.container(horizontal=True):
        if run.manifest and st.button("Try it", type="primary", icon=":material/arrow_forward:"):
            st.switch_page("pages/predict.py")
        if run.manifest and st.button("Evaluate", icon=":material/fact_check:"):
            st.switch_page("pages/evaluate.py")
        is_homework = run.workspace.is_guest and (own := _dataset_of(run)) and own.about.handed_out
        if run.manifest and is_homework and st.button("Hand it in", icon=":material/school:"):
            st.switch_page("pages/class.py")
        if outcome.state != "diverged":
            with st.popover("Continue", icon=":material/fast_forward:"):
                _continue(run, outcome)
        st.button(
            "Copy settings",
            icon=":material/content_copy:",
            on_click=errors.callback(partial(copy_settings, run)),
            help="Put this run's settings into the form, to change one and train again.",
        )
