"""A seeded, stratified split that keeps copies and look-alikes on one side."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from classifier.core.errors import DatasetError
from classifier.data.layout.names import Split
from classifier.data.store.grouping import connect
from classifier.data.store.records import ImageRecord, SplitPlan

MIN_VALIDATION_SHARE, MAX_VALIDATION_SHARE = 0.05, 0.5


@dataclass(frozen=True)
class SplitFacts:
    source_has_validation: bool
    carved: bool
    """Whether any validation images were taken from the training ones."""
    has_subfolders: bool
    grouped_images: int
    broken_classes: list[str]
    """Classes with a group on both sides, because they had no other."""


def assign(images: Sequence[ImageRecord], plan: SplitPlan) -> list[ImageRecord]:
    if not MIN_VALIDATION_SHARE <= plan.validation_share <= MAX_VALIDATION_SHARE:
        raise DatasetError(
            f"The validation share can't be {plan.validation_share}. "
            f"Choose from {MIN_VALIDATION_SHARE} to {MAX_VALIDATION_SHARE}."
        )
    pool = _pool(images, plan)
    labels = [image.label or "" for image in pool]
    chosen = choose_validation(labels, _groups(pool, plan), plan.validation_share, plan.seed)
    carved = {pool[position].id for position in chosen}

    def split_of(image: ImageRecord) -> Split | None:
        if image.excluded or not image.label:
            return None
        if image.source_split == "validation" and plan.hold_out:
            return "test"
        return "validation" if image.id in carved else image.source_split or "train"

    splits = map(split_of, images)
    return [i if i.split == s else replace(i, split=s) for i, s in zip(images, splits, strict=True)]


def describe(images: Sequence[ImageRecord], plan: SplitPlan) -> SplitFacts:
    pool = _pool(images, plan)
    groups = _groups(pool, plan)
    sides = set(zip(groups, (image.split for image in pool), strict=True))
    broken = {
        image.label or ""
        for image, group in zip(pool, groups, strict=True)
        if image.split == "validation" and (group, "train") in sides
    }
    return SplitFacts(
        source_has_validation=any(image.source_split == "validation" for image in images),
        carved=bool(pool),
        has_subfolders=any(_subfolders(pool)),
        grouped_images=sum(size for size in Counter(groups).values() if size > 1),
        broken_classes=sorted(broken),
    )


def _pool(images: Sequence[ImageRecord], plan: SplitPlan) -> list[ImageRecord]:
    """The images that are ours to divide. A source's own validation folder is respected."""
    used = [image for image in images if image.label and not image.excluded]
    given = not plan.hold_out and any(image.source_split == "validation" for image in used)
    ours = (None,) if given else (None, "train")
    return [image for image in used if image.source_split in ours]


def _groups(pool: Sequence[ImageRecord], plan: SplitPlan) -> list[str]:
    # Before a still camera every burst looks alike, and together they couldn't be divided.
    groups = [image.burst or image.scene for image in pool]
    if not plan.keep_subfolders:
        return groups
    inside = zip(groups, _subfolders(pool), strict=True)
    joined = connect((group, f"/{folder}") for group, folder in inside if folder)
    return [joined.get(group, group) for group in groups]


def _subfolders(pool: Sequence[ImageRecord]) -> list[str]:
    """For each image, the folder that sets it apart from most of its class."""
    folders = [image.path.rpartition("/")[0] for image in pool]
    # Relabelled images come from another class's folder, which is no subfolder of this one.
    owners: dict[str, Counter[str | None]] = defaultdict(Counter)
    for (folder, label), size in Counter(
        zip(folders, (i.label for i in pool), strict=True)
    ).items():
        owners[folder][label] = size
    by_class = defaultdict(list)
    for folder, labels in owners.items():
        if folder:
            by_class[labels.most_common(1)[0][0]].append(folder.split("/"))
    name_of: dict[str, str] = {}
    for paths in by_class.values():
        shared = takewhile(lambda level: len(set(level)) == 1, zip(*paths, strict=False))
        depth = len(list(shared))
        name_of |= {"/".join(parts): "".join(parts[depth : depth + 1]) for parts in paths}
    return [name_of.get(folder, "") for folder in folders]


def choose_validation(
    labels: Sequence[str], groups: Sequence[str], share: float, seed: int
) -> set[int]:
    """Positions for validation. Every class of two or more images lands on both sides."""
    members: dict[str, list[int]] = defaultdict(list)
    for position, group in enumerate(groups):
        members[group].append(position)
    # Ordered by a hash of the group, so that the order of the files changes nothing.
    order = sorted(members, key=lambda group: hashlib.sha256(f"{seed}/{group}".encode()).digest())
    sizes = Counter(labels)
    wanted = {label: min(max(1, round(size * share)), size - 1) for label, size in sizes.items()}
    taken: Counter[str] = Counter()
    chosen: set[int] = set()

    def take(positions: list[int], most: dict[str, int]) -> bool:
        counts = Counter(labels[position] for position in positions)
        if any(taken[label] + count > most[label] for label, count in counts.items()):
            return False
        taken.update(counts)
        chosen.update(positions)
        return True

    left = [members[group] for group in order if not take(members[group], wanted)]

    # Large groups can leave a class far short. Overshoot with the smallest, and failing that
    # break one.
    half = {label: max(size // 2, wanted[label]) for label, size in sizes.items()}
    all_but_one = {label: size - 1 for label, size in sizes.items()}
    for label in sorted(sizes):
        if 2 * taken[label] >= wanted[label]:
            continue
        own = [g for g in left if g[0] not in chosen and any(labels[p] == label for p in g)]
        most = half if taken[label] else all_but_one
        if (
            not any(take(g, most) for g in sorted(own, key=len))
            and 3 * taken[label] < wanted[label]
        ):
            short = wanted[label] - taken[label]
            take([p for g in own for p in g if labels[p] == label][-short:], all_but_one)
    return chosen
