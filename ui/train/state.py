"""What the Train page remembers."""

from dataclasses import dataclass

from ui import session


class TrainTab(session.Tab):
    TRAINING = "Training"
    NETWORK = "Network"
    AUGMENTATION = "Augmentation"
    TRY_SEVERAL = "Try several"
    PAST_RUNS = "Past runs"


@dataclass
class TrainState:
    augmentation_seed: int = 0
