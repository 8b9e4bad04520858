"""Turn separated text, JSON or a workbook into rows of cells."""

import csv
import io
import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from classifier.data.sources.encoding import to_text

Cells = list[list[str]]

_JSON_SUFFIXES = (".json", ".jsonl", ".labels")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_JSON_SUFFIXES, *_WORKBOOK_SUFFIXES)
_SEPARATORS = [",", ";", "\t", "|", " "]
_MAX_FIELDS = 1100  # Enough for a column for each class.


def parse(path: str, content: bytes) -> dict[str, Cells]:
    """A file's tables by name. Raises ValueError, with the cause, if it can't be read."""
    try:
        if path.lower().endswith(_WORKBOOK_SUFFIXES):
            return _sheets(path, content)
        if path.lower().endswith(_JSON_SUFFIXES):
            return {path: tidy(_json_rows(path, to_text(content)))}
        return {path: tidy(_separated_rows(to_text(content)))}
    except (csv.Error, RecursionError) as error:
        raise ValueError(error) from error


def tidy(rows: Iterable[Sequence[object]]) -> Cells:
    """The rows that aren't blank, as trimmed text and of equal length."""
    cells = [[_as_cell(value) for value in row[:_MAX_FIELDS]] for row in rows]
    width = max(map(len, cells), default=0)
    return [row + [""] * (width - len(row)) for row in cells if any(row)]


def separator_of(lines: Sequence[str]) -> str:
    import clevercsv  # Most datasets have no table, and need not wait for it.

    sample = "\n".join(lines).replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return str(dialect.delimiter) if dialect and dialect.delimiter else ","


def _as_cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # A workbook stores every number as a float.
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip("\0").strip())


def _separated_rows(text: str) -> Cells:
    lines = [line for line in text.splitlines() if line.strip()]
    # The separator is judged from the rows at the end, where no title can mislead.
    separator = separator_of(lines[len(lines) // 2 :][-50:])
    return list(csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True))


def _sheets(path: str, content: bytes) -> dict[str, Cells]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: tidy(book.get_sheet_by_name(name, load_merged_cells=False).to_python())
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(error) from error
    filled = {f"{path} ({name})": rows for name, rows in sheets.items() if rows}
    return filled if len(filled) > 1 else {path: next(iter(filled.values()), [])}


def _json_rows(path: str, text: str) -> list[list[Any]]:
    """A record or a list for each row, or one mapping such as file name to label."""
    if path.lower().endswith(".jsonl"):
        found = [json.loads(line) for line in text.splitlines() if line.strip()]
    else:
        found = json.loads(text)
    if isinstance(found, dict):
        lists = {key: value for key, value in found.items() if isinstance(value, list)}
        nested = [own for own in lists.values() if own and isinstance(own[0], dict)]
        if len(lists) == len(nested) == 1:
            found = nested[0]  # The records, beside a version number or a title.
        elif all(isinstance(value, dict) for value in found.values()):
            found = [{"file": key} | value for key, value in found.items()]
        elif not nested:
            return [[key, leaf] for key, value in found.items() for _, leaf in _leaves(value)]
        elif any(key.startswith("train") for key in lists):
            pairs = ((key, record) for key, records in lists.items() for record in records)
            found = [record | {"split": key} for key, record in pairs if isinstance(record, dict)]
    if not isinstance(found, list):
        return []
    if not all(isinstance(record, dict) for record in found):
        return [row for row in found if isinstance(row, list)]
    records = list(map(_flattened, found))
    header = list(dict.fromkeys(title for record in records for title in record))[:_MAX_FIELDS]
    return [header, *([record.get(title) for title in header] for record in records)]


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """Nested fields become columns, such as `annotations.result.value.choices`."""
    values = defaultdict(list)
    for title, value in _leaves(record):
        values[title].append(value)
    return {title: _joined(found) for title, found in values.items()}


def _leaves(value: Any, title: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{title}.{key}" if title else key)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, title)
    elif value is not None:
        yield title, value


def _joined(values: list[Any]) -> Any:
    distinct = list(dict.fromkeys(values))
    return str(distinct) if len(distinct) > 1 else next(iter(distinct), None)
