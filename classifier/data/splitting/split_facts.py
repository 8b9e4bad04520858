"""What there is to say about a dataset's split, in the app and on the command line."""

from collections import Counter
from dataclasses import dataclass

from classifier.core.text import count
from classifier.data.layout.names import some_of
from classifier.data.splitting import splits
from classifier.data.store.records import SplitPlan


@dataclass(frozen=True)
class SplitFacts:
    source_has_validation: bool
    carved: bool
    """Whether any validation images were taken from the training ones."""
    has_subfolders: bool
    whole_subfolders: int
    divided_subfolders: int
    whole_clips: int
    """Bursts from a camera, and runs of frames among the files."""
    look_alikes: int
    """Images in other groups that are whole, such as copies."""
    broken_classes: list[str]
    """Classes with a clip, or another group of look-alikes, on both sides."""
    one_sided_classes: list[str]
    """Classes that edits have left with no training images, or no validation images."""
    mendable_classes: list[str]
    """Those of the broken and one-sided classes that a new split would put right."""

    @property
    def kept_together(self) -> str | None:
        amounts = {
            count(self.whole_subfolders, "subfolder"): self.whole_subfolders,
            f"{count(self.whole_clips, 'run')} of consecutive frames": self.whole_clips,
            f"{self.look_alikes:,} images that are copies or look-alikes": self.look_alikes,
        }
        if not (kept := [text for text, amount in amounts.items() if amount]):
            return None
        return (
            f"Kept together, in training or in validation: {'; '.join(kept)}. "
            "That way the validation score is for pictures that are really new."
        )

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.one_sided_classes:
            names = some_of(self.one_sided_classes)
            found.append(f"Edits have left {names} without training or without validation images.")
        if self.broken_classes:
            found.append(
                f"Frames of one recording, or other look-alikes, of {some_of(self.broken_classes)} "
                "are in both training and validation, so the validation score will be too high."
            )
        if self.divided_subfolders:
            found.append(
                f"Training and validation share {count(self.divided_subfolders, 'subfolder')}. "
                "If a subfolder holds one subject or one sitting, the validation score will be "
                "too high."
            )
        return found


def describe(images: splits.Images, plan: SplitPlan) -> SplitFacts:
    positions = splits.pool_positions(images, plan)
    pool = [images[position] for position in positions]
    sides = [image.split for image in pool]
    groups = splits.look_alike_groups(pool)
    broken = _broken_classes(pool, groups, sides)
    one_sided = _one_sided_classes(images, [image.split for image in images])
    one_sided &= {image.label for image in pool if not image.taught}
    if mendable := broken | one_sided:
        new_sides = splits.new_sides(images, plan)
        mendable -= _broken_classes(pool, groups, [new_sides[p] for p in positions]) & broken
        mendable -= _one_sided_classes(images, new_sides)

    # Subfolders of one name are counted for each class, as a user sees them.
    folders = [
        f"{image.label}/{name}" if name else ""
        for image, name in zip(pool, splits.subfolders(pool), strict=True)
    ]
    divided = splits.on_both_sides(folders, sides) - {""}
    clips = [image.burst or image.clip or "" for image in pool]
    others = Counter(group for group, clip in zip(groups, clips, strict=True) if not clip)
    cut = splits.on_both_sides(groups, sides)
    return SplitFacts(
        source_has_validation=any(image.source_split == "validation" for image in images),
        carved=bool(pool),
        has_subfolders=any(folders),
        whole_subfolders=0 if plan.keep_subfolders is False else len({*folders} - divided - {""}),
        divided_subfolders=len(divided),
        whole_clips=len({*clips} - splits.on_both_sides(clips, sides) - {""}),
        look_alikes=sum(size for group, size in others.items() if size > 1 and group not in cut),
        broken_classes=sorted(broken),
        one_sided_classes=sorted(one_sided),
        mendable_classes=sorted(mendable),
    )


def _broken_classes(pool: splits.Images, groups: list[str], sides: splits.Sides) -> set[str]:
    cut = splits.on_both_sides(groups, sides)
    return {image.label or "" for image, group in zip(pool, groups, strict=True) if group in cut}


def _one_sided_classes(images: splits.Images, sides: splits.Sides) -> set[str]:
    labels = [image.label or "" for image in images]
    pairs = zip(labels, sides, strict=True)
    sizes = Counter(label for label, side in pairs if side in ("train", "validation"))
    return {name for name, size in sizes.items() if size > 1} - splits.on_both_sides(labels, sides)
