"""Label with help: a screen of pictures for one class, to fix and accept."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from classifier.core.errors import WorkbenchError
from classifier.core.text import count
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.labelling import screens
from classifier.labelling.screens import Screen, Screens
from classifier.labelling.suggestions import DEFAULT_PRESET, READING_PRESET, Suggester
from ui import session
from ui.browser import modules
from ui.labelling import lasso_view, names_view
from ui.server import lifespan, links
from ui.widgets import errors


@dataclass
class _Labelling:
    dataset_id: str = ""
    screens: Screens | None = None
    skipped: dict[int, int] = field(default_factory=dict)
    """By image id, the dataset's number of edits when it was skipped. An undo brings it back."""
    wants_names: bool = False
    is_on_map: bool = False
    lassoed: set[int] = field(default_factory=set)
    answers: int = 0
    """The browser waits for this to change after each thing that it asks for."""


def is_next_step(dataset: Dataset) -> bool:
    """The dataset is a heap of unsorted photos, perhaps with a few examples of each class."""
    unlabelled = len(dataset.images(None))
    return unlabelled > sum(bool(image.source_split) for image in dataset.snapshot.images)


def show(dataset: Dataset) -> None:
    if not dataset.images(None):
        st.success("Every picture has a label.", icon=":material/task_alt:")
        st.write("Look them over in the **Gallery**, or press **Train on this dataset**.")
        return
    state = session.state(_Labelling)
    if state.dataset_id != dataset.id:
        vars(state).update(vars(_Labelling(dataset.id)))
    if names_view.show(dataset):
        state.wants_names = True
        st.rerun()  # The page's heading counts the classes.
    preset = (
        READING_PRESET if state.wants_names or names_view.can_start(dataset) else DEFAULT_PRESET
    )
    # The container is always there, so that the pictures below keep their place in the page.
    with st.container(key="looking"):
        if not (state.screens and state.screens.suggester.serves(preset)):
            try:
                state.screens = _look_at(dataset, preset)
            except WorkbenchError as error:
                state.wants_names = False
                errors.show(error)
                st.write("Meanwhile, you can select pictures in the **Gallery** and label them.")
                return
    edits = dataset.contents.edits
    state.skipped = {number: edit for number, edit in state.skipped.items() if edit <= edits}
    suggester = state.screens.suggester
    has_map = len(suggester.images) >= lasso_view.FEWEST_IMAGES
    if screen := state.screens.of(state.lassoed):
        _mount(dataset, screen, state, has_map)
    elif state.is_on_map and has_map:
        _map(suggester, state)
    elif screen := state.screens.next(state.skipped):
        _mount(dataset, screen, state, has_map)
    else:
        _only_skipped(dataset, state)


def _look_at(dataset: Dataset, preset: str) -> Screens:
    with session.progress_bar() as progress:
        return Screens(Suggester(dataset, preset, progress, lifespan.dispatcher().local))


def _map(suggester: Suggester, state: _Labelling) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Draw a loop** around pictures that belong together.", width="stretch")
        st.button("Back to suggestions", on_click=lambda: setattr(state, "is_on_map", False))
    lasso_view.show(suggester, lambda numbers: setattr(state, "lassoed", set(numbers)))


def _only_skipped(dataset: Dataset, state: _Labelling) -> None:
    left = dataset.images(None)
    st.write(f"That leaves the **{count(len(left), 'picture')}** that you skipped.")
    with st.container(horizontal=True):
        st.button("Show them again", type="primary", on_click=state.skipped.clear)
        st.button("Exclude them", on_click=errors.callback(lambda: Editor(dataset).exclude(left)))


def _mount(dataset: Dataset, screen: Screen, state: _Labelling, has_map: bool) -> None:
    key, version = f"label_{dataset.id}", dataset.version
    data = {
        "version": f"{hash(version)}/{state.answers}/{screen.kind}",
        "kind": screen.kind,
        "label": screen.label,
        "classes": screens.classes_in_order(dataset),
        "pictures": [
            {
                "id": image.id,
                "html": links.thumbnail(dataset, image),
                "likeliest": screen.likeliest(image),
            }
            for image in screen.images
        ],
        "left": len(dataset.images(None)),
        "hasMap": has_map,
        "canUndo": Editor(dataset).can_undo,
    }

    def on(trigger: str, action: Callable[[Any], None]) -> Callable[[], None]:
        def answer() -> None:
            if (sent := st.session_state[key].get(trigger)) is not None:
                state.answers += 1
                state.lassoed = set()
                action(sent)

        return errors.callback(answer)

    modules.mount(
        "labelling/labelling.js",
        data,
        key,
        on_accept_change=on("accept", lambda choices: _accept(dataset, state, choices)),
        on_map_change=on("map", lambda _: setattr(state, "is_on_map", True)),
        on_undo_change=on("undo", lambda _: Editor(dataset).undo(version)),
    )


def _accept(dataset: Dataset, state: _Labelling, choices: list[tuple[int, str | None]]) -> None:
    screens.accept(dataset, {number: label for number, label in choices if label})
    edits = dataset.contents.edits
    state.skipped |= {number: edits for number, label in choices if not label}
