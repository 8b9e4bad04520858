"""Decide each image's class and split from its path and the source's tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from natsort import natsorted, ns

from classifier.data import names, tables
from classifier.data.folders import Folder, Part, Role, find_parts
from classifier.data.names import SPLITS, Split
from classifier.data.reading import has_image_suffix
from classifier.data.tables import Rows
from classifier.errors import DatasetError

MAX_CLASSES = 1000

LabelSource = Literal["folders", "inner-folders", "file-names", "table"]
Labeller = Callable[[Part], dict[str, str]]


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Listing:
    """What is in a source, before any meaning is given to it."""

    images: Sequence[str]
    tables: Mapping[str, Rows] = field(default_factory=dict)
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


def natural_order(items: Collection[str]) -> list[str]:
    return natsorted(sorted(items), alg=ns.IGNORECASE)


def understand(listing: Listing, corrections: Corrections) -> Layout:
    """Every file ends up placed, unlabelled, used as a table, or skipped with a reason."""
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
    tabled = {image: label for t in label_tables.values() for image, label in t.labels.items()}
    parts = [
        Part(
            part.folder, corrections.roles.get(part.folder.path, part.role), part.named, part.label
        )
        for part in find_parts(Folder.tree(listing.images), tabled.__contains__)
    ]
    training = [part for part in parts if part.role == "train"]
    guess, doubt = _guess_label_source(training, label_tables.values())
    layout = Layout(corrections.labels_from or guess, {p.folder.path: p.role for p in parts})

    labellers: dict[LabelSource, Labeller] = {
        "folders": _folder_labeller(training),
        "inner-folders": _label_by_inner_folder,
        "file-names": _label_by_file_name,
        "table": lambda part: {i: tabled[i] for i in part.folder.walk() if i in tabled},
    }
    by_table = layout.labels_from == "table"
    table_splits = {i: s for t in label_tables.values() for i, s in t.splits.items()}
    for part in parts:
        if part.role == "ignored":
            reason = f"The folder '{part.folder.path}' is not one of the dataset's splits."
            layout.skipped += [Skipped(image, reason) for image in part.folder.walk()]
        elif part.role != "unlabelled":
            # A publisher's flat test folder may have its answers in a table.
            labels = labellers[layout.labels_from](part) or labellers["table"](part)
            for image, label in labels.items():
                stated = table_splits.get(image) if by_table and part.role == "train" else None
                layout.placed[image] = (label, stated or part.role)

    empty = _empty_classes(listing, training) if layout.labels_from == "folders" else []
    _name_classes(layout, empty, corrections.class_names)
    _account_for_the_rest(layout, listing, label_tables)
    table_problems = (str(t.problem) for t in label_tables.values() if t.problem and by_table)
    layout.doubtful = bool(doubt and not corrections.labels_from)
    layout.problem = doubt if layout.doubtful else next(table_problems, _class_problem(layout))
    return layout


def _guess_label_source(
    training: list[Part], label_tables: Collection[tables.LabelTable]
) -> tuple[LabelSource, str | None]:
    """The likeliest source of labels, and the doubt if there is no telling."""
    has_table = any(table.labels or table.problem for table in label_tables)
    if any(part.label for part in training):
        return "folders", None
    outer = [child for part in training for child in part.folder.unwrapped().children.values()]
    outer_names = {folder.name for folder in outer}
    numbered = names.are_numbered(outer_names)
    if has_table and (
        len(outer_names) < 2 or numbered or all(map(names.is_container, outer_names))
    ):
        return "table", None
    if len(outer_names) < 2:
        files = [image for part in training for image in part.folder.walk()]
        return "file-names" if names.file_names_hold_classes(files) else "folders", None

    inner = outer[0].subfolders()
    if len(inner) < 2 or any(f.images or f.subfolders() != inner for f in outer):
        return "folders", None
    if numbered != names.are_numbered(inner):
        return "inner-folders" if numbered else "folders", None
    if all(part.named for part in training):
        return "folders", None
    return "folders", (
        f"The classes could be the outer folders ({_some(outer_names)}) or the inner ones "
        f"({_some(inner)}). Say where labels come from ('folders' or 'inner-folders'; "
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
    inside = (image for image in part.folder.walk() if image not in part.folder.images)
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


def _empty_classes(listing: Listing, training: list[Part]) -> list[str]:
    """Folders beside the classes that were meant to hold pictures and hold no readable one."""
    other_files = [
        path
        for path in (*listing.tables, *(file.path for file in listing.unreadable))
        if not has_image_suffix(path)
    ]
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
            if not any(path.startswith(f"{folder}/") for path in (*other_files, *listing.images)):
                empty.append(name)
    return empty


def _name_classes(layout: Layout, empty: list[str], renames: Mapping[str, str | None]) -> None:
    """Give all spellings of a class the one that training uses most."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for (label, split), count in sorted(Counter(layout.placed.values()).items()):
        spellings[names.class_key(label)][label] += count if split == "train" else 0
    for name in empty:
        spellings[names.class_key(name)][name] += 0
    found = {key: counts.most_common(1)[0][0] for key, counts in spellings.items()}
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
            layout.skipped += [Skipped(*row) for row in table.unmatched]
        elif table:
            layout.skipped.append(Skipped(path, f"Labels come from the {layout.labels_from}."))
        elif not offered:
            layout.skipped.append(Skipped(path, "It is not an image, or a table of these images."))


def _class_problem(layout: Layout) -> str | None:
    sizes = Counter(label for label, _ in layout.placed.values())
    if len(layout.classes) > MAX_CLASSES:
        return (
            f"There are {len(layout.classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check where the labels come from, or use fewer classes."
        )
    if empty := [name for name in layout.classes if not sizes[name]]:
        return f"No readable images are in the class {_some(empty)}. Add some, or remove the class."
    if len({label for label, split in layout.placed.values() if split == "train"}) < 2:
        return (
            "The training images form only one class, and a classifier needs at least two. "
            "Put the images of each class in a folder of their own, or add a filename,label table."
        )
    if single := [name for name in layout.classes if sizes[name] == 1]:
        return (
            f"Only one image is in the class {_some(single)}, and it takes two to train and "
            "validate. Add more, or remove the class."
        )
    return None


def _some(items: Collection[str]) -> str:
    shown = ", ".join(f"'{item}'" for item in natural_order(items)[:3])
    return shown + (f" and {len(items) - 3} more" if len(items) > 3 else "")
