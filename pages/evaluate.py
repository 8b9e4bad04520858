import streamlit as st

from ui import first_steps, menus, session
from ui.evaluate import compare_view, learning_curve_view, map_view, mistakes_view, scores_view
from ui.evaluate.state import EvaluateTab

runs = session.trained_runs(or_training=True)
if not runs:
    st.title("Evaluate", anchor=False)
    first_steps.no_model("Evaluating")
    st.stop()

header = st.container(horizontal=True, vertical_alignment="bottom")
with header:
    st.title("Evaluate", anchor=False, width="content")
    run = menus.run_picker(runs)
if not run.has_model:
    first_steps.wait_for(run)
    st.stop()

tab, body = session.tabs(list(EvaluateTab))
with header:
    result = scores_view.chosen_evaluation(run)
with body:
    match tab:
        case EvaluateTab.SCORES:
            scores_view.show(run, result)
        case EvaluateTab.MISTAKES:
            mistakes_view.show(run, result)
        case EvaluateTab.WRONG_LABELS:
            mistakes_view.wrong_labels(run)
        case EvaluateTab.MORE_PICTURES:
            learning_curve_view.show(run)
        case EvaluateTab.MAP:
            map_view.show(run)
        case EvaluateTab.COMPARE:
            compare_view.show(run, [each for each in runs if each.has_model])
