import streamlit as st

from ui import first_steps, session
from ui.evaluate import compare_view, map_view, mistakes_view, scores_view

runs = session.trained_runs(or_training=True)
if not runs:
    st.title("Evaluate", anchor=False)
    first_steps.no_model("Evaluating")
    st.stop()

header = st.container(horizontal=True, vertical_alignment="bottom")
with header:
    st.title("Evaluate", anchor=False, width="content")
    run = session.run_picker(runs)
if not run.has_model:
    first_steps.wait_for(run)
    st.stop()

title, body = session.tabs("evaluate", ["Scores", "Mistakes", "Wrong labels", "Map", "Compare"])
if title in ("Scores", "Mistakes"):
    with header:
        result = scores_view.chosen_evaluation(run)
with body:
    match title:
        case "Scores":
            scores_view.show(run, result)
        case "Mistakes":
            mistakes_view.show(run, result)
        case "Wrong labels":
            mistakes_view.wrong_labels(run)
        case "Map":
            map_view.show(run)
        case "Compare":
            compare_view.show(run, [each for each in runs if each.has_model])
