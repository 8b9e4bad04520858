"""What the Train page remembers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ui import session

if TYPE_CHECKING:
    from ui.train.draft import Draft

CHOSEN_PART = session.Parameter("part")
"""The part of the network's diagram whose fields are open."""


class TrainTab(session.Tab):
    TRAINING = "Training"
    NETWORK = "Network"
    AUGMENTATION = "Augmentation"
    TRY_SEVERAL = "Try several"
    PAST_RUNS = "Past runs"


@dataclass
class TrainState:
    draft: "Draft | None" = None
    opened_run: str = ""
    """The id of the run that was last opened from Past runs."""
    augmentation_seed: int = 0
