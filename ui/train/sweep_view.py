"""Try several presets, depths, widths or values of one setting, and rank the runs."""

from functools import partial
from typing import Any

import streamlit as st

from classifier.core import markup
from classifier.core.errors import SettingsError
from classifier.core.text import count, duration
from classifier.evaluation import comparison
from classifier.jobs import sweep
from classifier.models.cnn.settings import MAX_BLOCKS, CnnSettings
from classifier.models.kinds import design_for
from classifier.models.presets import PRESETS
from classifier.runs.run import Run
from ui import session
from ui.evaluate import compare_view
from ui.evaluate.state import EvaluateTab, compare_runs
from ui.server import lifespan
from ui.train import bases_view, knobs
from ui.train.draft import Draft
from ui.widgets import errors

_WIDTHS = {0.25: "A quarter", 0.5: "Half", 1: "As it is", 2: "Double", 4: "Four times"}
_pick_several = partial(st.pills, selection_mode="multi", wrap=True)


def _kept(key: str) -> dict[str, Any]:
    """Options for a widget that keeps its value while another tab is open."""
    return {"key": key, "persist_state": "session"}


def show(draft: Draft) -> None:
    ways = {
        "Presets": _presets,
        "Depth": _depths,
        "Width": _widths,
        "Values of one setting": _values,
    }
    st.write("Choose what to vary. Each choice is trained in turn, and the results are ranked.")
    way = st.segmented_control(
        "Try",
        ways,
        default="Presets",
        required=True,
        label_visibility="collapsed",
        **_kept("sweep_way"),
    )
    with errors.shown():
        trials = ways[way](draft)
        seconds = sweep.total_seconds(draft.dataset, trials)
        with st.container(horizontal=True, vertical_alignment="center"):
            label = f"Queue {count(len(trials), 'run')}" if trials else "Queue the runs"
            models = (design_for(draft.dataset, settings) for _, settings in trials.values())
            label = bases_view.asking_to_download(label, (b for m in models for b in m.bases))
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
    chosen = _pick_several(
        "Presets",
        PRESETS,
        format_func=lambda name: PRESETS[name].title,
        label_visibility="collapsed",
        **_kept("sweep_presets"),
    )
    if draft.changes:
        known = draft.settings.knobs()
        titles = ", ".join(
            known[name].title.lower() if name in known else name for name in draft.changes
        )
        st.write(f"Your changes apply to each preset, where it has the setting: {titles}.")
    return sweep.of_presets(draft.dataset, chosen, draft.changes)


def _depths(draft: Draft) -> sweep.Trials:
    settings = _own_network(draft)
    depths = _pick_several(
        f"Blocks (the form has {len(settings.blocks)})",
        range(1, MAX_BLOCKS + 1),
        help="Fewer drops the last blocks. More adds copies of the last one, without pooling.",
        **_kept("sweep_depths"),
    )
    return sweep.of_depths(draft.preset, settings, depths)


def _widths(draft: Draft) -> sweep.Trials:
    settings = _own_network(draft)
    factors = _pick_several(
        "Filters in every block", _WIDTHS, format_func=_WIDTHS.__getitem__, **_kept("sweep_widths")
    )
    return sweep.of_widths(draft.preset, settings, factors)


def _own_network(draft: Draft) -> CnnSettings:
    if not isinstance(settings := draft.settings, CnnSettings):
        raise SettingsError(
            "A pretrained base has a fixed depth and width. Pick a preset such as cnn in the form."
        )
    return settings


def _values(draft: Draft) -> sweep.Trials:
    usable = draft.settings.knobs()
    left, right = st.columns([1, 2])
    name = left.selectbox(
        "Setting",
        usable,
        list(usable).index("learning_rate"),
        lambda n: usable[n].title,
        **_kept("sweep_setting"),
    )
    knob, values = usable[name], list[Any]()
    if knob.choices:
        values = right.multiselect(
            "Values", knob.choices, format_func=knobs.choice_title, **_kept(f"values_{name}")
        )
    elif knob.kind is bool:
        values = [False, True]
    else:
        typed = right.text_input(
            "Values", placeholder="Such as: 0.001, 0.01, 0.1", **_kept(f"values_{name}")
        )
        values = sweep.split_values(typed, knob.kind)
    return sweep.of_values(draft.dataset, draft.preset, draft.changes, name, values)


def _leaderboard(draft: Draft, was_busy: bool) -> None:
    runs = sweep.latest(draft.dataset)
    if was_busy and not any(run.is_active for run in runs):
        st.rerun()
    if not runs:
        return

    # A run that is still training may yet overtake the others.
    verdict = None if was_busy else comparison.verdict([run for run in runs if run.has_model])
    level = [run.id for run in verdict.leaders] if verdict else []

    def row(place: int, run: Run) -> tuple[object, ...]:
        seconds = duration(outcome.seconds) if (outcome := run.outcome) else "-"
        score = run.scores["validation"].brief() if run.has_model else "-"
        shown = "Joint 1" if len(level) > 1 and run.id in level else str(place)
        parameters = run.model.architecture.parameters
        return shown, run.name, score, parameters, seconds, run.state.capitalize()

    if verdict:
        compare_view.show_verdict(verdict)
        runs = [*verdict.leaders, *(run for run in runs if run.id not in level)]
    rows = (row(place, run) for place, run in enumerate(runs, start=1))
    st.html(markup.table(("Place", "Run", "Validation", "Parameters", "Time", "State"), rows))
    if not was_busy and st.button("Compare them", icon=":material/stacked_line_chart:"):
        session.choose_run(runs[0].id)
        compare_runs(runs[0].id, [run.id for run in runs])
        EvaluateTab.COMPARE.open()
        st.switch_page("pages/evaluate.py")
