from collections.abc import Callable

import streamlit as st

from classifier.data.store.dataset import Dataset, unopened_datasets
from ui import menus, session
from ui.explore import (
    add_dataset,
    class_editor,
    dataset_views,
    edits,
    gallery,
    health_view,
    record_view,
)
from ui.explore.state import ExploreTab
from ui.labelling import label_view
from ui.widgets import errors, manage

errors.warn_of(unopened_datasets(session.workspace()))
class_editor.add_dropped_files()
dataset = session.current_dataset()
if dataset is None or add_dataset.is_open():
    add_dataset.show(has_dataset=dataset is not None)
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Explore", anchor=False, width="content")
    menus.dataset_picker(dataset, label_visibility="collapsed")
    if not dataset.about.handed_out:
        manage.rename_or_delete(dataset, dataset.delete, "Runs trained on it can still predict.")
    st.button("Add a dataset", icon=":material/add:", on_click=add_dataset.open_panel)
    st.space("stretch")
    if st.button(
        "Train on this dataset",
        type="secondary" if ExploreTab.RECORD.is_open else "primary",  # Record has its own.
        icon=":material/arrow_forward:",
        disabled=not dataset.is_trainable,
    ):
        st.switch_page("pages/train.py")

with st.container(horizontal=True, vertical_alignment="center"):
    dataset_views.totals(dataset)
    edits.undo_and_redo(dataset)

views: dict[ExploreTab, Callable[[Dataset], None]] = {
    ExploreTab.LABEL: label_view.show,
    ExploreTab.CLASSES: dataset_views.classes,
    ExploreTab.RECORD: record_view.show,
    ExploreTab.GALLERY: gallery.show,
    ExploreTab.HEALTH_CHECK: health_view.show,
    ExploreTab.SKIPPED_FILES: lambda dataset: dataset_views.skipped_files(dataset.contents.skipped),
}
# The tab stays after the last picture, to say so.
if dataset.about.handed_out or not (dataset.images(None) or ExploreTab.LABEL.is_open):
    del views[ExploreTab.LABEL]
if dataset.about.handed_out:
    del views[ExploreTab.RECORD]
if not dataset.contents.skipped:
    del views[ExploreTab.SKIPPED_FILES]
opens_on_label = ExploreTab.LABEL in views and label_view.is_next_step(dataset)
tab, body = session.tabs(list(views), ExploreTab.LABEL if opens_on_label else ExploreTab.CLASSES)
with body:
    views[tab](dataset)
