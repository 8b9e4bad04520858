"""A source's tree of folders, and where each one stands once their uses are settled."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from classifier.data.layout import names
from classifier.data.layout.choices import Use
from classifier.data.sources.opening import DRIVE_PART


@dataclass(eq=False)
class Folder:
    """A folder with images in it or below it."""

    path: str = ""
    images: list[str] = field(default_factory=list)
    children: dict[str, "Folder"] = field(default_factory=dict)

    @classmethod
    def tree(cls, paths: Iterable[str]) -> "Folder":
        """The parts of a download become one folder."""
        by_parent = {"": cls()}
        for path in paths:
            parent = path.rpartition("/")[0]
            if parent not in by_parent:
                folder = by_parent[""]
                for name in DRIVE_PART.sub("", parent).split("/"):
                    child = cls(f"{folder.path}/{name}".lstrip("/"))
                    folder = folder.children.setdefault(name, child)
                by_parent[parent] = folder
            by_parent[parent].images.append(path)
        return by_parent[""]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def walk(self) -> Iterator["Folder"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def all_images(self) -> list[str]:
        return [image for folder in self.walk() for image in folder.images]

    def subfolders(self) -> set[str]:
        """The names at the first level that branches. A flat folder has none."""
        if len(self.children) == 1 and not self.images:
            return next(iter(self.children.values())).subfolders()
        return set(map(names.class_key, self.children))

    def names_below(self) -> set[str]:
        return {names.class_key(folder.name) for folder in self.walk() if folder is not self}


@dataclass(frozen=True)
class Position:
    """Where the images that lie directly in one folder stand."""

    folder: Folder
    use: Use
    levels: tuple[str, ...]
    """The folder names that could be its class, outermost first."""
    owner: str = ""
    """The folder that gave it its use."""

    def name_at(self, level: int | None) -> str:
        """The innermost name if `level` is None; empty if it has no such level."""
        if level is None:
            return self.levels[-1] if self.levels else ""
        return self.levels[level - 1] if level <= len(self.levels) else ""


def locate(root: Folder, uses: Mapping[str, Use]) -> list[Position]:
    found = _without_split_words(list(_locate(Position(root, "train", ()), uses, True)))
    if not any(position.use == "train" for position in found):
        # Something has to be trained on, as with only `val` and `test`.
        first = "validation" if any(p.use == "validation" for p in found) else "test"
        found = [replace(p, use="train") if p.use == first else p for p in found]
    return found


def _locate(here: Position, uses: Mapping[str, Use], is_top: bool) -> Iterator[Position]:
    """At the top of the source or of a split, a folder without siblings only wraps the rest."""
    if here.folder.images:
        yield here
    children = here.folder.children.values()
    special = []
    if here.use not in ("ignored", "unlabelled"):
        special = [child for child in children if uses.get(child.path, "ordinary") != "ordinary"]
    ordinary = [child for child in children if child not in special]
    splits = [child for child in special if uses[child.path] in names.SPLITS]
    subjects = [names.subject(c.name) for c in splits if names.split_named(c.name)]
    names_classes = 1 < len(set(subjects) - {()}) < len(subjects)  # As `cat_train` does.
    for child in special:
        own = (names.without_split(child.name),) if names_classes else ()
        inner = Position(child, uses[child.path], here.levels + own, child.path)
        yield from _locate(inner, uses, True)
    for child in ordinary:
        could_wrap = is_top and len(ordinary) == 1
        is_wrapper = could_wrap and bool(child.children or names.says_nothing(child.name))
        levels = here.levels if is_wrapper else (*here.levels, child.name)
        yield from _locate(replace(here, folder=child, levels=levels), uses, is_wrapper)


def _without_split_words(found: list[Position]) -> list[Position]:
    """`train/cat_train` and `val/cat_val` are one class."""
    placed = [p for p in found if p.levels and p.use in names.SPLITS]
    if len({p.use for p in placed}) < 2 or any(
        names.split_named(p.levels[0]) != p.use for p in placed
    ):
        return found
    return [replace(p, levels=tuple(map(names.without_split, p.levels))) for p in found]
