"""Turn a separated text file, or JSON, into rows of cells."""

import csv
import io
import json
import unicodedata
from typing import Any

from classifier.data.sources.encoding import to_text

Cells = list[list[str]]

_JSON_SUFFIXES = (".json", ".jsonl")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_JSON_SUFFIXES)
_MAX_FIELDS = 1100  # Enough for a column for each class.


def parse(path: str, content: bytes) -> Cells:
    """The non-blank rows of a table, trimmed and of equal length; none if it isn't a table."""
    try:
        if path.lower().endswith(_JSON_SUFFIXES):
            rows = _json_rows(path, to_text(content))
        else:
            rows = _separated_rows(to_text(content))
    except (csv.Error, ValueError, RecursionError):
        return []
    rows = [[unicodedata.normalize("NFC", cell.strip()) for cell in row] for row in rows]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows if any(row)]


def _separated_rows(text: str) -> Cells:
    lines = [line for line in text.splitlines() if line.strip()]
    # The separator is judged from the rows at the end, where no title can mislead.
    sample = "\n".join(lines[len(lines) // 2 :][-50:])
    try:
        separator = csv.Sniffer().sniff(sample, ",;\t| ").delimiter
    except csv.Error:
        separator = ","
    return list(csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True))


def _json_rows(path: str, text: str) -> Cells:
    """A record or a list for each row, or one mapping such as file name to label."""
    if path.lower().endswith(".jsonl"):
        found = [json.loads(line) for line in text.splitlines() if line.strip()]
    else:
        found = json.loads(text)
    if isinstance(found, dict):
        return [[key, _cell(value)] for key, value in found.items()]
    if not isinstance(found, list):
        return []
    if not all(isinstance(record, dict) for record in found):
        return [list(map(_cell, row[:_MAX_FIELDS])) for row in found if isinstance(row, list)]
    header = list(dict.fromkeys(key for record in found for key in record))[:_MAX_FIELDS]
    return [header, *([_cell(record.get(key)) for key in header] for record in found)]


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return _cell(value.get("label", value.get("name")))
    if isinstance(value, list):
        return str(list(map(_cell, value)))
    return "" if value is None else str(value)
