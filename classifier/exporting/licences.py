"""The terms that come with an export, a line each."""

from classifier.exporting.formats import FORMATS
from classifier.inference.base_check import base_check_for
from classifier.runs.run import Run

_IMAGENET = "timm warns that ImageNet's non-commercial terms may apply to its weights."
_PILLOW_HEIF = "The example uses pillow-heif, whose wheel is GPL. Only HEIC photos need it."


def licences_of(run: Run, format: str) -> list[str]:
    chosen, bases = FORMATS[format], list(run.model.bases)
    if chosen.unfamiliar and (check := base_check_for(run)):
        bases.append(check.base.base)
    lines = [
        f"It includes {base.title}, adapted from {base.repository}: {base.licence} licence."
        for base in bases
    ]
    if any(base.repository.startswith("timm/") for base in bases):
        lines.append(_IMAGENET)
    if format == "html":
        lines.append("It includes TensorFlow.js, by Google: Apache 2.0 licence.")
    if chosen.libraries:
        lines.append(_PILLOW_HEIF)
    return lines
