import streamlit as st

from classifier.inference.predictor import Predictor
from ui import first_steps, prediction_view, session

runs = [run for run in session.runs() if run.files.manifest.exists()]
if not runs:
    st.title("Predict", anchor=False)
    first_steps.no_model()
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Predict", anchor=False, width="content")
    run = session.run_picker(runs)
predictor = Predictor(run)

uploads = st.file_uploader(
    "Drop one image, many, or a zip",
    accept_multiple_files=True,
    key="photos",
    help="Photos in any common format. They are not stored unless you add them to the dataset.",
)
if uploads:
    prediction_view.of_uploads(predictor, run, uploads)
else:
    prediction_view.of_dataset(predictor, run)
