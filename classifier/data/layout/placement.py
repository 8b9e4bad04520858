"""Apply a reading: give each file its class and split, or its reason for being left out."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from classifier.data.layout import labels, names, tables
from classifier.data.layout.choices import Choices, LabelSource, Use
from classifier.data.layout.columns import MAX_CLASSES
from classifier.data.layout.folders import Position, locate
from classifier.data.layout.listing import Skipped, Survey
from classifier.data.layout.names import SPLITS, Split, natural_order, some_of
from classifier.data.layout.table_splits import FILE_NAMES, splits_in_file_names, uses_by_table
from classifier.data.sources.reading import has_image_suffix

_NOT_A_TABLE = "It is not an image, or a table of these images."


@dataclass
class Layout:
    choices: Choices
    """With nothing left open."""
    placed: dict[str, tuple[str, Split]] = field(default_factory=dict)
    unlabelled: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    found_classes: list[str] = field(default_factory=list)
    """As the source names them, empty ones included."""
    classes: list[str] = field(default_factory=list)
    other_names: dict[str, dict[str, str]] = field(default_factory=dict)
    problem: str | None = None
    """Why this can't be imported as it stands."""
    is_plausible: bool = True
    """False if the classes themselves show that the labels are somewhere else."""

    @property
    def labels_from(self) -> LabelSource:
        return self.choices.labels_from or "none"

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
            "zip_encoding": self.choices.zip_encoding,
        }


def place(survey: Survey, choices: Choices) -> Layout:
    """Every file ends up placed, unlabelled, used as a table, or skipped with a reason."""
    layout = Layout(choices)
    positions = locate(survey.root, choices.use)
    uses, used_tables = _uses(survey, positions, layout)
    found = labels.labels_by(choices, survey, [p for p in positions if p.use in SPLITS])
    if several := next((i for i, own in found.items() if len(own) > 1 and i in uses), None):
        layout.problem = (
            f"The table gives '{several}' several labels ({', '.join(found[several])}). "
            "A classifier learns one label for each image: keep one."
        )
    label_of = {image: own[0] for image, own in found.items()}
    classes = set(map(names.class_key, set(label_of.values())))
    for position in positions:  # A held-out split may have class folders where training has none.
        if position.use != "train" and names.class_key(name := position.name_at(None)) in classes:
            label_of |= {i: name for i in position.folder.images if i not in label_of}
    for table in survey.tables:
        others = labels.from_other_tables(table, classes)
        is_chosen = choices.table in (None, table.path) and table.column(choices.label_column)
        if is_chosen or any(image in uses and image not in label_of for image in others):
            used_tables.add(table.path)
            label_of = others | label_of
    for image, use in uses.items():
        if use in SPLITS and image in label_of:
            layout.placed[image] = (label_of[image], "test" if choices.test_set else use)
        else:
            layout.unlabelled.append(image)
    wants_empty_classes = "folders" in layout.labels_from and not choices.test_set
    _name_classes(layout, survey, _empty_classes(survey, layout) if wants_empty_classes else [])
    _account_for_other_files(layout, survey, used_tables)
    if problem := _class_problem(layout):
        layout.problem, layout.is_plausible = layout.problem or problem, False
    return layout


def _uses(
    survey: Survey, positions: Sequence[Position], layout: Layout
) -> tuple[dict[str, Use], set[str]]:
    """The use of each image that isn't left out, and the tables that had a say."""
    choices = layout.choices
    uses: dict[str, Use] = {}
    left_out: dict[str, str] = {}
    for position in positions:
        uses |= dict.fromkeys(position.folder.images, position.use)
        if position.use == "ignored":
            reason = f"The folder '{position.owner}' is not part of the dataset."
            left_out |= dict.fromkeys(position.folder.images, reason)
    for kind, images in survey.pairs.items():
        if choices.use.get(kind) == "ignored":
            left_out |= dict.fromkeys(images, f"Files named {kind} only accompany another image.")
    by_table = uses_by_table(survey.tables, choices)
    said = [*by_table.values()]
    if choices.split_column == FILE_NAMES:
        said.insert(0, splits_in_file_names(survey.listing.images))
    stated = {i: use for own in said for i, use in own.items() if uses[i] == "train"}
    remaining = (stated.get(i, use) for i, use in uses.items() if i not in left_out)
    if "train" not in remaining:  # A list of every file is no split, whatever it is called.
        first = "validation" if "validation" in stated.values() else "test"
        stated = {image: use for image, use in stated.items() if use != first}
    for image, use in stated.items():
        if use == "ignored":
            left_out[image] = f"The word in its '{choices.split_column}' column leaves it out."
    layout.skipped += [Skipped(*pair) for pair in left_out.items()]
    kept = {image: use for image, use in (uses | stated).items() if image not in left_out}
    return kept, set(by_table)


