"""Find which folders of a source are its splits, from the shape of the tree."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from classifier.core.errors import DatasetError
from classifier.data.layout import names

Role = Literal["train", "validation", "test", "unlabelled", "ignored"]


@dataclass
class Folder:
    """A folder with images in it or below it."""

    path: str = ""
    images: list[str] = field(default_factory=list)
    children: dict[str, "Folder"] = field(default_factory=dict)

    @classmethod
    def tree(cls, paths: Iterable[str]) -> "Folder":
        root = cls()
        for path in paths:
            folder = root
            for name in path.split("/")[:-1]:
                if name not in folder.children:
                    folder.children[name] = cls(f"{folder.path}/{name}".lstrip("/"))
                folder = folder.children[name]
            folder.images.append(path)
        return root

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def walk(self) -> Iterator[str]:
        yield from self.images
        for child in self.children.values():
            yield from child.walk()

    def unwrapped(self) -> "Folder":
        """Descend through folders that only wrap another, past a stray cover picture."""
        if len(self.children) == 1:
            [child] = self.children.values()
            if not self.images or (child.children and len(self.images) < _count(child) / 2):
                return child.unwrapped()
        return self

    def subfolders(self) -> set[str]:
        return set(map(names.class_key, self.unwrapped().children))

    def without(self, children: Iterable["Folder"]) -> "Folder":
        dropped = {child.name for child in children}
        kept = {name: child for name, child in self.children.items() if name not in dropped}
        return Folder(self.path, self.images, kept)


@dataclass(frozen=True)
class Part:
    """A folder whose images share one role."""

    folder: Folder
    role: Role
    named: bool = False
    """Whether the folder's name gave the role."""
    label: str | None = None
    """Set where the class is outside the split, as in `cats/train`."""


def find_parts(root: Folder, in_table: Callable[[str], bool]) -> list[Part]:
    """Divide a tree into parts. Images in no part are strays beside the dataset."""
    annotations = list(_detach_annotations(root))
    return _parts(root, in_table) + [Part(folder, "ignored") for folder in annotations]


def _count(folder: Folder) -> int:
    return sum(1 for _ in folder.walk())


def _detach_annotations(folder: Folder) -> Iterator[Folder]:
    """Masks beside an `images` folder are pictures too, but not examples."""
    if any(map(names.is_container, folder.children)):
        for name in list(filter(names.is_annotation, folder.children)):
            yield folder.children.pop(name)
    for child in folder.children.values():
        yield from _detach_annotations(child)


def _parts(root: Folder, in_table: Callable[[str], bool]) -> list[Part]:
    level = root.unwrapped()
    children = list(level.children.values())
    inner = [folder for child in children for folder in child.children.values()]
    if paired := _class_and_split_folders(children):
        others = level.without(part.folder for part in paired).children.values()
        return paired + [Part(other, "unlabelled") for other in others]
    if (paired := _class_and_split_folders(inner)) and len(paired) == len(inner):
        return paired
    if splits := _split_folders(children, in_table):
        parts = [Part(child, _role_among(child, splits), True) for child in splits]
        rest = level.without(splits)
        if any(part.role == "train" for part in parts):
            # `seg_pred` is there to be classified; another tree of folders is anyone's guess.
            return parts + [
                Part(other, "ignored" if other.subfolders() else "unlabelled")
                for other in rest.children.values()
            ]
        if rest.children or rest.images:
            return [Part(rest, "train"), *parts]
        first = min(parts, key=lambda part: part.role != "validation")
        return [Part(first.folder, "train", True), *(p for p in parts if p is not first)]

    if children and all(map(_holds_only_flat_splits, children)):
        return [
            Part(split, names.split_named(split.name) or "train", True, label=child.name)
            for child in children
            for split in child.children.values()
        ]

    nested = [child for child in children if _is_whole_dataset(child)]
    if len(nested) > 1:
        raise DatasetError(
            f"'{nested[0].path}' and '{nested[1].path}' each hold a dataset with its own "
            "splits. Import one of them at a time."
        )
    nested = nested or _only_container(children)
    if nested:
        others = level.without(nested).children.values()
        return _parts(nested[0], in_table) + [Part(other, "ignored") for other in others]
    named = any(map(names.is_plain_split, level.path.split("/")))
    # Some archives hold the whole dataset again, in a folder beside its classes.
    classes = set(map(names.class_key, level.children))
    again = [child for child in children if len(child.subfolders() & classes) > 1]
    if len(again) == 1:
        return [Part(level.without(again), "train", named), Part(again[0], "ignored")]
    spare = [c for c in children if names.is_unlabelled(c.name) and not c.subfolders()]
    if spare and len(children) - len(spare) > 1:
        return [Part(level.without(spare), "train", named), *(Part(s, "unlabelled") for s in spare)]
    return [Part(level, "train", named)]


