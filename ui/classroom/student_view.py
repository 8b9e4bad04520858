"""A guest's own page: submitting a run, and deleting their data."""

import streamlit as st

from classifier.classroom import handouts, homework, leaderboard
from classifier.classroom.room import tag_of
from classifier.core import quotas
from classifier.core.workspace import MAX_NAME_LENGTH
from ui import menus, session
from ui.classroom import homework_view
from ui.server import access
from ui.widgets import errors
from ui.widgets.text import literal


def show() -> None:
    submitting, data = st.columns(2, gap="medium")
    with submitting, st.card("Submit a run", icon=":material/leaderboard:"):
        _submit()
    with data, st.card("Your data", icon=":material/lock:"):
        _own_data()


def _submit() -> None:
    workspace = session.workspace()
    handed_out = {dataset.id: dataset for dataset in handouts.list_handouts(workspace)}
    runs = {run.id: run for run in session.trained_runs() if run.info.dataset_id in handed_out}
    st.write("Your teacher scores it on test images that you have never seen.")
    for dataset in handed_out.values():
        homework_view.show_rules(dataset, f"Homework on {dataset.name}")
    if not runs:
        st.page_link(
            "pages/train.py",
            label="First, train on a dataset from your teacher",
            icon=":material/monitoring:",
        )
        return
    with st.form("submission", border=False):
        run_id = st.selectbox(
            "Run",
            runs,
            format_func=lambda key: menus.run_title(runs[key]),
            key="run_to_submit",  # Without one, a run that finishes meanwhile would be picked.
        )
        name = st.text_input(
            "Your name, for the leaderboard",
            leaderboard.name_of(workspace),
            max_chars=MAX_NAME_LENGTH,
            key="student_name",
        )
        if st.form_submit_button("Submit", type="primary"):
            with errors.shown(), st.spinner("Scoring it"), session.progress_bar() as progress:
                leaderboard.submit(runs[run_id], name, progress)
    for dataset_id in handed_out:
        if not (sent := leaderboard.submission_of(workspace, dataset_id)):
            continue
        receipt = f"You submitted {sent.run_name} as {sent.student}."
        if objection := sent.objection(homework.rules_for(workspace, dataset_id)):
            errors.warn_of([receipt, "The rules have changed, and it is not ranked.", objection])
        else:
            st.success(literal(receipt), icon=":material/check:")


def _own_data() -> None:
    workspace = session.workspace()
    used, allowed = quotas.used_bytes(workspace) / 1e6, quotas.class_quotas(workspace).disk_mb
    st.write(
        "Your pictures and runs are kept on this server, and only this browser can open them. "
        "The app shows your teacher what you submit, and the names of your runs while they train "
        "or wait."
    )
    st.write(f"Your teacher sees you as student **{tag_of(workspace)}**.")
    st.progress(min(used / allowed, 1.0), f"{used:,.0f} of {allowed:,} MB used")
    if st.button("Delete my data", icon=":material/delete:"):
        _confirm_deletion()


@st.dialog("Delete your data?")
def _confirm_deletion() -> None:
    st.write("All your datasets, runs and submissions will be deleted. This can't be undone.")
    with st.container(horizontal=True):
        if st.button("Delete it all for good", type="primary"):
            workspace = session.workspace()
            access.room().remove(workspace)
            session.forget()
            session.notify("Your datasets, runs and submissions are deleted.")
            st.rerun()
        if st.button("Keep it"):
            st.rerun()
