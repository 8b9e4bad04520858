"""Past and waiting runs."""

import streamlit as st

from classifier.runs.run import Run
from ui import paging, run_view, session
from ui.markup import tag
from ui.text import percent


def show() -> None:
    runs = session.runs()
    if not runs:
        st.info("Runs that you start are kept here.", icon=":material/info:")
    for run in paging.page_of(runs, 6, key="runs"):
        settings = run.settings
        facts = [
            run.state.capitalize(),
            f"{run.info.created.astimezone():%d %b %H:%M}",
            f"{settings.image_size} px",
            f"{settings.epochs} epochs at {settings.learning_rate:g}",
        ]
        score = tag("b", f"{percent(run.validation_accuracy)} validation") if run.manifest else ""
        title = tag("div", tag("b", run.name, cls="wb-name"), tag("span", score), cls="wb-row")
        with st.container(horizontal=True, border=True, vertical_alignment="center"):
            st.html(tag("div", title, tag("div", " · ".join(facts), cls="wb-note")))
            st.button("Open", key=f"open_{run.id}", on_click=_open, args=(run,))
            st.button(
                "Copy settings", key=f"copy_{run.id}", on_click=run_view.copy_settings, args=(run,)
            )


def _open(run: Run) -> None:
    session.choose("run", run.id)
    session.open_train_tab("Training")
