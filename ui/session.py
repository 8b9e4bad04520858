"""What one browser tab is looking at. It is kept in the address, so a refresh loses nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any, Literal, TypeVar

import streamlit as st

from classifier.core.quotas import quotas_of
from classifier.core.text import percent
from classifier.core.threads import Progress
from classifier.core.workspace import Named, Workspace
from classifier.data.store.dataset import Dataset, find_dataset, list_datasets
from classifier.jobs.queue import active_runs
from classifier.runs.run import Run, find_run, list_runs
from ui.server import access

Item = TypeVar("Item", bound=Named)
Value = TypeVar("Value")


def workspace() -> Workspace:
    return access.workspace_for(st.context.cookies)


def runs() -> list[Run]:
    return list_runs(workspace())


def current_dataset() -> Dataset | None:
    """The chosen dataset, or the newest."""
    dataset = find_dataset(workspace(), chosen("dataset"))
    return _keep("dataset", dataset or next(iter(list_datasets(workspace())), None))


def current_run() -> Run | None:
    """The chosen run, or the newest."""
    run = find_run(workspace(), chosen("run"))
    return _keep("run", run or next(iter(runs()), None))


def choose(kind: Literal["dataset", "run"], item_id: str) -> None:
    st.session_state[f"chosen_{kind}"] = item_id


def dataset_picker(current: Dataset, **options: Any) -> None:
    names = {
        dataset.id: dataset.name + " (from the teacher)" * dataset.about.handed_out
        for dataset in list_datasets(workspace())
    }
    _picker("dataset", "Dataset", names, current.id, **options)


def trained_runs(or_training: bool = False) -> list[Run]:
    active = {run.id for run in active_runs(workspace())} if or_training else set()
    return [run for run in runs() if run.has_model or run.id in active]


def model_picker(choices: Sequence[Run], others: Mapping[str, str] = {}) -> Run | str:
    """The chosen run, or the key of one of the `others`."""
    names = {run.id: _title(run) for run in choices} | dict(others)
    key = chosen("run") if chosen("run") in names else next(iter(names))
    _picker("run", "Model", names, key, label_visibility="collapsed", width=400)
    if key == chosen("run") != st.query_params.get("run"):  # Falling back is no choice.
        st.query_params["run"] = key
    return next((run for run in choices if run.id == key), key)


def run_picker(choices: Sequence[Run]) -> Run:
    run = model_picker(choices)
    assert isinstance(run, Run)
    return run


def _title(run: Run) -> str:
    if run.is_damaged:
        return f"{run.name} · damaged"
    accuracy = run.validation_accuracy
    return (
        f"{run.name} · {'training' if accuracy is None else f'{percent(accuracy)} on validation'}"
    )


def tabs(page: str, titles: Sequence[str], default: str | None = None) -> tuple[str, Any]:
    """Draw a page's tabs, and return the open one's title and body. It is kept between visits."""
    key, last = f"{page}_tab", f"last_{page}_tab"
    wanted = st.session_state.get(key) or st.session_state.get(last) or st.query_params.get("tab")
    st.session_state[key] = st.session_state[last] = (
        wanted if wanted in titles else default or titles[0]
    )
    bodies = st.tabs(titles, key=key, on_change="rerun")
    if st.query_params.get("tab", titles[0]) != st.session_state[key]:  # For a refresh.
        st.query_params["tab"] = st.session_state[key]
    return st.session_state[key], bodies[titles.index(st.session_state[key])]


def open_tab(page: str, title: str) -> None:
    st.session_state[f"{page}_tab"] = st.session_state[f"last_{page}_tab"] = title


def uploader(label: str, **options: Any) -> Any:
    quotas = quotas_of(workspace())
    return st.file_uploader(label, max_upload_size=quotas.upload_mb if quotas else None, **options)


def remembered(name: str, version: object, make: Callable[[], Value]) -> Value:
    """One costly result for each name, kept in this session alone until its version changes."""
    kept: tuple[object, Value] | None = st.session_state.get(f"remembered_{name}")
    if kept is None or kept[0] != version:
        kept = st.session_state[f"remembered_{name}"] = version, make()
    return kept[1]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears only if the work takes a while."""
    slot, next_update = st.empty(), monotonic() + 0.15

    def update(task: str, done: int, total: int) -> None:
        nonlocal next_update
        if monotonic() >= next_update or not total:
            next_update = monotonic() + 0.15
            slot.progress(done / max(total, 1), f"{task}: {done:,} of {total:,}" if total else task)

    try:
        yield update
    finally:
        slot.empty()


def chosen(kind: str) -> str:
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
