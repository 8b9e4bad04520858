import streamlit as st

from classifier.inference.predictor import Predictor, predictor_named
from classifier.inference.untrained import IMAGENET, TYPED
from classifier.models.pretrained.bases.catalog import SPATIAL
from classifier.runs.run import Run
from ui import first_steps, menus, session
from ui.capture import camera
from ui.predict import prediction_view, typed_view, uploads
from ui.predict.state import PredictTab
from ui.train import bases_view
from ui.walk import walk_view

UNTRAINED = {
    IMAGENET: "No training: 1,000 everyday things (ImageNet)",
    TYPED: "No training: classes that you type",
}

runs = session.trained_runs(or_training=True)
if not runs and session.RUN.get() not in UNTRAINED:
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
    model = menus.model_picker(runs, UNTRAINED)
run = model if isinstance(model, Run) else None
if model == TYPED:
    with st.container():
        model = typed_view.model_name()
tab, _ = session.tabs(list(PredictTab))
photos = uploads.show()

with st.container(key=f"predict_{tab.name.lower()}"):
    if run and not run.has_model:
        first_steps.wait_for(run)
        st.stop()
    if model == IMAGENET:
        bases_view.prepare(SPATIAL)
    predictor = Predictor.of(run) if run else predictor_named(session.workspace(), str(model))
    if tab == PredictTab.CAMERA:
        camera.live(predictor)
        if run:
            st.page_link("pages/export.py", label="Send it to a friend", icon=":material/share:")
    elif tab == PredictTab.LOOK_INSIDE:
        walk_view.show(predictor, photos)
    elif photos:
        prediction_view.of_uploads(predictor, run, photos)
    elif run:
        prediction_view.of_dataset(predictor, run)
