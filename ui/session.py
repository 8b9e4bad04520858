"""What one browser tab is looking at, and the three ways in which a page keeps it.

`state` lasts as long as the session. A `Parameter` is in the address too, so it also survives a
refresh. `bind` connects a widget to either. Each page declares its own in its folder's `state.py`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from time import monotonic
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from classifier.core.quotas import quotas_of
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset, find_dataset, list_datasets
from classifier.jobs.queue import active_runs
from classifier.runs.run import Run, find_run, list_runs
from ui.server import access
from ui.widgets import errors
from ui.widgets.text import literal

Value = TypeVar("Value")
PageTab = TypeVar("PageTab", bound="Tab")


def state(kind: type[Value]) -> Value:
    """This session's one instance of a dataclass, made from its defaults at first use."""
    key = f"{kind.__module__}.{kind.__qualname__}"
    if key not in st.session_state:
        st.session_state[key] = kind()
    instance: Value = st.session_state[key]
    return instance


@dataclass(frozen=True)
class Parameter:
    """Text that is kept in the session, for other pages, and in the address, for a refresh."""

    name: str
    page: str = ""
    """Tells apart the parameters of one name on different pages."""

    def get(self) -> str:
        """Returns "" if it was never set. Reading it also puts it in this page's address."""
        value = state(_Memory).parameters.get(self, st.query_params.get(self.name, ""))
        self.keep(value)
        return value

    def set(self, value: str) -> None:
        """This leaves the address alone, so it can prepare another page."""
        state(_Memory).parameters[self] = value

    def keep(self, value: str) -> None:
        """Set it, and put it in this page's address."""
        self.set(value)
        if not value:
            st.query_params.pop(self.name, None)
        elif st.query_params.get(self.name) != value:
            st.query_params[self.name] = value


DATASET, RUN = Parameter("dataset"), Parameter("run")


@dataclass
class _Memory:
    page: str = ""
    visits: int = 0
    parameters: dict[Parameter, str] = field(default_factory=dict)
    widget_keys: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    results: dict[str, tuple[object, Any]] = field(default_factory=dict)


def enter(page: str) -> None:
    """Called before a page is drawn."""
    memory = state(_Memory)
    if memory.page != page:
        memory.page = page
        memory.visits += 1
        memory.widget_keys.clear()  # A widget starts afresh on each page, even under the same key.
    if RUN.get() and not DATASET.get():  # A link may name only the run.
        choose_run(RUN.get())
    for parameter in (DATASET, RUN):
        parameter.get()  # Every page's address has both, so a refresh anywhere keeps them.
    while memory.notices:
        st.toast(literal(memory.notices.pop(0)), icon=":material/info:", duration="long")


def visit_number() -> int:
    """Goes up by one at each change of page."""
    return state(_Memory).visits


def notify(text: str) -> None:
    """Say something when a page is next drawn. A toast would be lost in a rerun."""
    state(_Memory).notices.append(text)


def forget() -> None:
    st.session_state.clear()
    st.query_params.clear()


def bind(
    name: str, value: Value, on_change: Callable[[Value], object], version: object = None
) -> dict[str, Any]:
    """The `key` and `on_change` that make a widget show `value` and report the user's changes.

    A new `version` replaces the widget. Change it when the widget comes to mean something else,
    such as another dataset's setting: whatever the old one still sends is then ignored.
    """
    key = name if version is None else f"{name}_{hash(version)}"
    keys = state(_Memory).widget_keys
    # Setting it on every draw would wipe out what the user is in the middle of typing.
    if keys.get(name) != key or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    keys[name] = key

    def changed() -> None:
        if keys.get(name) == key:
            on_change(st.session_state[key])

    return {"key": key, "on_change": errors.callback(changed)}


class Tab(Enum):
    """A page's tabs. A member's name identifies it in the address, and its value is its caption."""

    @classmethod
    def parameter(cls) -> Parameter:
        return Parameter("tab", page=cls.__name__)

    def open(self) -> None:
        self.parameter().set(self.name.lower())

    @property
    def is_open(self) -> bool:
        return self.parameter().get() == self.name.lower()


def tabs(
    choices: Sequence[PageTab], default: PageTab | None = None
) -> tuple[PageTab, DeltaGenerator]:
    """Draw a page's tabs, and return the open one and its body."""
    kind = type(choices[0])
    wanted = kind.parameter().get().replace(" ", "_").upper()  # Links may say "Health check".
    current = next((tab for tab in choices if tab.name == wanted), default or choices[0])
    kind.parameter().keep(current.name.lower())
    # The browser remembers the open tab by its position, so other tabs need a new widget.
    version = tuple(choices)
    binding = bind(kind.__name__, current.value, lambda caption: kind(caption).open(), version)
    bodies = st.tabs([tab.value for tab in choices], **binding)
    return current, bodies[choices.index(current)]


def workspace() -> Workspace:
    return access.workspace_for(st.context.cookies)


def runs() -> list[Run]:
    return list_runs(workspace())


def current_dataset() -> Dataset | None:
    """The chosen dataset, or else the newest, which then counts as chosen."""
    dataset = find_dataset(workspace(), DATASET.get())
    dataset = dataset or next(iter(list_datasets(workspace())), None)
    DATASET.keep(dataset.id if dataset else "")
    return dataset


def choose_run(run_id: str) -> None:
    """Choose its dataset too, if that is still there, so that the pages agree."""
    RUN.set(run_id)
    run = find_run(workspace(), run_id)
    if run and find_dataset(workspace(), run.info.dataset_id):
        DATASET.set(run.info.dataset_id)


def trained_runs(or_training: bool = False) -> list[Run]:
    active = {run.id for run in active_runs(workspace())} if or_training else set()
    return [run for run in runs() if run.has_model or run.id in active]


def uploader(label: str, **options: Any) -> Any:
    """`st.file_uploader`, which for a guest gives no files if together they pass the limit."""
    quotas = quotas_of(workspace())
    files = st.file_uploader(label, max_upload_size=quotas.upload_mb if quotas else None, **options)
    # The browser checks each file by itself.
    megabytes = sum(file.size for file in files) / 2**20 if isinstance(files, list) else 0
    if quotas and megabytes > quotas.upload_mb:
        st.error(
            f"These files come to {megabytes:,.1f} MB, and an upload can be at most "
            f"{quotas.upload_mb:,} MB here. Remove some, or use smaller pictures.",
            icon=":material/error:",
        )
        return []
    return files


def remembered(name: str, version: object, make: Callable[[], Value]) -> Value:
    """One costly result for each name, kept in this session alone until its version changes."""
    results = state(_Memory).results
    if name not in results or results[name][0] != version:
        results[name] = version, make()
    result: Value = results[name][1]
    return result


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
