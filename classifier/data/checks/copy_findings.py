"""The faults that come from copies: two labels, leaks and duplicates."""

from collections import Counter
from collections.abc import Iterator, Sequence

from classifier.core.markup import SPLIT_TITLES
from classifier.core.text import count
from classifier.data.checks.findings import MAX_LOSS, Finding, Images, grouped, harmed_classes
from classifier.data.layout.names import SPLITS, Split
from classifier.data.store.records import ImageRecord

_MAX_VALIDATION_LOSS = 0.5


def copy_findings(images: Images) -> Iterator[Finding]:
    sizes = Counter(image.picture for image in images)
    pictures = grouped((i for i in images if sizes[i.picture] > 1), lambda image: image.picture)
    yield _conflicts(images, pictures)
    yield _leaks(images, pictures)
    yield from _duplicates(images, pictures)


def _conflicts(images: Images, pictures: Sequence[Images]) -> Finding:
    # Mirroring or turning a picture can rightly change its class.
    groups = [
        same
        for copies in pictures
        for same in grouped(copies, lambda image: image.digest if image.augmented else "")
        if len({image.label for image in same}) > 1
    ]
    disputed = [image for group in groups for image in group]
    title = f"{count(len(disputed), 'image')} with conflicting labels"
    why = "The same picture is in two classes, so the network is taught a wrong label."
    if harmed_classes(images, disputed):
        fix = "Too much of a class would be lost by excluding them. Correct their labels."
        return Finding("conflicts", title, why, fix, groups)
    fix = "Exclude them, or correct their labels in the gallery."
    return Finding("conflicts", title, why, fix, groups, disputed)


def _leaks(images: Images, pictures: Sequence[Images]) -> Finding:
    groups = [
        sorted(copies, key=_stage, reverse=True)
        for copies in pictures
        if len({image.split for image in copies}) > 1
    ]
    leaked = sum(image.split != group[-1].split for group in groups for image in group)
    why = (
        f"The network will already have seen {count(leaked, 'held-out image')}, perhaps mirrored "
        "or turned, so it scores better than it will on new pictures."
    )
    extra = _leaking_copies(images, groups)
    title = f"{count(len(extra), 'image')} leaking between splits"
    if harmed_classes(images, extra):
        fix = "A class has too few different pictures to keep them apart. Add new ones."
        return Finding("leaks", title, why, fix, groups)
    lost = Counter(image.split for image in extra)
    shares = ", ".join(f"{lost[s]:,} from {SPLIT_TITLES[s].lower()}" for s in SPLITS if lost[s])
    fix = f"Keep each picture in one split, by excluding {shares}."
    return Finding("leaks", title, why, fix, groups, extra)


def _leaking_copies(images: Images, groups: Sequence[Images]) -> list[ImageRecord]:
    """The copies to exclude, so that each picture is left in one split.

    That is its latest split, which keeps the test set whole, for as long as the classes can spare
    its earlier copies. The remaining pictures stay in their earliest split.
    """

    def outside(group: Images, split: Split | None) -> list[ImageRecord]:
        return [image for image in group if image.split != split]

    sizes = Counter((image.label, image.split) for image in images)
    spare: Counter[tuple[str | None, Split | None]] = Counter()
    for (label, split), size in sizes.items():
        share = MAX_LOSS if split == "train" else _MAX_VALIDATION_LOSS
        spare[label, split] = min(max(1, int(share * size)), size - 1)
    extra = []
    for group in sorted(groups, key=lambda g: len(outside(g, g[0].split)) / len(g)):
        earlier = outside(group, group[0].split)
        cost = Counter((image.label, image.split) for image in earlier)
        if all(number <= spare[key] for key, number in cost.items()):
            spare.subtract(cost)
            extra += earlier
        else:
            extra += outside(group, group[-1].split)
    return extra


def _stage(image: ImageRecord) -> int:
    return SPLITS.index(image.split or "train")


def _duplicates(images: Images, pictures: Sequence[Images]) -> Iterator[Finding]:
    repeats = [
        sorted(same, key=lambda image: image.digest != image.picture)
        for copies in pictures
        for same in grouped(copies, lambda image: (image.split, image.label))
        if len(same) > 1
    ]
    by_file = (same for copies in repeats for same in grouped(copies, lambda image: image.digest))
    exact = [same for same in by_file if len(same) > 1]
    # Only the kept picture has been compared with each copy. Held-out folders stay as they are.
    near = [
        [kept, *(image for image in copies if image.digest != kept.digest)]
        for kept, *copies in repeats
        if kept.digest == kept.picture
        and kept.source_split in (None, "train")
        and copies[-1].digest != kept.digest
    ]
    augmented = _mostly_copies(images, repeats)
    near = [group for group in near if group[0].label not in augmented]

    spared = set(augmented)
    for kind, noun, what, groups in (
        ("duplicates", "exact duplicate", "A second copy of a file", exact),
        ("near-duplicates", "near duplicate", "A resized, re-saved or turned copy", near),
    ):
        harmed = harmed_classes(images, [image for group in groups for image in group[1:]])
        spared |= harmed
        groups = [group for group in groups if group[0].label not in harmed]
        extra = [image for group in groups for image in group[1:]]
        why = f"{what} slows training, and teaches it nothing new."
        yield Finding(kind, count(len(extra), noun), why, "Keep one of each.", groups, extra)

    groups = [group for group in repeats if group[0].label in spared]
    yield Finding(
        "few-pictures",
        f"{count(len(spared), 'class')} with few different pictures",
        f"Copies of {count(len({group[0].picture for group in groups}), 'picture')} make up "
        f"{count(sum(map(len, groups)), 'image')}, so there is less to learn from than it seems.",
        "Add new pictures. Excluding the copies would leave too little of a class.",
        groups,
    )


def _mostly_copies(images: Images, repeats: Sequence[Images]) -> set[str | None]:
    """The classes that were augmented or filmed, so that near duplicates are normal in them."""
    copies: Counter[str | None] = Counter()
    for group in repeats:
        copies[group[0].label] += len({image.digest for image in group}) - 1
    sizes = Counter(image.label for image in images)
    return {label for label, number in copies.items() if 2 * number > sizes[label]}
