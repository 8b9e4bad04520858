"""What the Train page remembers."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ui import session

if TYPE_CHECKING:
    from ui.train.draft import Draft


class TrainTab(session.Tab):
    TRAINING = "Training"
    NETWORK = "Network"
    AUGMENTATION = "Augmentation"
    TRY_SEVERAL = "Try several"
    PAST_RUNS = "Past runs"


@dataclass
class TrainState:
    draft: "Draft | None" = None
    shown_layers: dict[str, int] = field(default_factory=dict)
    """For each list of layers in the form, the position of the one that is open."""
    opened_run: str = ""
    """The id of the run that was last opened from Past runs."""
    augmentation_seed: int = 0
