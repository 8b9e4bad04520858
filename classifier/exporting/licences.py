"""The terms that come with an export, a line each."""

from collections.abc import Sequence

from classifier.exporting.formats import FORMATS
from classifier.models.pretrained.catalog import Base

_IMAGENET = "timm warns that ImageNet's non-commercial terms may apply to its weights."
_PILLOW_HEIF = "The example uses pillow-heif, whose wheel is GPL. Only HEIC photos need it."


def licences(bases: Sequence[Base], format: str) -> list[str]:
    lines = [
        f"It includes {base.title}, adapted from {base.repository}: {base.licence} licence."
        for base in bases
    ]
    if any(base.repository.startswith("timm/") for base in bases):
        lines.append(_IMAGENET)
    if format in FORMATS and FORMATS[format].libraries:
        lines.append(_PILLOW_HEIF)
    return lines
