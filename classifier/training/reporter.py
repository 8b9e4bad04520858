"""Turns steps into chart points, often enough to look live and seldom enough to cost little."""

import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classifier.runs import events
from classifier.runs.events import Pace, Point

_MIN_SECONDS_BETWEEN_POINTS = 0.3
_POINTS_PER_DOUBLING = 100
"""Points thin out as a run goes on, so that a long one stays quick to draw."""


class Reporter:
    def __init__(self, log: Path, steps_per_epoch: int, last_step: int) -> None:
        self._log = log
        self._steps_per_epoch = steps_per_epoch
        self._last_step = last_step
        # Right answers, summed loss and images.
        self._recent, self._this_epoch = np.zeros(3), np.zeros(3)
        self._began: tuple[float, int] | None = None
        self._images = 0
        self._next_point = 0.0

    def add_step(self, step: int, totals: NDArray[np.float32], images: int) -> None:
        self._recent += (*totals, images)
        self._this_epoch += (*totals, images)
        now = time.monotonic()
        if self._began:
            self._images += images
        else:
            self._began = now, step  # The first step compiles, and says nothing about speed.
        if now < self._next_point and step % self._steps_per_epoch:
            return
        elapsed, steps = now - self._began[0], step - self._began[1]
        report: list[events.Event] = [self._point(self._recent, step, whole=False)]
        if elapsed:
            seconds_left = elapsed / steps * (self._last_step - step)
            epoch = step / self._steps_per_epoch
            report.append(Pace(epoch, self._images / elapsed, seconds_left))
        events.append(self._log, *report)
        self._next_point = now + max(_MIN_SECONDS_BETWEEN_POINTS, elapsed / _POINTS_PER_DOUBLING)

    def end_epoch(self, step: int) -> Point:
        """The training figures of the epoch that ends here."""
        return self._point(self._this_epoch, step, whole=True)

    def _point(self, totals: NDArray[np.float64], step: int, whole: bool) -> Point:
        right, loss, images = map(float, totals)
        totals[:] = 0
        epoch = step / self._steps_per_epoch
        return Point("train", epoch, right / images, loss / images, int(images), whole)
