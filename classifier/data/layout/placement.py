"""Decide each image's class and split from its path and the source's tables."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any, get_args

from classifier.core.errors import DatasetError
from classifier.data.layout import labelling, names, table_sets, tables
from classifier.data.layout.folders import Folder, Part, Role, find_parts
from classifier.data.layout.labelling import LabelSource
from classifier.data.layout.names import SPLITS, Split, natural_order, some_of
from classifier.data.sources.reading import has_image_suffix
from classifier.data.sources.table_files import Cells

MAX_CLASSES = 1000
_NOT_A_TABLE = "It is not an image, or a table of these images."


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Listing:
    """What is in a source, before any meaning is given to it."""

    images: Sequence[str]
    tables: Mapping[str, Cells] = field(default_factory=dict)
    unreadable: Sequence[Skipped] = ()
    folders: Sequence[str] = ()


@dataclass(frozen=True)
class Corrections:
    """The user's word where the guess was wrong."""

    labels_from: LabelSource | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    """By folder path."""
    class_names: Mapping[str, str | None] = field(default_factory=dict)
    """New names by found name. The same name twice merges; None leaves a class out."""
    names_column: str | None = None
    """Name the classes from this column of a table that came with them."""
    test_set: str | None = None
    """Only for testing, where one class is enough. It names the class of a flat folder."""

    def __post_init__(self) -> None:
        if self.labels_from not in (None, *get_args(LabelSource)):
            choices = ", ".join(get_args(LabelSource))
            raise DatasetError(
                f"Labels can't come from '{self.labels_from}'. Choose from {choices}."
            )


@dataclass
class Layout:
    labels_from: LabelSource
    roles: dict[str, Role]
    placed: dict[str, tuple[str, Split]] = field(default_factory=dict)
    unlabelled: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    found_classes: list[str] = field(default_factory=list)
    """As the source names them, empty ones included."""
    classes: list[str] = field(default_factory=list)
    other_names: dict[str, dict[str, str]] = field(default_factory=dict)
    doubtful: bool = False
    """Whether the user has to say where the labels come from."""
    problem: str | None = None
    """Why this can't be imported as it stands."""

    def counts(self) -> dict[Split, dict[str, int]]:
        tally = Counter(self.placed.values())
        counts = {s: {c: tally[c, s] for c in self.classes if tally[c, s]} for s in SPLITS}
        return {split: found for split, found in counts.items() if found}

    def summary(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "splits": self.counts(),
            "unlabelled": len(self.unlabelled),
            "skipped": [vars(skipped) for skipped in self.skipped],
            "labels_from": self.labels_from,
            "other_class_names": self.other_names,
        }


