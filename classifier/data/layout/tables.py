"""Tables that come with a dataset: facts about its files, or names for its classes."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from classifier.data.layout import names
from classifier.data.layout.columns import LIST_NAME, Column, one_hot
from classifier.data.layout.names import Split
from classifier.data.sources.reading import has_image_suffix
from classifier.data.sources.table_files import Cells

_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")  # Label Studio adds it to each file's name.


class FileIndex:
    """Finds the image that a table means by `a.jpg`, `A`, `train\\a.jpg` or a number."""

    def __init__(self, paths: Collection[str]) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_path = {path.casefold(): path for path in paths}
        for path in paths:
            self._by_stem[self._stem(path)].append(path)

    def find(self, reference: str, table_path: str, split: Split | None = None) -> list[str]:
        """The best matches. File names repeat across folders, so context narrows them."""
        reference = reference.replace("\\", "/").casefold()
        beside, _, table_name = table_path.rpartition("/")
        if exact := self._by_path.get(f"{beside.casefold()}/{reference}".lstrip("/")):
            return [exact]
        stem = self._stem(reference)
        spellings = stem, self._stem(unquote(reference)), self._stem(_UPLOAD_PREFIX.sub("", stem))
        found = next(filter(None, map(self._by_stem.get, spellings)), [])
        own_split = split or names.only_split_named(table_name) or _split_of(table_path)
        if own_split:
            in_split = [path for path in found if _split_of(path) in (own_split, None)]
            # A validation list, or a row that states its split, may name a file in `train`.
            if in_split or not (split or own_split == "validation"):
                found = in_split
        ending = "/" + "/".join(reference.split("/")[-2:])
        for fits in (
            lambda path: f"/{path.casefold()}".endswith(f"/{reference}"),
            lambda path: f"/{path.casefold()}".endswith(ending),
            lambda path: f"{ending}." in f"/{path.casefold()}",
            lambda path: not any(map(names.is_annotation, path.split("/")[:-1])),
            lambda path: path.startswith(f"{beside}/"),
            lambda path: _split_of(path) == (own_split or "train"),
        ):
            if len(found) > 1:
                found = list(filter(fits, found)) or found
        return found

    def has_sidecar(self, path: str) -> bool:
        """Whether this is `x.txt` for an image `x.jpg`: boxes or a caption, and no table."""
        name, _, suffix = path.lower().rpartition(".")
        return suffix in ("txt", "json") and self._stem(name) in self._by_stem

    @staticmethod
    def _stem(path: str) -> str:
        name = path.rpartition("/")[2].casefold()
        stem = name.rpartition(".")[0] if has_image_suffix(name) else name
        if stem.isdigit():
            return stem.lstrip("0") or "0"  # Spreadsheets drop leading zeros.
        return stem


def _split_of(path: str) -> Split | None:
    return _split_of_folder(path.rpartition("/")[0])


@lru_cache(maxsize=4096)
def _split_of_folder(path: str) -> Split | None:
    folders = reversed(path.split("/"))
    return next((names.split_named(f) for f in folders if names.is_plain_split(f)), None)


@dataclass(frozen=True)
class Table:
    """A table whose rows name images."""

    path: str
    file_column: str
    columns: dict[str, Column]
    """All the others, by title in lower case."""
    images: list[str | None]
    """Each row's, or None if it names no single image."""
    unmatched: list[tuple[str, str]]
    split: Split | None
    """What the table's own name or folder says."""

    def column(self, title: str | None) -> Column | None:
        return self.columns.get(title.casefold()) if title else None

    def labels(self, column: Column) -> dict[str, list[str]]:
        """Each image's distinct labels, from all the rows that name it."""
        found: dict[str, list[str]] = {}
        for image, labels in zip(self.images, column.labels, strict=True):
            if not image:
                continue
            for label in labels:
                own = found.setdefault(image, [])
                if names.class_key(label) not in map(names.class_key, own):
                    own.append(label)
        return found


def with_files_for_ids(rows: Cells, tables: Sequence[Table]) -> Cells:
    """Some tables name each image only by the number that another table gives it.

    Returns no rows for any other table.
    """
    for table in tables:
        if len(rows) - len(table.images) not in (0, 1):  # A row for each, and perhaps a header.
            continue
        for column in table.columns.values():
            ids = dict(zip(column.cells, table.images, strict=True))
            if len(ids) == len(table.images) and ids.keys() == {r[0] for r in rows[-len(ids) :]}:
                return [[ids.get(first) or first, *rest] for first, *rest in rows]
    return []


