"""The learning rate at each step."""

import math

from classifier.models.settings import Settings

_WARM_UP_SHARE = 0.15
_RESUMED_WARM_UP_STEPS = 20
_RESUMED_PEAK = 0.5


def learning_rate(
    settings: Settings, step: int, first_step: int, last_step: int, share: float = 1
) -> float:
    """A continued run gets a gentler cycle of its own: the first one ended at zero.

    The rate is zero once `share` of the steps have been taken.
    """
    done, steps = step - first_step, last_step - first_step
    if done >= share * steps:
        return 0
    if settings.schedule == "constant":
        # A resumed optimiser starts afresh, and its first steps would be too large.
        warm_up = min(_RESUMED_WARM_UP_STEPS, steps * _WARM_UP_SHARE) if first_step else 1
        return settings.learning_rate * min(1, (done + 1) / warm_up)
    peak = settings.learning_rate * (_RESUMED_PEAK if first_step else 1)
    warm_up = math.ceil(steps * _WARM_UP_SHARE)
    if done < warm_up:
        return peak * (done + 1) / warm_up
    fraction = (done - warm_up) / (share * steps - warm_up)
    fade = 1 - fraction if settings.schedule == "linear" else (1 + math.cos(math.pi * fraction)) / 2
    return peak * fade
