import streamlit as st

from ui import first_steps, menus, session
from ui.export import export_view, model_view

runs = session.trained_runs(or_training=True)
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Export", anchor=False, width="content")
    run = menus.run_picker(runs) if runs else None

model, rest = st.columns([3, 2], gap="medium")
with rest:
    export_view.project(run)
    if run:
        export_view.code(run)
with model:
    if not run:
        first_steps.no_model("Exporting")
    elif run.has_model:
        model_view.show(run)
    else:
        first_steps.wait_for(run)
