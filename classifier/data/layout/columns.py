"""What a table's column could be, judged by its title and its cells."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from classifier.data.layout import names

ONE_HOT = "one-hot columns"
LIST_NAME = "name of the list"
MAX_CLASSES = 1000

_LABEL_WORDS = {
    "label",
    "labels",
    "class",
    "classes",
    "category",
    "target",
    "tags",
    "choice",
    "choices",
}
_QUALIFIERS = {"id", "name", "index", "number", "text"}
_MEASURES = {"width", "height", "size", "bytes", "id", "date", "time", "at", "x", "y", "annotator"}
_SPLIT_TITLES = {"split", "subset", "usage", "partition"}
_MISSING = {"?", "-", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "null", "NULL"}
_YES, _NO = {"1", "1.0", "1,0", "true", "yes"}, {"0", "0.0", "0,0", "false", "no", ""}


def label_rank(title: str) -> int:
    """2 for `label` or `ClassId`, 1 for `true_label`, and 0 for `label_source` or `species`."""
    words = [w for w in names.words(title.rpartition(".")[2]) if w not in _QUALIFIERS]
    if not words and "." in title:
        return label_rank(title.rpartition(".")[0])
    if not words or words[-1] not in _LABEL_WORDS:
        return 0
    return 2 if len(words) == 1 else 1


@dataclass(frozen=True)
class Column:
    title: str
    cells: tuple[str, ...]

    @cached_property
    def values(self) -> set[str]:
        return {names.class_key(cell) for cell in set(self.cells)} - {""}

    @property
    def rank(self) -> int:
        return 2 if self.title == ONE_HOT else label_rank(self.title)

    @property
    def is_flag(self) -> bool:
        return bool(self.values) and self.values <= _YES | _NO

    @property
    def could_hold_labels(self) -> bool:
        """It says so, or it has a few values that repeat and aren't measurements."""
        if self.rank or self.title == LIST_NAME:
            return True
        if (words := names.words(self.title)) and words[-1] in _MEASURES:
            return False
        if any(re.fullmatch(r"-?\d*[.,]\d+(e.*)?", value) for value in self.values):
            return False
        return 1 < len(self.values) <= min(0.75 * sum(map(bool, self.cells)), MAX_CLASSES)

    @property
    def holds_splits(self) -> bool:
        words = names.words(self.title)
        if self.is_flag and names.split_named(self.title):
            return words[0] == "is" or names.is_plain_split(self.title)
        named = {names.split_named(v) for v in self.values if names.is_plain_split(v)}
        if self.values and words and (words[-1] in _SPLIT_TITLES or (named and words == ["set"])):
            return True
        unknown = sum(not names.is_plain_split(value) for value in self.values)
        return bool(named) and unknown < len(named)

    @cached_property
    def split_words(self) -> tuple[str, ...]:
        """Its cells, or for a flag such as `is_valid` the splits that they stand for."""
        if not self.is_flag or not (if_set := names.split_named(self.title)):
            return self.cells
        otherwise = "test" if if_set == "train" else "train"
        return tuple(if_set if cell.casefold() in _YES else otherwise for cell in self.cells)

    @cached_property
    def labels(self) -> list[list[str]]:
        """Each row's. `cat, dog` is two if its parts occur elsewhere too; `red fox` is one."""
        distinct = set(self.cells)
        alone = {cell.casefold() for cell in distinct}

        def parts(cell: str, separator: str) -> list[str]:
            return [part for p in re.split(separator, cell) if (part := p.strip(" '\""))]

        cells_with = Counter(part for cell in distinct for part in parts(cell, ","))
        mostly_lists = 2 * sum("," in cell for cell in distinct) > len(distinct)

        def labels_in(cell: str) -> list[str]:
            if self.title == ONE_HOT:
                return cell.splitlines()
            if cell in _MISSING and not {"+", "!"} & distinct:  # Among signs, these are classes.
                return []
            if listed := re.fullmatch(r'(?:\{"choices": ?)?\[(.*)\]\}?', cell):
                return parts(listed[1], ",")
            if re.search("[;|]", cell):
                return parts(cell, "[;|]")
            if "," in cell and any(
                part.casefold() in alone or (mostly_lists and cells_with[part] > 1)
                for part in parts(cell, ",")
            ):
                return parts(cell, ",")
            if self.title.casefold() == "tags" or set(cell.casefold().split()) <= alone:
                return cell.split()
            return [cell]

        labels_of = {cell: labels_in(cell) for cell in distinct}
        return [labels_of[cell] for cell in self.cells]


def _is_split_flag(column: Column) -> bool:
    """Among one-hot columns, `train` is a class, but `is_train` is not."""
    return column.holds_splits and not names.is_plain_split(column.title)


def one_hot(columns: list[Column]) -> Column | None:
    """Join columns of 0 and 1 into one, unless they only remark on a few rows."""
    flags = [column for column in columns if column.is_flag and not _is_split_flag(column)]
    if len(flags) < 2 or any(column.rank == 2 and column not in flags for column in columns):
        return None
    cells = tuple(
        "\n".join(
            flag.title for flag, cell in zip(flags, row, strict=True) if cell.casefold() in _YES
        )
        for row in zip(*(flag.cells for flag in flags), strict=True)
    )
    is_all_there_is = all(column.is_flag for column in columns if column.could_hold_labels)
    if sum(map(bool, cells)) >= 0.9 * len(cells) or is_all_there_is:
        return Column(ONE_HOT, cells)
    return None
