"""The splits that tables state, in a column or by their own names, and that file names do."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from classifier.data.layout import names
from classifier.data.layout.choices import Choices, Use
from classifier.data.layout.tables import Table

FILE_NAMES = "file names"
"""In place of a split column."""


def split_columns(tables: Sequence[Table]) -> list[str]:
    columns = (column for table in tables for column in table.columns.values())
    return list(dict.fromkeys(column.title.casefold() for column in columns if column.holds_splits))


def split_words(tables: Sequence[Table], title: str | None) -> Counter[str]:
    """How many rows have each word in the split column."""
    columns = filter(None, (table.column(title) for table in tables))
    return Counter(word for column in columns for word in column.split_words if word)


def splits_in_file_names(images: Sequence[str]) -> dict[str, Use]:
    """Empty unless names such as `cat_train_1` and `cat_test_2` divide all the images."""
    found: dict[str, Use] = {}
    subjects = defaultdict(set)
    for image in images:
        if not (split := names.split_named(stem := names.stem(image))):
            return {}
        found[image] = split
        subjects[split].add(names.subject(stem))
    trained = subjects.pop("train", set())
    return found if any(own & trained for own in subjects.values()) else {}


def use_key(word: str) -> str:
    """How `Choices.use` tells a word in the split column from a folder of the same name."""
    return f"split:{word}"


def uses_by_table(tables: Sequence[Table], choices: Choices) -> dict[str, dict[str, Use]]:
    """Each image's use, by the path of the table that states it.

    Of several ways to split, such as `test1` and `test2`, the first is followed. An image in two
    lists is held out.
    """
    stated = {table.path: _uses(table, choices) for table in tables}

    def order(path: str) -> tuple[list[int], int, bool]:
        numbers = list(map(int, re.findall("[0-9]{1,9}", names.stem(path))))
        return numbers, len(names.words(names.stem(path))), "train" in stated[path].values()

    followed: dict[str, dict[str, Use]] = {}
    found: dict[str, Use] = {}
    for path in sorted(stated, key=order):
        own = stated[path]
        against = sum(found.get(image, use) != use for image, use in own.items())
        # A few images in two lists are a leak. Many are another way to split.
        if against <= max(1, len(own) / 10) and against < len(own):
            followed[path] = {image: found.setdefault(image, use) for image, use in own.items()}
    return followed


def _uses(table: Table, choices: Choices) -> dict[str, Use]:
    column = table.column(choices.split_column)
    words = column.split_words if column else [""] * len(table.images)
    return {
        image: use
        for image, word in zip(table.images, words, strict=True)
        if image
        and (use := choices.use.get(use_key(word)) or names.split_named(word) or table.split)
        if use != "ordinary"
    }
