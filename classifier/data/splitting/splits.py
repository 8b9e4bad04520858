"""A seeded, stratified split that keeps related images on one side.

`assign` makes a new split. `extend` follows an edit, and moves no image that has a side already,
except to make a burst whole.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile

from classifier.core.errors import DatasetError
from classifier.data.layout.names import Split, frame_order
from classifier.data.splitting.grouping import connect
from classifier.data.store.records import ImageRecord, SplitPlan

MIN_VALIDATION_SHARE, MAX_VALIDATION_SHARE = 0.05, 0.5
# The most of a class that validation takes in order to keep a group whole.
_MOST_FOR_LOOK_ALIKES = 2 / 3
_MOST_FOR_SUBFOLDERS = 0.4

Images = Sequence[ImageRecord]
Sides = Sequence[Split | None]


def assign(images: Images, plan: SplitPlan) -> list[ImageRecord]:
    if not MIN_VALIDATION_SHARE <= plan.validation_share <= MAX_VALIDATION_SHARE:
        raise DatasetError(
            f"The validation share can't be {plan.validation_share}. "
            f"Choose from {MIN_VALIDATION_SHARE} to {MAX_VALIDATION_SHARE}."
        )
    return [
        image.changed(split=side, last_split=None)
        if image.split != side or image.last_split
        else image
        for image, side in zip(images, new_sides(images, plan), strict=True)
    ]


def extend(images: Images, plan: SplitPlan) -> list[ImageRecord]:
    """Give a split to the images in use that lack one."""
    if all(image.split or not image.is_used for image in images):
        return list(images)
    known = [image.split for image in images]
    # The end of a class's only burst stood in for validation. With a new burst it needn't.
    divided = on_both_sides([image.burst for image in images], known) - {""}
    recorded = {i.label for i in images if i.burst and i.is_used and not i.split}
    for position, image in enumerate(images):
        if image.burst in divided and image.label in recorded:
            known[position] = None
    sides = _complete(images, known, plan)
    return [i if i.split == s else i.changed(split=s) for i, s in zip(images, sides, strict=True)]


def new_sides(images: Images, plan: SplitPlan) -> Sides:
    return _complete(images, [None] * len(images), plan)


def _complete(images: Images, known: Sides, plan: SplitPlan) -> Sides:
    ours = pool_positions(images, plan)
    pool = [images[position] for position in ours]
    division = _Division(pool, ["train" if images[p].taught else known[p] for p in ours], plan)
    divided = dict(zip(ours, division.complete(), strict=True))

    def side_of(position: int, image: ImageRecord) -> Split | None:
        if not image.is_used:
            return None
        if side := divided.get(position) or known[position]:
            return side
        if image.source_split == "validation" and plan.hold_out:
            return "test"
        return image.source_split

    return [side_of(position, image) for position, image in enumerate(images)]


def pool_positions(images: Images, plan: SplitPlan) -> list[int]:
    """Of the images that are ours to divide. A source's own validation folder is respected."""
    sources = {p: image.source_split for p, image in enumerate(images) if image.is_used}
    given = not plan.hold_out and "validation" in sources.values()
    ours = (None,) if given else (None, "train")
    return [position for position, source in sources.items() if source in ours]


def look_alike_groups(pool: Images) -> list[str]:
    """For each image, a name that it shares with its copies and the other frames of its clip."""
    # Before a still camera every burst looks alike, and together they couldn't be divided.
    return _joined([image.burst or image.scene for image in pool], [i.clip for i in pool])


def subfolders(pool: Images) -> list[str]:
    """For each image, the folder that sets it apart from most of its class, if any does."""
    # Images that were added later have paths from elsewhere, and are compared among themselves.
    places = [(image.folder, image.source_split) for image in pool]
    # Relabelled images come from another class's folder, which is no subfolder of this one.
    sizes = Counter(zip(places, (image.label for image in pool), strict=True))
    owners = {place: label for (place, label), _ in reversed(sizes.most_common())}
    by_class = defaultdict(list)
    for (folder, source), label in owners.items():
        if folder:
            by_class[label, source].append(folder.split("/"))
    name_of: dict[tuple[str, Split | None], str] = {}
    for (_, source), paths in by_class.items():
        shared = takewhile(lambda level: len(set(level)) == 1, zip(*paths, strict=False))
        depth = len(list(shared))
        name_of |= {("/".join(p), source): "".join(p[depth : depth + 1]) for p in paths}
    return [name_of.get(place, "") for place in places]


def on_both_sides(groups: Sequence[str], sides: Sides) -> set[str]:
    placed = list(zip(groups, sides, strict=True))
    training = {group for group, side in placed if side == "train"}
    return training.intersection(group for group, side in placed if side == "validation")


def _joined(groups: list[str], links: Sequence[str | None]) -> list[str]:
    """Merge the groups whose images share a link."""
    pairs = {(group, f"/{link}") for group, link in zip(groups, links, strict=True) if link}
    merged = connect(pairs)
    return [merged.get(group, group) for group in groups]


