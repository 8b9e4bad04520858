"""From the mistakes straight to fixing the labels, and training again."""

from collections.abc import Mapping

import streamlit as st

from classifier.core import markup
from classifier.core.markup import SPLIT_TITLES, Html
from classifier.core.text import count
from classifier.data.store.dataset import Dataset
from classifier.evaluation import label_check, tables
from classifier.evaluation.metrics import Evaluation
from classifier.inference.predictor import saved_model
from classifier.runs.examples import is_outdated
from classifier.runs.run import Run
from ui import session
from ui.explore import edits
from ui.server import links
from ui.train import run_view
from ui.widgets import paging, picker, scrolling
from ui.widgets.text import literal

_PAGE_SIZE = 16


def show(run: Run, result: Evaluation) -> None:
    key = f"confusion_{run.id}_{hash(result.scored.title)}"
    chosen = picker.clicked(key)
    matrix, pictures = st.columns(2, gap="medium")
    with matrix:
        wanted = []
        if len(run.classes) > tables.MOST_CLASSES:
            wanted = st.multiselect(
                "Classes to include",
                run.classes,
                max_selections=tables.MOST_CLASSES,
                key=f"rows_{key}",
            )
        picker.show_choice(tables.confusion(result, wanted), key)
        st.write(
            "This is the **confusion matrix**. Blue numbers count right answers, and orange ones "
            "count mistakes. Click a number to see its pictures."
        )
    with pictures, st.container(key="cell_pictures"):
        answers, title = result.mistakes, "The most confident mistakes"
        if chosen:
            real, predicted = map(int, chosen.split(","))
            answers = result.cell(real, predicted)
            title = literal(tables.cell_title(run.classes[real], run.classes[predicted]))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{title}**: {count(len(answers), 'image')}", width="stretch")
            shown = paging.page_of(answers, _PAGE_SIZE, key=f"{key}_{chosen}")
        if chosen:
            scrolling.reveal("cell_pictures", (key, chosen))
        if not (dataset := result.scored.dataset):
            rows = ((answer.path, answer.label, answer.predicted) for answer in shown)
            st.html(markup.table(("File", "Label", "Predicted"), rows))
            return
        by_place = {(i.digest, i.path): i for i in dataset.contents.images}
        cells = {}
        for answer in shown:
            if image := by_place.get((answer.digest, answer.path)):
                now = "excluded" if image.excluded else image.label
                since = [f"Now: {now}"] if now != answer.label else []
                cells[image.id] = tables.answer_figure(
                    links.thumbnail(dataset, image), answer, *since
                )
        _fixable(run, dataset, cells, f"{key}_{chosen}")


def wrong_labels(run: Run) -> None:
    dataset = run.dataset()

    def rank() -> list[label_check.Suspect]:
        with session.progress_bar() as progress:
            return [each for each in label_check.rank_labels(run, progress) if each.doubt > 0]

    suspects = session.remembered(
        "suspects", (run.id, saved_model(run).saved, dataset.version), rank
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"Each image was checked by a classifier that learnt from all the others. It doubts "
            f"**{count(len(suspects), 'label')}**. The likeliest errors come first, but some are "
            "just hard pictures.",
            width="stretch",
        )
        shown = paging.page_of(suspects, _PAGE_SIZE, key=f"suspects_{dataset.id}")
    smallest = min(len(dataset.snapshot.by_class[name]) for name in dataset.classes)
    if smallest < label_check.MIN_CLASS_SIZE:
        st.caption(f"Classes of fewer than {label_check.MIN_CLASS_SIZE} images are not checked.")
    if not label_check.bases_at_hand(run):
        st.caption(
            "This check uses your own network, which may have learnt the wrong labels too. Train "
            "the preset **fast** on this dataset for a better one."
        )
    cells = {
        s.image.id: markup.figure(
            links.thumbnail(dataset, s.image),
            f"Label: {s.image.label}",
            f"Looks like: {s.likelier}",
            SPLIT_TITLES[s.image.split],
        )
        for s in shown
    }
    _fixable(run, dataset, cells, f"suspects_{dataset.id}")


def _fixable(run: Run, dataset: Dataset, cells: Mapping[int, Html], view: str) -> None:
    if dataset.about.handed_out:
        st.html(markup.grid(cells.values(), 125))
        return
    key, images = f"picked_{view}_{dataset.contents.edits}", dataset.contents.images
    with st.container(horizontal=True, vertical_alignment="center"):
        if cells:
            edits.selection_actions(dataset, [images[number] for number in picker.picked(key)], key)
        if dataset.id != run.info.dataset_id:
            edits.undo_and_redo(dataset)
        elif is_outdated(run, dataset):
            run_view.train_again_button(run, dataset)
            edits.undo_and_redo(dataset)
    picker.show(cells, key)
