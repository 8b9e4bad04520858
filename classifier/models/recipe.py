"""What a preset is: a rule that gives plain settings for a dataset."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from classifier.data.store.profile import Profile
from classifier.models.settings import Settings

PresetGroup = Literal["Start here", "Pretrained", "Famous networks", "Tutorials"]


@dataclass(frozen=True)
class Preset:
    title: str
    """What a run of it is called."""
    group: PresetGroup
    description: str
    settings_for: Callable[[Profile], Settings]


def epochs_for(steps: float, images: float, batch_size: int, most: int) -> int:
    return min(max(round(steps / math.ceil(images / batch_size)), 2), most)
