"""Progress bars, tables and questions for a terminal."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, Self

from classifier.core.errors import PretrainedBaseError
from classifier.core.workspace import Workspace
from classifier.models.pretrained.bases.base_files import large_download
from classifier.models.pretrained.bases.catalog import Base

Output = tuple[Any, str]
"""A result as JSON data, and as text."""


def printable(text: str) -> str:
    """Keep a name's line breaks and escape codes from acting on the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def table(rows: Sequence[Sequence[object]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def ask_to_download(bases: Iterable[Base]) -> None:
    """Only about a large download. A script, which can't answer, is told and goes on."""
    if not (megabytes := large_download(Workspace.default(), bases)):
        return
    print(f"This needs a download of {megabytes} MB, once.", file=sys.stderr)
    if sys.stdin.isatty():
        print("Download it now? [y/N] ", end="", file=sys.stderr, flush=True)
        if not sys.stdin.readline().strip().lower().startswith("y"):
            raise PretrainedBaseError("Nothing was downloaded. The preset 'fast' needs far less.")


class ProgressBars:
    """A `Progress` that draws one bar on stderr for each task."""

    def __init__(self) -> None:
        self._task = ""
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, task: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if task != self._task:
            self.__exit__()
            self._task = task
            self._bar = tqdm(
                desc=task,
                total=total,
                bar_format="{l_bar}{bar}| {elapsed}<{remaining}" if total else f"{task}...",
                mininterval=0.1 if sys.stderr.isatty() else 5,
                leave=False,
            )
        self._bar.update(done - self._bar.n)
