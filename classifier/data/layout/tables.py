"""Tables that come with a dataset: labels for its files, or names for its classes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from classifier.core.errors import DatasetError
from classifier.data.layout import names
from classifier.data.layout.label_columns import Column, labels_by_row
from classifier.data.layout.names import Split
from classifier.data.sources.reading import has_image_suffix
from classifier.data.sources.table_files import Cells

_SPLIT_TITLES = ("split", "set", "subset", "usage", "partition")


class FileIndex:
    """Finds the image that a table means by `a.jpg`, `A`, `train\\a.jpg` or a number."""

    def __init__(self, paths: Collection[str]) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_path = {path.casefold(): path for path in paths}
        parents = {path.rpartition("/")[0] for path in paths}
        self.folders = {names.class_key(name) for p in parents for name in p.split("/") if name}
        for path in paths:
            self._by_stem[self._stem(path)].append(path)

    def find(self, reference: str, table_path: str, split: Split | None = None) -> list[str]:
        """The best matches. File names repeat across folders, so context narrows them."""
        reference = reference.replace("\\", "/").casefold()
        beside, _, table_name = table_path.rpartition("/")
        if exact := self._by_path.get(f"{beside.casefold()}/{reference}".lstrip("/")):
            return [exact]
        found = self._by_stem.get(self._stem(reference), [])
        own_split = split or names.only_split_named(table_name) or _split_of(table_path)
        if own_split:
            found = [path for path in found if _split_of(path) in (own_split, None)] or (
                found if own_split == "validation" or split else []
            )
        ending = "/" + "/".join(reference.split("/")[-2:])
        for fits in (
            lambda path: f"/{path.casefold()}".endswith(f"/{reference}"),
            lambda path: f"/{path.casefold()}".endswith(ending),
            lambda path: f"{ending}." in f"/{path.casefold()}",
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
        return stem.lstrip("0") or "0" if stem.isdigit() else stem  # Spreadsheets drop zeros.


def _split_of(path: str) -> Split | None:
    folders = reversed(path.split("/")[:-1])
    return next((names.split_named(f) for f in folders if names.is_plain_split(f)), None)


@dataclass
class LabelTable:
    """What one table says. `problem` is raised only if its labels turn out to be needed."""

    rows: int
    labels: dict[str, str] = field(default_factory=dict)
    splits: dict[str, Split] = field(default_factory=dict)
    unmatched: list[tuple[str, str]] = field(default_factory=list)
    says_labels: bool = False
    """Whether its header or its values show that it holds labels, and not other facts."""
    holds_other_facts: bool = False
    """Whether what it took for labels gave way to another table's."""
    problem: DatasetError | None = None


def read_labels(path: str, rows: Cells, index: FileIndex) -> LabelTable | None:
    """Read a table that lists image files; None if it lists none."""
    is_dummy = names.is_answer_template(path.rpartition("/")[2])
    if not rows or is_dummy or index.has_sidecar(path):
        return None
    sample = rows[:: max(1, len(rows) // 200)]

    def evidence(column: int) -> tuple[int, float, bool]:
        cells = {row[column] for row in sample if index.find(row[column], path)}
        # A row counter matches `1.jpg` and `2.jpg` by accident, so any fair rival beats it.
        weight = 0.7 if _counts_up([row[column] for row in rows]) else 1
        is_titled = bool(names.words(rows[0][column]))
        return sum(map(has_image_suffix, cells)), weight * len(cells), is_titled

    titled = [c for c in range(len(rows[0])) if all(evidence(c)[1:])]
    is_counter = titled and not rows[0][0] and not evidence(0)[0]
    file_column = max(range(1 if is_counter else 0, len(rows[0])), key=evidence)
    if evidence(file_column)[1] == 0:
        return None
    header, body = _split_header(rows, file_column, path, index)
    columns = [Column(*pair) for pair in zip(header, zip(*body, strict=True), strict=True)]
    files = columns.pop(file_column).cells
    splits: Sequence[str] = [""] * len(body)
    if split_column := next(filter(_holds_splits, columns), None):
        splits = _with_training(columns.pop(columns.index(split_column)).cells)
    table = LabelTable(rows=len(body))
    try:
        labels, table.says_labels = labels_by_row(path, columns, len(body), index.folders)
        for reference, row_labels, split in zip(files, labels, splits, strict=True):
            if split and not names.split_named(split):
                table.unmatched.append((reference, f"'{path}' gives it the split '{split}'."))
            else:
                _add_row(table, path, reference, row_labels, names.split_named(split), index)
    except DatasetError as problem:
        table.problem = problem
    return table


def _counts_up(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if cell.isdecimal()]
    return any(numbers == [str(n + first) for n in range(len(numbers))] for first in (0, 1))


def _holds_splits(column: Column) -> bool:
    values = set(column.cells) - {""}
    if column.title.casefold() in _SPLIT_TITLES and any(map(names.split_named, values)):
        return True
    return bool(values) and all(map(names.is_plain_split, values))


def _with_training(splits: Sequence[str]) -> Sequence[str]:
    """If no row is said to be for training, the commonest other word means that, as `fit` does."""
    unknown = Counter(cell for cell in splits if cell and not names.split_named(cell))
    if not unknown or "train" in map(names.split_named, set(splits)):
        return splits
    [(word, _)] = unknown.most_common(1)
    return ["train" if cell == word else cell for cell in splits]


def _add_row(
    table: LabelTable,
    path: str,
    reference: str,
    labels: list[str],
    split: Split | None,
    index: FileIndex,
) -> None:
    found = index.find(reference, path, split)
    if len(found) != 1:
        reason = "several images have that name" if found else "there is no such image"
        table.unmatched.append((reference, f"'{path}' lists it, but {reason}."))
        return
    [image] = found
    labels = labels + ([table.labels[image]] if image in table.labels else [])
    if len(set(map(names.class_key, labels))) > 1:
        raise DatasetError(
            f"'{path}' gives '{reference}' several labels ({', '.join(labels)}). "
            "A classifier learns one label for each image: keep one."
        )
    if labels:
        table.labels[image] = labels[0]
    by_folder = None if _split_of(image) else _split_of(path)  # As in `lists/test/files.txt`.
    if split := split or names.only_split_named(path.rpartition("/")[2]) or by_folder:
        table.splits[image] = split


def _split_header(rows: Cells, column: int, path: str, index: FileIndex) -> tuple[list[str], Cells]:
    """Drop title rows. The header is the last row above the data that names no file."""
    start = next(n for n, row in enumerate(rows) if index.find(row[column], path))
    while start and _looks_like_file(rows[start - 1][column], rows[start][column]):
        start -= 1
    header = rows[start - 1] if start else [""] * len(rows[0])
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
