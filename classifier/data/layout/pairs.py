"""Images that accompany another one in their folder, as `scan_mask.png` does `scan.png`."""

import re
from collections import defaultdict

from classifier.data.layout import names
from classifier.data.layout.folders import Folder

_ENDING = re.compile(r"(.*[^ _.-])([ _.-]+[^\W\d_]+)(?:[ _-]\d+)?")


def paired_files(root: Folder) -> dict[str, list[str]]:
    """The kinds that are too common for chance, by a pattern such as `*_mask` or `*.png`."""
    kinds: dict[str, list[str]] = defaultdict(list)
    total = 0
    for folder in root.walk():
        by_stem = defaultdict(list)
        for image in folder.images:
            by_stem[names.stem(image)].append(image)
        total += len(by_stem)
        for stem, images in by_stem.items():
            if (match := _ENDING.fullmatch(stem)) and match[1] in by_stem:
                kinds[f"*{match[2]}"] += images
            elif len(images) > 1:
                for image in images:
                    kinds[f"*.{image.rpartition('.')[2].lower()}"].append(image)
    return {
        kind: images
        for kind, images in kinds.items()
        if names.is_annotation(kind) or len(images) >= max(3, total / 4)
    }
