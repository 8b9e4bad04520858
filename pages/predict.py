import streamlit as st

from classifier.inference.predictor import IMAGENET, Predictor, predictor_named
from classifier.runs.run import Run
from ui import first_steps, session
from ui.capture import camera
from ui.predict import prediction_view, uploads
from ui.predict.state import PredictTab
from ui.train import bases_view
from ui.walk import walk_view

runs = session.trained_runs(or_training=True)
if not runs and session.RUN.get() != IMAGENET:
    st.title("Predict", anchor=False)
    first_steps.no_model("Predicting").button(
        "Or classify a photo now, with no training",
        icon=":material/bolt:",
        on_click=session.RUN.set,
        args=(IMAGENET,),
    )
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Predict", anchor=False, width="content")
    model = session.model_picker(runs, {IMAGENET: "1,000 everyday things (ImageNet), no training"})
run = model if isinstance(model, Run) else None
tab, _ = session.tabs(list(PredictTab))
photos = uploads.show()

with st.container(key=f"predict_{tab.name.lower()}"):
    if run and not run.has_model:
        first_steps.wait_for(run)
        st.stop()
    if not run:
        bases_view.prepare_imagenet()
    predictor = Predictor.of(run) if run else predictor_named(session.workspace(), IMAGENET)
    if tab == PredictTab.CAMERA:
        camera.live(run)
        if run:
            st.page_link("pages/export.py", label="Send it to a friend", icon=":material/share:")
    elif tab == PredictTab.LOOK_INSIDE:
        walk_view.show(predictor, photos)
    elif photos:
        prediction_view.of_uploads(predictor, run, photos)
    elif run:
        prediction_view.of_dataset(predictor, run)