def read_table(path: str, rows: Cells, index: FileIndex, file_title: str | None) -> Table | None:
    """None unless some column names image files."""
    if not rows or names.is_answer_template(path.rpartition("/")[2]) or index.has_sidecar(path):
        return None
    if (position := _file_column(path, rows, index, file_title)) is None:
        return None
    header, body = _split_header(rows, position, path, index)
    columns = [
        Column(title or f"Column {number}", cells)
        for number, (title, cells) in enumerate(
            zip(header, zip(*body, strict=True), strict=True), 1
        )
    ]
    files = columns.pop(position)
    if joined := one_hot([c for c in columns if not c.title.startswith("Column ")]):
        columns = [c for c in columns if not names.is_plain_split(c.title)] + [joined]
    name = names.stem(path)
    if not columns and not names.split_named(name):
        columns = [Column(LIST_NAME, (name,) * len(body))]  # As with `cats.txt` and `dogs.txt`.
    elif len(columns) == 1 and not any(header) and Column(name, columns[0].cells).holds_splits:
        columns = [Column("split", columns[0].cells)]  # As in `train_test_split.txt`.
    words = next((c.split_words for c in columns if c.holds_splits), [""] * len(body))
    images: list[str | None] = []
    unmatched = []
    for reference, word in zip(files.cells, words, strict=True):
        found = index.find(reference, path, names.split_named(word))
        images.append(found[0] if len(found) == 1 else None)
        if len(found) != 1:
            reason = "several images have that name" if found else "there is no such image"
            unmatched.append((reference, f"'{path}' lists it, but {reason}."))
    by_title: dict[str, Column] = {}
    for number, column in enumerate(columns, 1):
        title = f"{column.title} {number}" if column.title.casefold() in by_title else column.title
        by_title[title.casefold()] = Column(title, column.cells)
    split = names.only_split_named(path.rpartition("/")[2])
    if not any(_split_of(image) for image in images if image):
        split = split or _split_of(path)  # As in `lists/test/files.txt`.
    return Table(path, files.title, by_title, images, unmatched, split)


class _Evidence(NamedTuple):
    """That a column names the images, strongest kind first."""

    file_names: int
    matches: float
    is_titled: bool


def _file_column(path: str, rows: Cells, index: FileIndex, title: str | None) -> int | None:
    sample = rows[:: max(1, len(rows) // 200)]

    def evidence(column: int) -> _Evidence:
        cells = {row[column] for row in sample if index.find(row[column], path)}
        # A row counter matches `1.jpg` and `2.jpg` by accident, so any fair rival beats it.
        weight = 0.7 if cells and _counts_up([row[column] for row in rows]) else 1
        is_titled = bool(names.words(rows[0][column]))
        return _Evidence(sum(map(has_image_suffix, cells)), weight * len(cells), is_titled)

    scores = {column: evidence(column) for column in range(len(rows[0]))}
    scores = {column: score for column, score in scores.items() if score.matches}
    for column in scores:
        titles = (f"column {column + 1}", *(row[column].casefold() for row in rows[:10]))
        if title and title.casefold() in titles:
            return column
    is_bare_number = 0 in scores and not rows[0][0] and not scores[0].file_names
    if is_bare_number and any(score.is_titled for score in scores.values()):
        del scores[0]  # The untitled index that pandas writes.
    return max(scores, key=scores.__getitem__, default=None)


def _counts_up(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if cell.isdecimal()]
    return any(numbers == [str(n + first) for n in range(len(numbers))] for first in (0, 1))


def _split_header(rows: Cells, column: int, path: str, index: FileIndex) -> tuple[list[str], Cells]:
    """Drop title rows. The header is the last row above the data that names no file."""
    start = next(n for n, row in enumerate(rows) if index.find(row[column], path))
    while start and _looks_like_file(rows[start - 1][column], rows[start][column]):
        start -= 1
    has_header = start and not rows[start - 1][0].startswith("#")
    header = rows[start - 1] if has_header else [""] * len(rows[0])
    return header, [row for row in rows[start:] if row[column] and row != header]


def _looks_like_file(cell: str, known_file: str) -> bool:
    if has_image_suffix(known_file):
        return has_image_suffix(cell)
    return " " not in cell and any(map(str.isdigit, cell))


def read_class_names(rows: Cells, classes: Sequence[str]) -> dict[str, dict[str, str]]:
    """Other names for the classes, by column title, from a table with a row for each class."""
    by_key = {names.class_key(name): name for name in classes}
    for key_column in range(len(rows[0]) if rows else 0):
        body = [row for row in rows if names.class_key(row[key_column]) in by_key]
        owners = [by_key[names.class_key(row[key_column])] for row in body]
        if not owners or sorted(owners) != sorted(classes):
            continue
        start = rows.index(body[0])
        header = rows[start - 1] if start else [""] * len(rows[0])
        return {
            header[column] or f"Column {column + 1}": dict(zip(owners, cells, strict=True))
            for column, cells in enumerate(zip(*body, strict=True))
            if column != key_column and len(set(cells)) == len(cells)
            if all(map(_could_be_a_name, cells))
        }
    return {}


def _could_be_a_name(cell: str) -> bool:
    return bool(names.words(cell)) and not has_image_suffix(cell) and not cell.startswith("['")
