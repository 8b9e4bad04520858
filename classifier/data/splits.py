"""A seeded, stratified split that keeps copies of a picture on one side."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from classifier.data.names import Split
from classifier.data.records import ImageRecord, SplitPlan
from classifier.errors import DatasetError

MIN_VALIDATION_SHARE, MAX_VALIDATION_SHARE = 0.05, 0.5


def is_carved(images: Sequence[ImageRecord], plan: SplitPlan) -> bool:
    """Whether validation is taken from the training images, and not given by the source."""
    return plan.hold_out or all(image.source_split != "validation" for image in images)


def assign(images: Sequence[ImageRecord], plan: SplitPlan) -> list[ImageRecord]:
    if not MIN_VALIDATION_SHARE <= plan.validation_share <= MAX_VALIDATION_SHARE:
        raise DatasetError(
            f"The validation share can't be {plan.validation_share}. "
            f"Choose from {MIN_VALIDATION_SHARE} to {MAX_VALIDATION_SHARE}."
        )
    splits: list[Split | None] = [image.source_split for image in images]
    if is_carved(images, plan):
        splits = ["test" if split == "validation" else split for split in splits]
        pool = [number for number, split in enumerate(splits) if split == "train"]
        chosen = choose_validation(
            labels=[images[number].label or "" for number in pool],
            groups=[images[number].digest for number in pool],
            share=plan.validation_share,
            seed=plan.seed,
        )
        for position in chosen:
            splits[pool[position]] = "validation"
    return [
        image if image.split == split else replace(image, split=split)
        for image, split in zip(images, splits, strict=True)
    ]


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
        if not any(take(group, most) for group in sorted(own, key=len)) and not taken[label]:
            take([p for g in own for p in g if labels[p] == label][-wanted[label] :], all_but_one)
    return chosen
