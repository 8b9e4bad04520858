"""The menus that choose a dataset or a model. Each sets a `Parameter`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from classifier.core.markup import tag
from classifier.data.store.dataset import Dataset, list_datasets
from classifier.runs.run import Run
from ui import session
from ui.session import DATASET, RUN, Parameter

_PHONE_MENU_LETTERS = 50
"""A phone cuts off a longer caption, so its score and warnings are repeated below the menu."""


def dataset_picker(current: Dataset, **options: Any) -> None:
    names = {
        each.id: f"{each.name} (from the teacher)" if each.about.handed_out else each.name
        for each in list_datasets(session.workspace())
    }
    menu(DATASET, "Dataset", names, current.id, **options)


def model_picker(choices: Sequence[Run], others: Mapping[str, str] = {}) -> Run | str:
    """The chosen run, or the key of one of the `others`."""
    several_datasets = len({run.info.dataset_id for run in choices}) > 1
    names = {run.id: run_title(run, several_datasets) for run in choices} | dict(others)
    key = RUN.get() if RUN.get() in names else next(iter(names))
    menu(RUN, "Model", names, key, session.choose_run, label_visibility="collapsed")
    run = next((run for run in choices if run.id == key), None)
    if run and run.has_model and len(names[key]) > _PHONE_MENU_LETTERS:
        score = run.scores["validation"].brief("validation")
        st.html(tag("div", score, cls="wb-phone-only"))
    return run or key


def run_picker(choices: Sequence[Run]) -> Run:
    run = model_picker(choices)
    assert isinstance(run, Run)
    return run


def run_title(run: Run, with_dataset: bool = False) -> str:
    if run.is_damaged:
        return f"{run.name} · damaged"
    name, score = run.name, run.scores.get("validation")
    if with_dataset and run.info.dataset_name not in name:
        name += f" on {run.info.dataset_name}"
    return f"{name} · {score.brief('validation') if score else 'training'}"


def menu(
    parameter: Parameter,
    label: str,
    names: Mapping[str, str],
    current: str,
    on_change: Callable[[str], None] | None = None,
    **options: Any,
) -> None:
    """A select box that sets a parameter. `names` has the caption of each value."""
    # Without a new version, the browser would keep showing a caption from before a rename.
    binding = session.bind(
        f"menu_{parameter.name}", current, on_change or parameter.set, (current, names[current])
    )
    # It is as wide as its longest caption, where the page has room.
    options.setdefault("width", max(200, 70 + 6 * max(map(len, names.values()))))
    st.selectbox(label, list(names), format_func=names.__getitem__, **binding, **options)
