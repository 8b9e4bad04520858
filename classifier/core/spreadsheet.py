"""CSV files that are safe to open in a spreadsheet."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from typing import IO

Cell = str | int | float | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(rows: Iterable[Sequence[Cell]], stream: IO[bytes]) -> None:
    """Text that would run as a formula gets a leading apostrophe; the BOM is for Excel."""
    text = codecs.getwriter("utf-8-sig")(stream)
    csv.writer(text).writerows(map(_inert, row) for row in rows)


def to_csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    write_csv(rows, stream := io.BytesIO())
    return stream.getvalue()


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
