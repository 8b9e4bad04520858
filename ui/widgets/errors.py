"""Errors in the page: a sentence, never a traceback. That goes to the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from classifier.core.errors import WorkbenchError, explain
from ui.widgets.text import literal


def show(error: Exception) -> bool:
    if isinstance(error, WorkbenchError | OSError):
        message = explain(error)
    else:
        message = "Something went wrong. Reload the page; the terminal has the details."
    st.error(literal(message), icon=":material/error:")
    return True


@contextmanager
def shown() -> Iterator[None]:
    """Show a refusal in place, and go on drawing the page."""
    try:
        yield
    except (WorkbenchError, OSError) as error:
        show(error)


def callback(action: Callable[[], object]) -> Callable[[], None]:
    """For a widget. Its callback runs before the page, so an error there would leave it blank."""

    def guarded() -> None:
        try:
            action()
        except (WorkbenchError, OSError) as error:
            st.toast(literal(explain(error)), icon=":material/error:", duration="long")

    return guarded


def warn_of(problems: list[str]) -> None:
    if problems:
        st.warning(literal(" ".join(problems[:4])), icon=":material/warning:")
