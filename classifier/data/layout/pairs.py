"""Images that accompany another one in their folder, as `scan_mask.png` does `scan.png`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from classifier.data.layout import names
from classifier.data.layout.folders import Folder

_ENDING = re.compile(r"(.*[^ _.-])([ _.-]+[^\W\d_]+)(?:[ _-]\d+)?")


def paired_files(root: Folder) -> dict[str, list[str]]:
    """The kinds that are too common for chance, by a pattern such as `*mask*` or `*.png`."""
    kinds: dict[str, list[str]] = defaultdict(list)
    total = 0
    for folder in root.walk():
        by_stem = defaultdict(list)
        for image in folder.images:
            by_stem[names.stem(image)].append(image)
        total += len(by_stem)
        for kind, stem in _paired_stems(by_stem):
            for image in by_stem[stem]:
                kinds[kind or f"*.{image.rpartition('.')[2].lower()}"].append(image)
    return {
        kind: images
        for kind, images in kinds.items()
        if names.is_annotation(kind) or len(images) >= max(3, total / 4)
    }


def _paired_stems(by_stem: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Each with its kind, which is empty where only the extensions differ."""
    masks = set()
    if names.annotation_word(" ".join(by_stem)):
        masks = set(filter(names.annotation_word, by_stem))
    keys = {names.pairing_key(f"{stem}.") for stem in by_stem.keys() - masks} if masks else set()
    for stem, images in by_stem.items():
        ending = _ENDING.fullmatch(stem)
        has_original = ending is not None and ending[1] in by_stem
        if stem in masks and (has_original or names.pairing_key(f"{stem}.") in keys):
            yield f"*{names.annotation_word(stem)}*", stem
        elif ending and has_original:
            yield f"*{ending[2]}", stem
        elif len(images) > 1:
            yield "", stem
