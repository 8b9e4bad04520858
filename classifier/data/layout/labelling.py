"""Where a dataset's labels are written: in folder names, in file names or in a table."""

from collections import Counter
from collections.abc import Callable, Collection
from itertools import chain
from typing import Literal

from classifier.data.layout import names
from classifier.data.layout.folders import Folder, Part
from classifier.data.layout.tables import LabelTable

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
        "file-names": _file_name_labeller(training),
        "table": by_table,
    }
    # A publisher's flat test folder may have its answers in a table.
    return lambda part: labellers[source](part) or by_table(part)


def guess_source(
    training: list[Part], label_tables: Collection[LabelTable]
) -> tuple[LabelSource, str | None]:
    """The likeliest source of labels, and the doubt if there is no telling."""
    if any(part.label for part in training):
        return "folders", None
    outer = [child for part in training for child in part.folder.unwrapped().children.values()]
    outer_names = {folder.name for folder in outer}
    numbered = names.are_numbered(outer_names)
    files = [image for part in training for image in part.folder.walk()]
    if len(outer_names) < 2 or all(map(names.is_container, outer_names)):
        if any(table.labels for table in label_tables):
            return "table", None
        if len(outer_names) < 2 and names.file_names_hold_classes(files):
            return "file-names", None
        return "table" if label_tables else "folders", None

    # Folders may be classes or just boxes. A table of labels that cuts across them tells.
    stated = {i: label for t in label_tables if t.says_labels for i, label in t.labels.items()}
    if 2 * len(stated) > len(files) and _cuts_across(stated, outer):
        return "table", None if numbered else _doubt(
            "the folders", outer_names, "the table's", set(stated.values())
        )
    if numbered and any(table.problem and 2 * table.rows > len(files) for table in label_tables):
        return "table", None

    inner = max((folder.subfolders() for folder in outer), key=len)
    alike = sum(not folder.images and folder.subfolders() == inner for folder in outer)
    if len(inner) < 2 or (2 * alike <= len(outer) and not _repeat_a_few_names(outer)):
        return "folders", None
    if numbered != names.are_numbered(inner):
        return "inner-folders" if numbered else "folders", None
    if all(part.named for part in training):
        return "folders", None
    return "folders", _doubt("the outer folders", outer_names, "the inner ones", inner)


def _repeat_a_few_names(outer: list[Folder]) -> bool:
    """As with a folder for each person, who need not have an image of every class."""
    inside = [set(map(names.class_key, folder.children)) for folder in outer if not folder.images]
    common = {name for name, folders in Counter(chain(*inside)).items() if folders > 1}
    fitting = sum(bool(own & common) for own in inside)
    return 1 < len(common) < fitting and fitting >= 0.8 * len(outer)


def _cuts_across(labels: dict[str, str], folders: list[Folder]) -> bool:
    tallies = [Counter(labels[i] for i in folder.walk() if i in labels) for folder in folders]
    agreeing = sum(max(tally.values(), default=0) for tally in tallies)
    return agreeing < 0.9 * sum(tally.total() for tally in tallies)


def _doubt(one: str, its_names: Collection[str], other: str, other_names: Collection[str]) -> str:
    return (
        f"The classes could be {one} ({names.some_of(its_names)}) or {other} "
        f"({names.some_of(other_names)}). Say where they come from (--labels-from on the "
        "command line)."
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


def _file_name_labeller(training: list[Part]) -> Labeller:
    def label(part: Part) -> dict[str, str]:
        files = (image for trained in training for image in trained.folder.walk())
        sizes = Counter(names.class_key(names.class_in_file_name(image)) for image in files)
        named = {image: names.class_in_file_name(image) for image in part.folder.walk()}
        return {i: name for i, name in named.items() if name and sizes[names.class_key(name)] > 1}

    return label