def _role_among(folder: Folder, splits: list[Folder]) -> Role:
    if not names.joins_splits(folder.name):
        return names.split_named(folder.name) or "train"
    # Beside `train`, the folder `train_valid` holds its images again.
    others = (other.name for other in splits if not names.joins_splits(other.name))
    return "ignored" if "train" in map(names.split_named, others) else "train"


def _class_and_split_folders(siblings: list[Folder]) -> list[Part]:
    """Flat folders that each name a class and a split, as `cats_train` does."""
    parts = [
        Part(folder, split, True, label=names.without_split(folder.name))
        for folder in siblings
        if (split := names.split_named(folder.name)) and names.subject(folder.name)
        if not folder.subfolders()
    ]
    trained = {names.class_key(str(part.label)) for part in parts if part.role == "train"}
    held_out = {names.class_key(str(part.label)) for part in parts if part.role != "train"}
    return parts if len(trained & held_out) > 1 else []


def _only_container(siblings: list[Folder]) -> list[Folder]:
    """`data` with class folders in it, beside a project's `figures` and `docs`."""
    divided = [folder for folder in siblings if len(folder.subfolders()) > 1]
    if len(divided) == 1 and names.is_container(divided[0].name):
        return divided if 2 * _count(divided[0]) > sum(map(_count, siblings)) else []
    return []


def _split_folders(siblings: list[Folder], in_table: Callable[[str], bool]) -> list[Folder]:
    """Tell `train` the split from `train` the vehicle, and `seg_test` from `test tubes`."""
    mentioning = [folder for folder in siblings if names.split_named(folder.name)]

    def is_split(folder: Folder) -> bool:
        if names.is_plain_split(folder.name):
            return True
        others = [other for other in siblings if other is not folder]
        for other in others:
            if names.split_named(other.name) == names.split_named(folder.name):
                continue
            both_mention = names.split_named(other.name) is not None
            same_subject = names.subject(other.name) == names.subject(folder.name)
            has_classes = folder.subfolders() or other.subfolders()
            if same_subject and (has_classes or len(mentioning) == len(siblings)):
                return True
            if both_mention and len(folder.subfolders() & other.subfolders()) > 1:
                return True
        return False

    splits = list(filter(is_split, mentioning))
    others = [folder for folder in siblings if folder.name not in {s.name for s in splits}]

    def is_bare(folder: Folder) -> bool:
        """Flat, and with no labels of its own."""
        files = list(folder.walk())
        labelled = any(map(in_table, files)) or names.file_names_hold_classes(files)
        return not folder.subfolders() and not labelled

    # One flat folder is a class if it has an opposite (`invalid`), or would leave just one.
    if len(splits) == 1 and others and all(map(is_bare, siblings)):
        word = splits[0].name.casefold()
        if len(others) == 1 or f"in{word}" in {other.name.casefold() for other in others}:
            return []

    def is_vehicle(folder: Folder) -> bool:
        if names.split_named(folder.name) != "train" or not others:
            return False
        if any(
            _inner_names(folder) & _inner_names(other) for other in splits if other is not folder
        ):
            return False
        if folder.subfolders():
            unrelated = [o for o in others if not o.subfolders() & folder.subfolders()]
            return len(splits) == 1 and any(other.subfolders() for other in unrelated)
        return is_bare(folder)

    return [folder for folder in splits if not is_vehicle(folder)]


def _inner_names(folder: Folder) -> set[str]:
    return set(map(names.class_key, folder.children))


def _holds_only_flat_splits(folder: Folder) -> bool:
    return bool(folder.children) and all(
        names.is_plain_split(name) and not child.subfolders()
        for name, child in folder.children.items()
    )


def _is_whole_dataset(folder: Folder) -> bool:
    splits = [c for c in folder.unwrapped().children.values() if names.is_plain_split(c.name)]
    return len(splits) > 1 and any(split.subfolders() for split in splits)
