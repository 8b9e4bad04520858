"""Decide what several tables of the same images say together."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from classifier.core.errors import DatasetError
from classifier.data.layout import names
from classifier.data.layout.label_columns import mentions_labels
from classifier.data.layout.names import Split
from classifier.data.layout.tables import LabelTable


def keep_one_set_of_labels(tables: Mapping[str, LabelTable]) -> None:
    """Drop what tables of other facts, such as cameras or folds, took for labels."""

    def claim(path: str) -> tuple[bool, bool]:
        table = tables[path]
        states_any = bool(table.labels or table.problem)
        return table.says_labels, states_any and mentions_labels(PurePosixPath(path).stem)

    ordered = sorted(tables, key=lambda p: (claim(p), len(tables[p].labels)), reverse=True)
    given: dict[str, tuple[str, str]] = {}
    for path in ordered:
        table, main = tables[path], ordered[0]
        own = {image: names.class_key(label) for image, label in table.labels.items()}
        is_weaker = not table.says_labels and claim(path) < claim(main)
        adds_images = own.keys().isdisjoint(given)
        shares_classes = not {key for key, _ in given.values()}.isdisjoint(own.values())
        if is_weaker and not (adds_images and shares_classes):
            table.holds_other_facts = bool(table.labels or table.problem)
            table.labels, table.problem = {}, None
        elif clash := next((i for i in own if i in given and given[i][0] != own[i]), None):
            table.problem = DatasetError(
                f"'{given[clash][1]}' and '{path}' give '{clash}' different labels. Remove the "
                "table that doesn't hold the labels."
            )
        else:
            given |= {image: (key, path) for image, key in own.items()}


def splits_of(tables: Mapping[str, LabelTable]) -> dict[str, Split]:
    """Of several ways to split, such as `test1` and `test2`, the first. Held-out lists prevail."""

    def order(path: str) -> tuple[list[int], int, bool]:
        name = PurePosixPath(path).stem
        numbers = list(map(int, re.findall("[0-9]{1,9}", name)))
        return numbers, len(names.words(name)), "train" in tables[path].splits.values()

    found: dict[str, Split] = {}
    for path in sorted(tables, key=order):
        own = tables[path].splits
        against = sum(found.get(image, split) != split for image, split in own.items())
        # A few images in two lists are a leak. Many are another way to split.
        if against <= max(1, len(own) / 10) and against < len(own):
            found = own | found
    return found
