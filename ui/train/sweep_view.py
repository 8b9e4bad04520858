"""Try several presets, or several values of one setting, and rank the runs."""

from typing import Any

import streamlit as st

from classifier.core import markup
from classifier.core.text import count, duration
from classifier.jobs import sweep
from classifier.models.presets import PRESETS
from classifier.runs.run import Run
from ui import session
from ui.evaluate.state import EvaluateTab, compare_runs
from ui.server import lifespan
from ui.train import knobs
from ui.train.draft import Draft
from ui.widgets import errors


def show(draft: Draft) -> None:
    ways = ("Presets", "Values of one setting")
    way = st.segmented_control(
        "Try",
        ways,
        default=ways[0],
        required=True,
        label_visibility="collapsed",
        key="sweep_way",
        persist_state="session",
    )
    with errors.shown():
        trials = _presets(draft) if way == ways[0] else _values(draft)
        seconds = sweep.total_seconds(draft.dataset, trials)
        with st.container(horizontal=True, vertical_alignment="center"):
            label = f"Queue {count(len(trials), 'run')}"
            busy = any(run.is_active for run in sweep.latest(draft.dataset))
            clicked = st.button(
                label,
                key="queue_sweep",
                icon=":material/playlist_add:",
                disabled=len(trials) < 2 or busy,
            )
            st.caption(
                f"About {duration(seconds)} in all." if len(trials) > 1 else "Choose two or more."
            )
        if clicked:
            sweep.submit(draft.dataset, trials)
            lifespan.dispatcher().advance()
            st.rerun()
    busy = any(run.is_active for run in sweep.latest(draft.dataset))
    st.fragment(_leaderboard, run_every=1 if busy else None)(draft, busy)


def _presets(draft: Draft) -> sweep.Trials:
    chosen = st.pills(
        "Presets",
        PRESETS,
        selection_mode="multi",
        label_visibility="collapsed",
        wrap=True,
        key="sweep_presets",
        persist_state="session",
    )
    if draft.changes:
        known = draft.settings.knobs()
        titles = ", ".join(
            known[name].title.lower() if name in known else name for name in draft.changes
        )
        st.write(f"Each preset gets your changes in the form, where it has the setting: {titles}.")
    return sweep.of_presets(draft.dataset, chosen, draft.changes)


def _values(draft: Draft) -> sweep.Trials:
    usable = draft.settings.knobs()
    left, right = st.columns([1, 2])
    name = left.selectbox(
        "Setting",
        usable,
        list(usable).index("learning_rate"),
        lambda n: usable[n].title,
        key="sweep_setting",
        persist_state="session",
    )
    knob, values = usable[name], list[Any]()
    if knob.choices:
        values = right.multiselect(
            "Values",
            knob.choices,
            format_func=knobs.choice_title,
            key=f"values_{name}",
            persist_state="session",
        )
    elif knob.kind is bool:
        values = [False, True]
    else:
        typed = right.text_input(
            "Values",
            placeholder="Such as: 0.001, 0.01, 0.1",
            key=f"values_{name}",
            persist_state="session",
        )
        values = sweep.split_values(typed, knob.kind)
    return sweep.of_values(draft.dataset, draft.preset, draft.changes, name, values)


def _leaderboard(draft: Draft, was_busy: bool) -> None:
    runs = sweep.latest(draft.dataset)
    if was_busy and not any(run.is_active for run in runs):
        st.rerun()
    if not runs:
        return

    def row(place: int, run: Run) -> tuple[object, ...]:
        seconds = duration(outcome.seconds) if (outcome := run.outcome) else "-"
        score = run.scores["validation"].brief() if run.has_model else "-"
        return place, run.name, score, seconds, run.state.capitalize()

    rows = (row(place, run) for place, run in enumerate(runs, start=1))
    st.html(markup.table(("Place", "Run", "Validation", "Time", "State"), rows))
    if not was_busy and st.button("Compare them", icon=":material/stacked_line_chart:"):
        session.choose_run(runs[0].id)
        compare_runs(runs[0].id, [run.id for run in runs])
        EvaluateTab.COMPARE.open()
        st.switch_page("pages/evaluate.py")
