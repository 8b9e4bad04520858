import streamlit as st

from ui import (
    augmentation_view,
    chart,
    first_steps,
    network_view,
    run_list,
    run_view,
    session,
    settings_form,
)
from ui.draft import Draft

run = session.current_run()
dataset = session.current_dataset()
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
    elif dataset:
        first_steps.too_few_images(dataset)
    else:
        first_steps.no_dataset()

with stage, st.container(key="stage"):
    training, network, augmentation, past = session.train_tabs(has_run=run is not None)
    if training.open:
        with training:
            run_view.show(run)
    if network.open and draft:
        with network:
            network_view.show(draft)
    if augmentation.open and draft:
        with augmentation:
            augmentation_view.show(draft)
    if past.open:
        with past:
            run_list.show()

chart.preload()
