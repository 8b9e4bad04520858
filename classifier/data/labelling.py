"""Where a dataset's labels are written: in folder names, in file names or in a table."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Literal

from classifier.data import names
from classifier.data.folders import Part
from classifier.data.tables import LabelTable

LabelSource = Literal["folders", "inner-folders", "file-names", "table"]
Labeller = Callable[[Part], dict[str, str]]
"""Gives the label of each image of a part that has one."""


def labeller(
    source: LabelSource, training: list[Part], label_tables: Collection[LabelTable]
) -> Labeller:
    tabled = {
        image: label
        for table in label_tables
        if source == "table" or table.says_labels
        for image, label in table.labels.items()
    }

    def by_table(part: Part) -> dict[str, str]:
        return {image: tabled[image] for image in part.folder.walk() if image in tabled}

    labellers: dict[LabelSource, Labeller] = {
        "folders": _folder_labeller(training),
        "inner-folders": _label_by_inner_folder,
        "file-names": _label_by_file_name,
        "table": by_table,
    }
    # A publisher's flat test folder may have its answers in a table.
    return lambda part: labellers[source](part) or by_table(part)


def guess_source(
    training: list[Part], label_tables: Collection[LabelTable]
) -> tuple[LabelSource, str | None]:
    """The likeliest source of labels, and the doubt if there is no telling."""
    has_table = any(table.labels or table.problem for table in label_tables)
    if any(part.label for part in training):
        return "folders", None
    outer = [child for part in training for child in part.folder.unwrapped().children.values()]
    outer_names = {folder.name for folder in outer}
    numbered = names.are_numbered(outer_names)
    files = [image for part in training for image in part.folder.walk()]
    if has_table and (len(outer_names) < 2 or all(map(names.is_container, outer_names))):
        return "table", None
    # `part1` and `part2` may be classes or just boxes. A table of labels settles it.
    if numbered and 2 * sum(len(t.labels) for t in label_tables if t.says_labels) > len(files):
        return "table", None
    if len(outer_names) < 2:
        return "file-names" if names.file_names_hold_classes(files) else "folders", None

    inner = outer[0].subfolders()
    if len(inner) < 2 or any(f.images or f.subfolders() != inner for f in outer):
        return "folders", None
    if numbered != names.are_numbered(inner):
        return "inner-folders" if numbered else "folders", None
    if all(part.named for part in training):
        return "folders", None
    return "folders", (
        f"The classes could be the outer folders ({names.some_of(outer_names)}) or the inner ones "
        f"({names.some_of(inner)}). Say where labels come from ('folders' or 'inner-folders'; "
        "--labels-from on the command line), or keep one level of folders."
    )


def _folder_labeller(training: list[Part]) -> Labeller:
    known = set().union(*(part.folder.subfolders() for part in training))

    def label(part: Part) -> dict[str, str]:
        if part.label:
            return dict.fromkeys(part.folder.walk(), part.label)
        level = part.folder.unwrapped()
        if level.children:
            return {i: name for name, child in level.children.items() for i in child.walk()}
        # One folder alone is a class if training has it, and otherwise a wrapper.
        inside = level.path.removeprefix(part.folder.path).split("/")
        name = next((name for name in inside if names.class_key(name) in known), None)
        return dict.fromkeys(level.images, name) if name else {}

    return label


def _label_by_inner_folder(part: Part) -> dict[str, str]:
    inside = (image for child in part.folder.children.values() for image in child.walk())
    return {image: image.split("/")[-2] for image in inside}


def _label_by_file_name(part: Part) -> dict[str, str]:
    labels = {image: names.class_in_file_name(image) for image in part.folder.walk()}
    counts = Counter(map(names.class_key, labels.values()))
    if part.role != "train" and len(counts) == len(labels) > 10:
        return {}  # Random names.
    least = 2 if part.role == "train" else 1
    return {
        i: name for i, name in labels.items() if name and counts[names.class_key(name)] >= least
    }
