"""Past and waiting runs."""

from functools import partial

import streamlit as st

from classifier.core.markup import tag
from classifier.core.text import count
from classifier.jobs.queue import active_runs, delete
from classifier.runs.run import Run, unopened_runs
from ui import session
from ui.train import run_view
from ui.train.state import TrainState, TrainTab
from ui.widgets import errors, manage, paging


def show() -> None:
    busy = bool(active_runs(session.workspace()))
    st.fragment(_runs, run_every=1 if busy else None)(busy)


def _runs(was_busy: bool) -> None:
    if was_busy and not active_runs(session.workspace()):
        st.rerun()
    runs = session.runs()
    errors.warn_of(unopened_runs(session.workspace()))
    if not runs:
        st.info("Runs that you start are kept here.")
    for run in paging.page_of(runs, 6, key="runs"):
        if run.is_damaged:
            with st.container(horizontal=True, border=True, vertical_alignment="center"):
                st.html(tag("div", tag("b", run.name), " is damaged, and can't be opened."))
                manage.rename_or_delete(run, partial(delete, run), "This deletes its model too.")
            continue
        settings, outcome = run.settings, run.outcome
        facts = [
            run.state.capitalize(),
            run.info.dataset_name,
            f"{run.info.created.astimezone():%d %b %H:%M}",
            f"{run.model.input.size} px",
            count((outcome or settings).epochs, "epoch"),
            f"learning rate {settings.learning_rate:g}",
        ]
        score = tag("b", run.scores["validation"].brief("validation")) if run.has_model else ""
        title = tag("div", tag("b", run.name, cls="wb-name"), tag("span", score), cls="wb-row")
        with st.container(horizontal=True, border=True, vertical_alignment="center"):
            st.html(tag("div", title, tag("div", " · ".join(facts), cls="wb-note")))
            # Both change the page beyond this fragment.
            if st.button("Open", key=f"open_{run.id}", on_click=_open, args=(run,)):
                st.rerun()
            if st.button("Copy settings", key=f"copy_{run.id}"):
                run_view.copy_settings(run)
                st.rerun()


def _open(run: Run) -> None:
    session.choose_run(run.id)
    session.state(TrainState).opened_run = run.id
    TrainTab.TRAINING.open()
