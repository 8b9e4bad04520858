"""Which columns of a table hold the labels, and what each row's labels are."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from classifier.core.errors import DatasetError
from classifier.data.layout import names

_LABEL_WORDS = (
    "label",
    "labels",
    "class",
    "classes",
    "category",
    "target",
    "species",
    "breed",
    "tags",
)
_QUALIFIERS = {"id", "name", "index", "number", "text"}
_YES, _NO = {"1", "1.0", "1,0", "true"}, {"0", "0.0", "0,0", "false", ""}


class Column(NamedTuple):
    title: str
    cells: tuple[str, ...]

    @property
    def values(self) -> set[str]:
        return {names.class_key(cell) for cell in set(self.cells)}

    @property
    def label_word(self) -> str | None:
        """`class` for `ClassId`, but nothing for `label_source`."""
        words = _main_words(self.title)
        return words[0] if len(words) == 1 and words[0] in _LABEL_WORDS else None

    @property
    def is_flag(self) -> bool:
        return bool(self.title) and self.values <= _YES | _NO


def mentions_labels(title: str) -> bool:
    """True for `true_label` and `class_id`, but not for `label_source`."""
    words = _main_words(title)
    return bool(words) and words[-1] in _LABEL_WORDS


def _main_words(title: str) -> list[str]:
    return [word for word in names.words(title) if word not in _QUALIFIERS]


def labels_by_row(
    path: str, columns: list[Column], rows: int, folders: Collection[str]
) -> tuple[list[list[str]], bool]:
    """Each row's labels, and whether the table itself says that they are labels."""
    columns = [column for column in columns if any(column.cells)]
    stated = [c for word in _LABEL_WORDS for c in columns if c.label_word == word]
    stated = stated or [c for c in columns if not c.is_flag and c.values <= set(folders)]
    flags = [column for column in columns if column.is_flag]
    repeating = [column for column in columns if len(column.values) < rows]
    if len(flags) > 1 and (not stated or (len(stated) > 1 and all(c.is_flag for c in stated))):
        raised = [[c.title for c in flags if c.cells[n].casefold() in _YES] for n in range(rows)]
        # Flags that leave many rows out are remarks, if another column could be the labels.
        if sum(map(bool, raised)) >= 0.9 * rows or all(c.is_flag for c in repeating):
            return raised, False

    hinted = [column for column in columns if mentions_labels(column.title)]
    candidates = stated or hinted or repeating or columns
    if not candidates:
        return [[] for _ in range(rows)], False
    first = candidates[0]
    twins = [column for column in candidates if _say_the_same(first, column)]
    rivals = [c for c in candidates if c not in twins and c.label_word == first.label_word]
    if rivals and not first.label_word:
        raise DatasetError(
            f"It is unclear which column of '{path}' holds the labels. Name that column 'label'."
        )
    # Prefer `class_name` to `class_id`. Rivals such as `label2` are further labels.
    chosen = [min(twins, key=lambda c: all(map(str.isdigit, c.values))), *rivals]
    by_column = zip(*map(_split_cells, chosen), strict=True)
    return [[label for cell in row for label in cell] for row in by_column], bool(stated or hinted)


def _say_the_same(first: Column, second: Column) -> bool:
    pairs = set(zip(first.cells, second.cells, strict=True))
    return len(pairs) == len(set(first.cells)) == len(set(second.cells))


def _split_cells(column: Column) -> list[list[str]]:
    """`cat, dog` is two labels if they turn up in other company; `red fox` is one."""
    distinct = set(column.cells)
    alone = {cell.casefold() for cell in distinct}

    def parts(cell: str, separator: str) -> list[str]:
        return [part for p in re.split(separator, cell) if (part := p.strip(" '\""))]

    company = Counter(part for cell in distinct for part in parts(cell, ","))
    mostly_lists = 2 * sum("," in cell for cell in distinct) > len(distinct)

    def labels(cell: str) -> list[str]:
        if re.fullmatch(r"\[.*\]", cell):
            return parts(cell[1:-1], ",")
        if re.search("[;|]", cell):
            return parts(cell, "[;|]")
        if "," in cell and any(
            part.casefold() in alone or (mostly_lists and company[part] > 1)
            for part in parts(cell, ",")
        ):
            return parts(cell, ",")
        if column.label_word == "tags" or set(cell.casefold().split()) <= alone:
            return cell.split()
        return [cell]

    labels_of = {cell: labels(cell) for cell in distinct}
    return [labels_of[cell] for cell in column.cells]
