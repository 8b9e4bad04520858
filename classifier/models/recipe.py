"""What a preset is: a rule that gives plain settings for a dataset."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from classifier.data.store.profile import Profile
from classifier.models.settings import Settings


@dataclass(frozen=True)
class Preset:
    description: str
    settings_for: Callable[[Profile], Settings]


def epochs_for(steps: float, images: float, batch_size: int, most: int) -> int:
    return min(max(round(steps / math.ceil(images / batch_size)), 2), most)