def understand(listing: Listing, corrections: Corrections) -> Layout:
    """Every file ends up placed, unlabelled, used as a table, or skipped with a reason."""
    if column := corrections.names_column:
        offered = understand(listing, replace(corrections, names_column=None)).other_names
        if column not in offered:
            fix = f"Choose from {some_of(offered)}" if offered else "No table names the classes"
            raise DatasetError(f"There is no column of class names called '{column}'. {fix}.")
        renames = {**offered[column], **corrections.class_names}
        corrections = replace(corrections, class_names=renames)
    if not listing.images:
        first = listing.unreadable[0] if listing.unreadable else None
        example = f" ('{first.path}': {first.reason})" if first else ""
        raise DatasetError(
            f"No readable images were found{example}. Use one folder of pictures for each class."
        )
    index = tables.FileIndex(listing.images)
    label_tables = {
        path: table
        for path, rows in listing.tables.items()
        if (table := tables.read_labels(path, rows, index))
    }
    table_sets.keep_one_set_of_labels(label_tables)
    tabled = {image for table in label_tables.values() for image in table.labels}
    parts = find_parts(Folder.tree(listing.images), tabled.__contains__)
    parts = [_with_role(part, corrections.roles.get(part.folder.path, part.role)) for part in parts]
    training = [part for part in parts if part.role == "train"]
    guess, doubt = labelling.guess_source(training, label_tables.values())
    layout = Layout(corrections.labels_from or guess, {p.folder.path: p.role for p in parts})

    label_part = labelling.labeller(layout.labels_from, training, label_tables.values())
    by_table = layout.labels_from == "table"
    table_splits = table_sets.splits_of(label_tables)
    if (
        not by_table
        and "train" not in table_splits.values()
        and len(table_splits) == len(listing.images)
    ):
        table_splits = {}  # A list of every file is no split, whatever it is called.
    is_undivided = sum(part.role in SPLITS for part in parts) == 1
    for part in parts:
        if part.role == "ignored":
            reason = f"The folder '{part.folder.path}' is not one of the dataset's splits."
            layout.skipped += [Skipped(image, reason) for image in part.folder.walk()]
        elif part.role != "unlabelled":
            for image, label in label_part(part).items():
                # A publisher's lists of files divide a folder that isn't divided itself.
                divisible = part.role == "train" and (by_table or is_undivided)
                stated = table_splits.get(image) if divisible else None
                layout.placed[image] = (label, stated or part.role)

    if corrections.test_set:
        labels = {image: label for image, (label, _) in layout.placed.items()}
        labels = labels or {
            image: PurePosixPath(image).parent.name or corrections.test_set
            for image in listing.images
        }
        layout.placed = {image: (label, "test") for image, label in labels.items()}
    wants_every_class = layout.labels_from == "folders" and not corrections.test_set
    empty = _empty_classes(listing, training) if wants_every_class else []
    _name_classes(layout, empty, corrections.class_names)
    _account_for_the_rest(layout, listing, label_tables)
    table_problems = (str(t.problem) for t in label_tables.values() if t.problem and by_table)
    layout.doubtful = bool(doubt and not corrections.labels_from)
    class_problem = None if corrections.test_set else _class_problem(layout)
    layout.problem = doubt if layout.doubtful else next(table_problems, class_problem)
    return layout


def _with_role(part: Part, role: Role) -> Part:
    """A flat folder that the user moves to training is a class, such as one called `test`."""
    is_class = role == "train" != part.role and not part.label and not part.folder.subfolders()
    return replace(part, role=role, label=part.folder.name if is_class else part.label)


def _empty_classes(listing: Listing, training: list[Part]) -> list[str]:
    """Folders beside the classes that were meant to hold pictures and hold no readable one."""
    others = (*listing.tables, *(file.path for file in listing.unreadable))
    files = (*listing.images, *(path for path in others if not has_image_suffix(path)))
    in_use = {
        "/".join(parts[:depth])
        for parts in {tuple(path.split("/")[:-1]) for path in files}
        for depth in range(1, len(parts) + 1)
    }
    folders = {*listing.folders, *(file.path.rpartition("/")[0] for file in listing.unreadable)}
    empty = []
    for part in training:
        level = part.folder.unwrapped()
        parent = level.path if level.children else level.path.rpartition("/")[0]
        for folder in sorted(folders):
            above, _, name = folder.rpartition("/")
            if part.label or not name or above != parent:
                continue
            if names.is_plain_split(name) or names.is_annotation(name):
                continue
            if folder not in in_use:
                empty.append(name)
    return empty


