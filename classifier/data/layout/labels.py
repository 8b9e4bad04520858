"""Apply one stated source of labels. Nothing here chooses between sources."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from classifier.data.layout import names
from classifier.data.layout.choices import Choices
from classifier.data.layout.folders import Position
from classifier.data.layout.listing import Survey
from classifier.data.layout.table_splits import FILE_NAMES
from classifier.data.layout.tables import Table

Labels = dict[str, list[str]]
"""Each image's labels. Only a table can give it more than one."""

_ESCAPE = re.compile("%([0-7][0-9A-F])")


def labels_by(choices: Choices, survey: Survey, positions: Sequence[Position]) -> Labels:
    if choices.labels_from == "table":
        return _from_tables(choices, survey.tables)
    if choices.labels_from == "file-names":
        return _from_file_names(choices, positions)
    if choices.labels_from in ("folders", "inner-folders"):
        return _from_folders(choices.folder_level, positions, survey.listing.name)
    return {}


def class_in_folder_name(name: str) -> str:
    """A downloaded dataset writes `%2F` for a `/` in a class's name."""
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), name)


def from_other_tables(table: Table, classes: Collection[str]) -> dict[str, str]:
    """The labels in a column that uses these classes, such as the answers for a test folder."""
    for column in sorted(table.columns.values(), key=lambda column: -column.rank):
        known = sum(value in classes for value in column.values)
        is_numeric = all(map(str.isdigit, column.values))
        could_be_labels = column.rank or not is_numeric or column.title.startswith("Column ")
        if could_be_labels and 2 * known > len(column.values):
            return {image: own[0] for image, own in table.labels(column).items() if len(own) == 1}
    return {}


def are_the_same_classes(first: Mapping[str, list[str]], second: Mapping[str, list[str]]) -> bool:
    """Whether both divide the images that they share in the same way, by whatever names."""
    pairs = {
        (names.class_key(labels[0]), names.class_key(second[image][0]))
        for image, labels in first.items()
        if image in second
    }
    ours, theirs = {own for own, _ in pairs}, {other for _, other in pairs}
    is_one_to_one = len(ours) == len(theirs) == len(pairs)
    return is_one_to_one and len(pairs) > 1


def _from_tables(choices: Choices, tables: Sequence[Table]) -> Labels:
    labels: Labels = {}
    for table in tables:
        if choices.table in (None, table.path) and (column := table.column(choices.label_column)):
            labels |= table.labels(column)
    return labels


def _from_file_names(choices: Choices, positions: Sequence[Position]) -> Labels:
    """A name that only one training image has is no class."""
    part = choices.name_part
    named = {i: names.class_in_file_name(i, part) for p in positions for i in p.folder.images}
    if choices.split_column == FILE_NAMES:
        named = {image: names.without_split(name) for image, name in named.items()}
    trained = (named[image] for p in positions if p.use == "train" for image in p.folder.images)
    sizes = Counter(map(names.class_key, trained))
    return {i: [name] for i, name in named.items() if name and sizes[names.class_key(name)] > 1}


def _from_folders(level: int | None, positions: Sequence[Position], source_name: str) -> Labels:
    training = [position for position in positions if position.use == "train"]
    classes = {names.class_key(position.name_at(level)) for position in training} - {""}
    if not classes:  # A flat folder, which the user has said is one class.
        return {i: [p.folder.name or source_name] for p in training for i in p.folder.images}
    named = {}
    for position in positions:
        name = position.name_at(level)
        if position.use != "train" and names.class_key(name) not in classes:
            # A held-out folder need not be as deep as the training one.
            inside = position.folder.path.removeprefix(position.owner).split("/")
            name = next((n for n in inside if names.class_key(n) in classes), name)
        named[position] = name
    for use in ("validation", "test"):
        own = {name for position, name in named.items() if position.use == use}
        if len(own) == 1 and names.class_key(own.pop()) not in classes:  # As in `test/unknown`.
            named = {position: name for position, name in named.items() if position.use != use}
    labels: Labels = {}
    for position, name in named.items():
        if name:
            own_labels = [class_in_folder_name(name)]
            labels |= dict.fromkeys(position.folder.images, own_labels)
    return labels