def _empty_classes(survey: Survey, layout: Layout) -> list[str]:
    """Folders beside the classes that were meant to hold pictures and hold no readable one."""
    listing = survey.listing
    trained = {
        (image.rpartition("/")[0], label)
        for image, (label, split) in layout.placed.items()
        if split == "train"
    }
    parents = {
        f"/{folder}/".rpartition(f"/{label}/")[0].lstrip("/")
        for folder, label in trained
        if label in folder.split("/")
    }
    others = (*listing.tables, *(file.path for file in listing.unreadable))
    files = (*listing.images, *(path for path in others if not has_image_suffix(path)))
    in_use = {
        "/".join(parts[:depth])
        for parts in (folder.split("/") for folder in {path.rpartition("/")[0] for path in files})
        for depth in range(1, len(parts) + 1)
    }
    folders = {*listing.folders, *(file.path.rpartition("/")[0] for file in listing.unreadable)}
    return [
        labels.class_in_folder_name(name)
        for above, _, name in (folder.rpartition("/") for folder in sorted(folders - in_use))
        if name and above in parents
        if not names.says_nothing(name) and not names.is_annotation(name)
    ]


def _name_classes(layout: Layout, survey: Survey, empty: list[str]) -> None:
    """Give all spellings of a class the one that training uses most, and then the user's name."""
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
    layout.found_classes = natural_order(found.values())
    for rows in survey.listing.tables.values():
        layout.other_names |= tables.read_class_names(rows, layout.found_classes)
    renames = _renames(layout)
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
    layout.classes = natural_order({name for name in final.values() if name})


def _renames(layout: Layout) -> Mapping[str, str | None]:
    renames, offered = dict(layout.choices.renames), layout.other_names
    if column := layout.choices.names_column:
        if column not in offered:
            fix = f"Choose from {some_of(offered)}" if offered else "No table names the classes"
            layout.problem = f"There is no column of class names called '{column}'. {fix}."
        renames = {**offered.get(column, {}), **renames}
    # A new name means an existing class if it is a spelling of it, as in the editor.
    kept = {names.class_key(n): n for n in layout.found_classes if renames.get(n, n) == n}
    return {
        old: kept.get(names.class_key(new), new) if new and new != old else new
        for old, new in renames.items()
    }


def _account_for_other_files(layout: Layout, survey: Survey, used_tables: set[str]) -> None:
    layout.skipped += survey.listing.unreadable
    of_images = {table.path: table for table in survey.tables}
    for path, rows in survey.listing.tables.items():
        if path in used_tables:
            layout.skipped += [Skipped(*row) for row in of_images[path].unmatched]
        elif not tables.read_class_names(rows, layout.found_classes):
            unused = "It lists these images, but their labels are not taken from it."
            layout.skipped.append(Skipped(path, unused if path in of_images else _NOT_A_TABLE))


def _class_problem(layout: Layout) -> str | None:
    if len(layout.classes) > MAX_CLASSES:
        return (
            f"There are {len(layout.classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Check where the labels come from, or use fewer classes."
        )
    if not layout.found_classes and layout.labels_from != "none":
        where = "table gives" if layout.labels_from == "table" else "names give"
        return f"The {where} no image a label. Take the labels from elsewhere, or import without."
    counts = layout.counts()
    trained = counts.get("train", {})
    for split, own in counts.items():
        if trained and not own.keys() & trained.keys():
            return (
                f"The {split} classes ({some_of(own)}) match none of the training classes "
                f"({some_of(trained)}). Give them the same names."
            )
    return None
