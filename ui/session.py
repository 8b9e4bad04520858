"""What one browser tab is looking at. It is kept in the address, so a refresh loses nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any, Literal, TypeVar, get_args

import streamlit as st

from classifier.data.dataset import Dataset, list_datasets
from classifier.parallel import Progress
from classifier.runs.run import Run, list_runs
from classifier.workspace import Named, Workspace, find
from ui.text import percent

Item = TypeVar("Item", bound=Named)
TrainTab = Literal["Training", "Network", "Augmentation", "Past runs"]


def workspace() -> Workspace:
    return Workspace.default()


def runs() -> list[Run]:
    return list_runs(workspace())


def current_dataset() -> Dataset | None:
    """The chosen dataset, or the newest."""
    dataset = find(workspace().datasets, _chosen("dataset"), Dataset)
    return _keep("dataset", dataset or next(iter(list_datasets(workspace())), None))


def current_run() -> Run | None:
    """The chosen run, or the newest."""
    run = find(workspace().runs, _chosen("run"), Run)
    return _keep("run", run or next(iter(runs()), None))


def choose(kind: Literal["dataset", "run"], item_id: str) -> None:
    st.session_state[f"chosen_{kind}"] = item_id


def dataset_picker(current: Dataset, **options: Any) -> None:
    names = {dataset.id: dataset.name for dataset in list_datasets(workspace())}
    _picker("dataset", "Dataset", names, current.id, **options)


def run_picker(choices: Sequence[Run]) -> Run:
    run = next((run for run in choices if run.id == _chosen("run")), choices[0])
    names = {r.id: f"{r.name} · {percent(r.validation_accuracy)} on validation" for r in choices}
    _picker("run", "Model", names, run.id, label_visibility="collapsed", width=480)
    _keep("run", run)
    return run


def train_tabs(has_run: bool) -> Sequence[Any]:
    default = st.session_state.get("last_train_tab", "Training" if has_run else "Network")
    st.session_state.setdefault("train_tab", default)
    tabs = st.tabs(get_args(TrainTab), key="train_tab", on_change="rerun")
    st.session_state["last_train_tab"] = st.session_state["train_tab"]
    return tabs


def open_train_tab(tab: TrainTab) -> None:
    st.session_state["train_tab"] = st.session_state["last_train_tab"] = tab


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears only if the work takes a while."""
    slot, next_update = st.empty(), monotonic() + 0.15

    def update(task: str, done: int, total: int) -> None:
        nonlocal next_update
        if monotonic() >= next_update:
            next_update = monotonic() + 0.15
            slot.progress(done / max(total, 1), f"{task}: {done:,} of {total:,}")

    try:
        yield update
    finally:
        slot.empty()


def _chosen(kind: str) -> str:
    return str(st.session_state.get(f"chosen_{kind}") or st.query_params.get(kind, ""))


def _keep(kind: Literal["dataset", "run"], item: Item | None) -> Item | None:
    if item:
        choose(kind, item.id)
        if st.query_params.get(kind) != item.id:
            st.query_params[kind] = item.id
    return item


def _picker(
    kind: Literal["dataset", "run"], label: str, names: dict[str, str], current: str, **options: Any
) -> None:
    # The key changes with the text, or the browser would keep showing a name from before.
    key = f"picker_{kind}_{hash((current, names.get(current)))}"
    st.selectbox(
        label,
        list(names),
        index=list(names).index(current) if current in names else 0,
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: choose(kind, st.session_state[key]),
        **options,
    )
