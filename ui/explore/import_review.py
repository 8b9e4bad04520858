"""Show what an import understood, and take corrections, before anything is stored."""

from collections import defaultdict
from dataclasses import replace
from typing import get_args

import streamlit as st

from classifier.core import images, markup
from classifier.core.errors import WorkbenchError
from classifier.core.text import count
from classifier.core.workspace import MAX_NAME_LENGTH
from classifier.data.importing import StagedImport
from classifier.data.layout.folders import Role
from classifier.data.layout.labelling import LabelSource
from classifier.data.layout.placement import Corrections, Layout
from classifier.data.store.records import SplitPlan
from ui import session
from ui.explore import dataset_views
from ui.widgets.text import literal

_SOURCES: dict[LabelSource, str] = {
    "folders": "Folder names",
    "inner-folders": "The innermost folders' names",
    "file-names": "File names",
    "table": "A table",
}
_AS_FOUND = "As found"
_MAX_SHOWN = 30


def show(staged: StagedImport) -> bool:
    """Returns True once the user has imported or cancelled."""
    if dataset := staged.dataset:
        session.DATASET.set(dataset.id)
        return True
    top = st.container(horizontal=True, vertical_alignment="bottom")
    top.title("Is this right?", anchor=False)
    cancelled = top.button("Cancel")
    try:
        guess = staged.understand(Corrections())
    except WorkbenchError as error:
        st.error(literal(str(error)), icon=":material/error:")
        return cancelled

    form, preview = st.columns([1, 2.6], gap="medium")
    with form:
        name = st.text_input("Dataset name", staged.name, max_chars=MAX_NAME_LENGTH)
        corrections = _corrections(staged, guess)
    layout = staged.understand(corrections)
    with preview:
        if layout.problem:
            st.error(literal(layout.problem), icon=":material/error:")
        _preview(staged, layout)

    if top.button("Import", type="primary", icon=":material/check:", disabled=bool(layout.problem)):
        with top, session.progress_bar() as progress:
            staged.commit(name, corrections, SplitPlan(), progress)
        st.rerun()
    return cancelled


def _corrections(staged: StagedImport, guess: Layout) -> Corrections:
    labels_from = st.selectbox(
        "Classes come from",
        list(_SOURCES),
        index=None if guess.doubtful else list(_SOURCES).index(guess.labels_from),
        format_func=_SOURCES.__getitem__,
        help="Change this if the classes shown are not the ones you meant.",
    )
    offer = st.container()
    roles: dict[str, Role] = {}
    with st.expander("Use of each folder"):
        choices: tuple[Role, ...] = get_args(Role)
        for path, role in list(guess.roles.items())[:_MAX_SHOWN]:
            label = literal(path or "The top folder")
            roles[path] = st.selectbox(label, choices, choices.index(role), str.capitalize)
    corrections = Corrections(labels_from, roles)

    found = staged.understand(corrections)
    column = _AS_FOUND
    if found.other_names:
        column = offer.selectbox(
            "Class names",
            [_AS_FOUND, *found.other_names],
            help="A table that came with the pictures has other names for the classes.",
        )
    # Other classes get new widgets. The browser and the server would disagree about old ones.
    if st.session_state.get("reviewed") != (shown := (id(staged), found.found_classes, column)):
        st.session_state.update(reviewed=shown, review=st.session_state.get("review", 0) + 1)
    version = st.session_state["review"]
    names: dict[str, str | None] = dict(found.other_names.get(column, {}))
    with st.expander("Rename or leave out classes"):
        left_out = st.multiselect("Leave out", found.found_classes, key=f"leave_out_{version}")
        st.caption("Give two classes the same name to merge them.")
        for name in found.found_classes[:_MAX_SHOWN]:
            names[name] = (
                st.text_input(
                    literal(name), names.get(name) or name, key=f"name_{version}_{hash(name)}"
                ).strip()
                or name
            )
    return replace(corrections, class_names=names | dict.fromkeys(left_out))


def _preview(staged: StagedImport, layout: Layout) -> None:
    counts = layout.counts()
    dataset_views.show_totals(layout.classes, counts, len(layout.unlabelled), len(layout.skipped))
    if layout.skipped:
        with st.expander(f"{count(len(layout.skipped), 'file')} will be skipped"):
            dataset_views.skipped(layout.skipped)
    examples = defaultdict(list)
    for path, (label, _) in layout.placed.items():
        examples[label].append(staged.records[path])

    def pictures(name: str) -> list[markup.Html]:
        return [
            markup.picture(images.thumbnail(staged.pack.picture(i)), i.path, i.width)
            for i in dataset_views.spread(examples[name])
        ]

    dataset_views.class_cards(layout.classes[:_MAX_SHOWN], counts, pictures)
    if len(layout.classes) > _MAX_SHOWN:
        st.caption(f"And {count(len(layout.classes) - _MAX_SHOWN, 'more class')}.")
