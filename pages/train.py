import streamlit as st

from ui import first_steps, session
from ui.train import augmentation_view, run_list, run_view, settings_form, sweep_view
from ui.train.draft import Draft, follow_class_link
from ui.train.network import view as network_view
from ui.train.state import TrainTab
from ui.widgets import chart, errors, scrolling

with st.container():
    follow_class_link()
dataset = session.current_dataset()
run = run_view.run_for(dataset)
if dataset is None and run is None:
    st.title("Train", anchor=False)
    first_steps.no_dataset()
    st.stop()

controls, stage = st.columns([1, 2.3], gap="medium")
draft = Draft.of_session(dataset, run) if dataset and dataset.is_trainable else None

with controls:
    st.title("Train", anchor=False)
    if draft:
        settings_form.show(draft)
        draft.keep_in_address()
    elif dataset:
        first_steps.too_few_images(dataset)
    else:
        first_steps.no_dataset()

of_draft = {
    TrainTab.NETWORK: network_view.show,
    TrainTab.AUGMENTATION: augmentation_view.show,
    TrainTab.TRY_SEVERAL: sweep_view.show,
}
with stage, st.container(key="stage"):
    tabs = [TrainTab.TRAINING, *(of_draft if draft else ()), TrainTab.PAST_RUNS]
    tab, body = session.tabs(tabs, TrainTab.NETWORK if draft and not run else TrainTab.TRAINING)
    with body:
        if tab == TrainTab.TRAINING:
            with errors.shown():
                run_view.show(run)
        elif tab == TrainTab.PAST_RUNS:
            run_list.show()
        elif draft:
            of_draft[tab](draft)

chart.preload()
if run and run.is_active:
    scrolling.reveal("stage", run.id)
