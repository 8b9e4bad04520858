"""Homework: the teacher's form, the rules as students see them, and the leaderboard."""

import streamlit as st

from classifier.classroom import handouts, homework, leaderboard
from classifier.classroom.leaderboard import Standing, Submission
from classifier.core import markup
from classifier.core.markup import tag
from classifier.data.store.dataset import Dataset
from ui import menus, session
from ui.widgets import downloads, errors
from ui.widgets.text import literal

_NO_BASELINE, _SAME_BASELINE = "none", "same"
_COLUMNS = ("Place", "Student", "Test", "Against the baseline", "Validation", "Parameters", "Run")


def forms() -> None:
    given = handouts.list_handouts(session.workspace())
    if not given:
        st.info("Hand out a dataset first. Then set its rules here.")
        return
    st.write("Students see these rules on Train. Only runs that keep to them are ranked.")
    for handout in given:
        with st.form(f"homework_{handout.id}"):
            st.subheader(literal(handout.name), anchor=False)
            _form(handout)


def _form(handout: Dataset) -> None:
    host = session.workspace()
    rules = homework.rules_for(host, handout.id)
    runs = {r.id: r for r in session.trained_runs() if r.info.dataset_id == handout.about.origin}
    names = {_NO_BASELINE: "No baseline"} | {key: menus.run_title(r) for key, r in runs.items()}
    if baseline := leaderboard.baseline_of(host, handout.id):
        names = {_SAME_BASELINE: f"Keep {baseline.run_name}"} | names
    left, right = st.columns(2)
    choice = left.selectbox(
        "Baseline run",
        names,
        format_func=names.__getitem__,
        key=f"baseline_{handout.id}",
        help="One of your own runs on this dataset, for students to beat. They see its validation "
        "score. Train one first, if none is listed.",
    )
    budget = right.number_input(
        "Parameter budget",
        min_value=1,
        value=rules.max_parameters,
        step=10_000,
        placeholder="No limit",
        key=f"budget_{handout.id}",
        help="The most parameters that a model may have, with those of a pretrained base.",
    )
    allows_pretrained = st.toggle(
        "Allow pretrained bases", rules.allows_pretrained, key=f"pretrained_{handout.id}"
    )
    if st.form_submit_button("Set the homework", type="primary", key=f"set_{handout.id}"):
        with errors.shown(), session.progress_bar() as progress:
            if choice != _SAME_BASELINE:
                leaderboard.set_baseline(host, handout.id, runs.get(choice), progress)
            rules = homework.Rules(max_parameters=budget, allows_pretrained=allows_pretrained)
            homework.set_rules(host, handout.id, rules)
    show_rules(handout, "Students see")


def show_rules(dataset: Dataset, title: str = "Homework") -> None:
    """Shows nothing for a dataset without homework. The baseline's test score stays secret."""
    sentences = homework.rules_for(session.workspace(), dataset.id).sentences
    if baseline := leaderboard.baseline_of(session.workspace(), dataset.id):
        sentences.append(
            f"The baseline to beat is '{baseline.run_name}', with {baseline.parameters:,} "
            f"parameters. Its validation score is {baseline.brief('validation')}."
        )
    if sentences:
        st.info(f"**{literal(title)}:** {literal(' '.join(sentences))}", icon=":material/school:")


@st.fragment(run_every=3)
def leaderboards() -> None:
    st.write("Students submit a run on their Class page. Only you see its test score.")
    for handout in handouts.list_handouts(session.workspace()):
        _leaderboard(handout)


def _leaderboard(handout: Dataset) -> None:
    host = session.workspace()
    rows = leaderboard.standings(host, handout.id)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(literal(handout.name), anchor=False)
        downloads.button(
            f"Download {handout.name} as CSV",
            f"{handout.name} leaderboard.csv",
            lambda file: file.write(leaderboard.as_csv(rows)),
        )
    if sentences := homework.rules_for(host, handout.id).sentences:
        st.write(" ".join(sentences))
    baseline = leaderboard.baseline_of(host, handout.id)
    st.html(markup.table((*_COLUMNS, "Tries"), (_cells(row, baseline) for row in rows)))


def _cells(row: Standing, baseline: Submission | None) -> tuple[object, ...]:
    sent, lead = row.submission, "-"
    if row.objection:
        lead = tag("span", f"Not ranked. {row.objection}", cls="wb-flag")
    elif baseline and row.tag:
        lead = f"{100 * (sent.headline - baseline.headline):+.1f} points"
    return (
        row.place or "-",
        f"{sent.student} ({row.tag})" if row.tag else tag("b", sent.student),
        sent.brief("test"),
        lead,
        sent.brief("validation"),
        sent.parameters or "-",
        sent.run_name,
        sent.tries if row.tag else "-",
    )