class _Division:
    """Divides the images whose side is None. A class of two or more lands on both sides.

    Whole subfolders are tried first. A class that they leave far short of its share tries its
    innermost folders, then groups of look-alikes, and at last gives up its final images.
    """

    def __init__(self, pool: Images, sides: Sides, plan: SplitPlan) -> None:
        self._pool, self._sides, self._plan = pool, list(sides), plan
        self._labels = [image.label or "" for image in pool]
        self._sizes = Counter(self._labels)
        placed = Counter(label for label, side in zip(self._labels, sides, strict=True) if side)
        held = [image for image, side in zip(pool, sides, strict=True) if side == "validation"]
        self._taken = Counter(image.label or "" for image in held)
        self._wanted = {label: self._share_of(size) for label, size in self._sizes.items()}
        # New images give their own share, and don't make up for what earlier ones fell short.
        self._quota = {
            label: min(wanted, self._taken[label] + wanted - self._share_of(placed[label]))
            for label, wanted in self._wanted.items()
        }

    def complete(self) -> Sides:
        short = {label for label, side in zip(self._labels, self._sides, strict=True) if not side}
        for groups, most in self._levels():
            if short:
                self._take_groups(groups, most, short)
            short = {label for label in short if 3 * self._taken[label] < self._wanted[label]}
        for label in short:
            self._take_last_images(label)
        return [side or "train" for side in self._sides]

    def _share_of(self, size: int) -> int:
        if size < 2:
            return 0
        return min(max(1, round(size * self._plan.validation_share)), size - 1)

    def _levels(self) -> list[tuple[list[str], float]]:
        """Ways to group the images, coarsest first, each with the most that it may take."""
        pool, alike = self._pool, look_alike_groups(self._pool)
        levels = [(alike, _MOST_FOR_LOOK_ALIKES)]
        if self._plan.keep_subfolders is not False and any(outer := subfolders(pool)):
            most = _MOST_FOR_LOOK_ALIKES if self._plan.keep_subfolders else _MOST_FOR_SUBFOLDERS
            inner = [i.folder if name else None for i, name in zip(pool, outer, strict=True)]
            levels += [(_joined(alike, inner), most), (_joined(alike, outer), most)]
        # A group that is on both sides already can't be kept whole, but its parts can.
        parts, usable = [f"={image.picture}" for image in pool], []
        for groups, most in levels:
            broken = on_both_sides(groups, self._sides)
            parts = [p if g in broken else g for g, p in zip(groups, parts, strict=True)]
            usable.append((parts, most))
        return usable[::-1]

    def _take_groups(self, groups: Sequence[str], most: float, labels: set[str]) -> None:
        waiting, side_of = defaultdict(list), {}
        for position, (group, side) in enumerate(zip(groups, self._sides, strict=True)):
            if side:
                side_of[group] = side
            else:
                waiting[group].append(position)
        all_but_one = {label: size - 1 for label, size in self._sizes.items()}
        for group in waiting:
            if side_of.get(group) == "validation":
                self._take(waiting[group], all_but_one)

        quota = {label: self._quota[label] for label in labels}
        too_large = defaultdict(list)
        # Ordered by a hash of the group, so that the order of the files changes nothing.
        for group in sorted(waiting.keys() - side_of.keys(), key=self._shuffled):
            if not self._take(waiting[group], quota):
                for label in {self._labels[position] for position in waiting[group]}:
                    too_large[label].append(waiting[group])

        # Large groups can leave a class far short, so it overshoots with the smallest.
        limits = {label: self._limit(label, most) for label in labels}
        for label in sorted(labels):
            if 2 * self._taken[label] < self._wanted[label]:
                for positions in sorted(too_large[label], key=len):
                    if not self._sides[positions[0]] and self._take(positions, limits):
                        break

    def _limit(self, label: str, most: float) -> int:
        if self._taken[label]:
            most = min(most, MAX_VALIDATION_SHARE)
        return max(int(self._sizes[label] * most), self._wanted[label])

    def _take_last_images(self, label: str) -> None:
        """The end of a clip is less like the rest than frames from all along it would be."""
        waiting = [p for p, own in enumerate(self._labels) if own == label and not self._sides[p]]
        waiting.sort(key=lambda position: frame_order(self._pool[position].path))
        last = waiting[self._taken[label] - self._wanted[label] :]
        # Copies go together, unless one of them trains already or they are all that there is.
        placed = zip(self._pool, self._sides, strict=True)
        pictures = {self._pool[position].picture for position in last}
        pictures -= {image.picture for image, side in placed if side == "train"}
        whole = [p for p in waiting if self._pool[p].picture in pictures]
        if not whole or not self._take(whole, {label: self._limit(label, _MOST_FOR_LOOK_ALIKES)}):
            self._take(last, self._wanted)

    def _take(self, positions: list[int], limits: Mapping[str, int]) -> bool:
        """Put all of them in validation, unless that takes a class over its limit."""
        labels = [self._labels[position] for position in positions]
        for label in set(labels):
            if self._taken[label] + labels.count(label) > limits.get(label, 0):
                return False
        self._taken.update(labels)
        for position in positions:
            self._sides[position] = "validation"
        return True

    def _shuffled(self, group: str) -> bytes:
        return hashlib.sha256(f"{self._plan.seed}/{group}".encode()).digest()
