"""Which epoch is best, and when a run ends before its last epoch."""

import math

from classifier.models.settings import Settings
from classifier.runs.events import Point

_DIVERGED_LOSS = 1000.0
"""Guessing among 1,000 classes costs 7."""


def has_diverged(loss: float) -> bool:
    return not math.isfinite(loss) or loss > _DIVERGED_LOSS


def depends_on_validation(settings: Settings) -> bool:
    """Whether validation decides which epoch is kept, or when the run ends."""
    return settings.keep == "best" or settings.early_stopping or bool(settings.target_accuracy)


def is_better(new: Point, best: Point | None, settings: Settings) -> bool:
    if best is None:
        return True
    if settings.monitor == "loss":
        return new.loss < best.loss
    return (new.headline, -new.loss) > (best.headline, -best.loss)


def reached_target(settings: Settings, training: Point, validation: Point) -> bool:
    measured = training if settings.target_on == "training" else validation
    return 0 < settings.target_accuracy <= measured.headline


def ran_out_of_patience(settings: Settings, epochs_without_gain: int) -> bool:
    return settings.early_stopping and epochs_without_gain >= settings.patience