def _name_classes(layout: Layout, empty: list[str], renames: Mapping[str, str | None]) -> None:
    """Give all spellings of a class the one that training uses most."""
    tally = Counter(layout.placed.values())
    side_by_side = Counter(names.class_key(label) for label, split in tally if split == "train")

    def key_of(label: str) -> str:
        # Folders `A` and `a` in one split are meant to differ, and so are single letters.
        meant = "folders" in layout.labels_from or len(label) == 1
        return (
            label if meant and side_by_side[names.class_key(label)] > 1 else names.class_key(label)
        )

    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for (label, split), count in sorted(tally.items()):
        spellings[key_of(label)][label] += count if split == "train" else 0
    for name in empty:
        spellings[key_of(name)][name] += 0
    found = {key: counts.most_common(1)[0][0] for key, counts in spellings.items()}
    # A new name means an existing class if it is a spelling of it, as in the editor.
    kept = {
        names.class_key(name): name for name in found.values() if renames.get(name, name) == name
    }
    renames = {
        old: kept.get(names.class_key(new), new) if new and new != old else new
        for old, new in renames.items()
    }
    final = {
        label: renames.get(found[key], found[key])
        for key, counts in spellings.items()
        for label in counts
    }
    for image, (label, split) in list(layout.placed.items()):
        if new_name := final[label]:
            layout.placed[image] = (new_name, split)
        else:
            del layout.placed[image]
            layout.skipped.append(Skipped(image, f"The class '{label}' was left out."))
    layout.found_classes = natural_order(found.values())
    layout.classes = natural_order({name for name in final.values() if name})


def _account_for_the_rest(
    layout: Layout, listing: Listing, label_tables: Mapping[str, tables.LabelTable]
) -> None:
    skipped = {file.path for file in layout.skipped}
    layout.unlabelled = [i for i in listing.images if i not in layout.placed and i not in skipped]
    layout.skipped += listing.unreadable
    for path, rows in listing.tables.items():
        table = label_tables.get(path)
        if offered := tables.read_class_names(rows, layout.found_classes):
            layout.other_names |= offered
        if table and layout.labels_from == "table":
            if table.holds_other_facts and not _shaped_held_out(table, layout):
                layout.skipped.append(Skipped(path, "Labels come from another table."))
            layout.skipped += [Skipped(*row) for row in table.unmatched]
        elif table and _shaped_held_out(table, layout):
            continue
        elif table:
            layout.skipped.append(Skipped(path, f"Labels come from the {layout.labels_from}."))
        elif not offered:
            layout.skipped.append(Skipped(path, _NOT_A_TABLE))


def _shaped_held_out(table: tables.LabelTable, layout: Layout) -> bool:
    """Whether a table gave the splits, or the labels of a held-out folder."""
    placed = layout.placed
    if any(placed[image][1] == split for image, split in table.splits.items() if image in placed):
        return True
    return table.says_labels and any(placed[i][1] != "train" for i in table.labels if i in placed)


def _class_problem(layout: Layout) -> str | None:
    sizes = Counter(label for label, _ in layout.placed.values())
    if len(layout.classes) > MAX_CLASSES:
        return (
            f"There are {len(layout.classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check where the labels come from, or use fewer classes."
        )
    if empty := [name for name in layout.classes if not sizes[name]]:
        return (
            f"No readable images are in the class {some_of(empty)}. Add some, or remove the class."
        )
    counts, by_folders = layout.counts(), layout.labels_from == "folders"
    if not sizes and layout.labels_from == "table":
        return (
            "The table gives no image a label. Fill a column called 'label', beside the file names."
        )
    if len(trained := counts.get("train", {})) < 2:
        found = "only one class" if by_folders or trained else "no classes"
        unread = [file.path for file in layout.skipped if file.reason == _NOT_A_TABLE]
        hint = f" No labels could be read from {some_of(unread)}." if unread else ""
        return (
            f"The training images form {found}, and a classifier needs at least two.{hint} Put the "
            "images of each class in a folder of their own, or add a filename,label table saved "
            "as CSV."
        )
    for split, own in counts.items():
        if not own.keys() & trained.keys():
            return (
                f"The {split} classes ({some_of(own)}) match none of the training classes "
                f"({some_of(trained)}). Give them the same names."
            )
    if single := [name for name in layout.classes if sizes[name] == 1]:
        return (
            f"Only one image is in the class {some_of(single)}, and it takes two to train and "
            "validate. Add more, or remove the class."
        )
    return None
