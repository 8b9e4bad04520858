"""Taking away the code that trains a model, and the whole project."""

import streamlit as st

from classifier.core.threads import no_progress
from classifier.data import class_folders
from classifier.data.sources import project_file
from classifier.data.store.dataset import list_datasets
from classifier.runs import projects
from classifier.runs.run import Run
from ui import session
from ui.widgets import downloads


def project(run: Run | None) -> None:
    datasets = {dataset.id: dataset for dataset in list_datasets(session.workspace())}
    if not datasets:
        return
    wanted = run.info.dataset_id if run else session.DATASET.get()
    with st.card("The whole project", icon=":material/folder_zip:", height="content"):
        st.write(
            "A dataset with its edits and runs, in one file. Open it on another computer under "
            "Explore, Add a dataset."
        )
        dataset = datasets.get(wanted) or next(iter(datasets.values()))
        if len(datasets) > 1:
            chosen = st.selectbox(
                "Dataset",
                datasets,
                list(datasets).index(dataset.id),
                lambda key: datasets[key].name,
                key=f"project_of_{wanted}",
                label_visibility="collapsed",
            )
            dataset = datasets[chosen]
        downloads.button(
            "Download the project",
            dataset.name + project_file.SUFFIX,
            lambda file: projects.write(dataset, file, no_progress),
        )
        st.write("Or take only its pictures, as a zip with a folder for each split and class.")
        downloads.button(
            "Download the pictures",
            f"{dataset.name}.zip",
            lambda file: class_folders.write_zip(dataset, file),
        )


def code(run: Run) -> None:
    if not (script := run.model.keras_script()):
        return
    with st.card("The code", icon=":material/code:", height="content"):
        st.write(
            "The same network as a short, plain Keras script, for working on it without the app."
        )
        show_script(script)


def show_script(script: str) -> None:
    with st.container(horizontal=True):
        downloads.button("Download train.py", "train.py", lambda file: file.write(script.encode()))
        with st.popover("Show the code"):
            st.code(script, height=420, width=680)
