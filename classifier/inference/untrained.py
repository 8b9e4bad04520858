"""Models that need no training: a base's own ImageNet classes, and classes that a person types.

Each goes by a name that stands where a run's would.
"""

import re
from collections.abc import Sequence

from classifier.core.errors import SettingsError
from classifier.core.images import InputSpec
from classifier.core.locations import ASSETS
from classifier.core.workspace import Workspace
from classifier.data.layout.names import class_key
from classifier.models.pretrained.bases import captions
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import SIGLIP, SPATIAL, Base
from classifier.models.pretrained.head import Head
from classifier.models.pretrained.model import PretrainedModel
from classifier.runs.run import find_run

IMAGENET = "imagenet"
TYPED = "classes:"
"""The names follow it, as in "classes: cat, dog"."""
_MOST_TYPED, _LONGEST_TYPED = 50, 80


def base_of(workspace: Workspace, name: str) -> Base | None:
    """The base that the model of this name runs on. None if the name is for a run."""
    if name != IMAGENET and not name.startswith(TYPED):
        return None
    if find_run(workspace, name):
        return None
    if name == IMAGENET:
        return SPATIAL
    split_classes(name.removeprefix(TYPED))  # A mistake is better found before the download.
    return SIGLIP


def split_classes(typed: str) -> list[str]:
    """Names between commas, semicolons or line breaks."""
    parts = re.split(r"[,;\n\uff0c\u3001]", typed)
    names: dict[str, str] = {}
    for name in filter(None, (" ".join(part.split()) for part in parts)):
        names.setdefault(class_key(name), name)
    if not 2 <= len(names) <= _MOST_TYPED or max(map(len, names.values())) > _LONGEST_TYPED:
        raise SettingsError(
            f"Type from 2 to {_MOST_TYPED} short class names with commas between them, such as: "
            "cat, dog, red bicycle"
        )
    return list(names.values())


def name_for(classes: Sequence[str]) -> str:
    return TYPED + ",".join(classes)


def load(workspace: Workspace, name: str) -> tuple[list[str], PretrainedModel]:
    """The classes and the model, once its base is ready."""
    if name == IMAGENET:
        files, spec = BaseFiles(workspace, SPATIAL), InputSpec(SPATIAL.input_side, "rgb", "crop")
        classes = (ASSETS / "imagenet-classes.txt").read_text(encoding="utf-8").splitlines()
        head = Head.read(files.imagenet_head)
    else:
        files, spec = BaseFiles(workspace, SIGLIP), InputSpec(SIGLIP.input_side, "rgb", "squash")
        classes = split_classes(name.removeprefix(TYPED))
        if not files.is_ready:
            raise SettingsError("Typed classes need SigLIP. Download it on the Predict page.")
        head = captions.head_for(workspace, classes)
    return classes, PretrainedModel(spec, [files.network], head, [files.base])
