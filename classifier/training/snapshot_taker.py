"""Takes snapshots of a network as it learns, for a small share of the time."""

import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.models.learner import Learner
from classifier.models.softmax import softmax
from classifier.runs import snapshots
from classifier.runs.snapshots import Snapshot

_GUESSES = 3
_FILTERS, _FILTER_VALUES = 16, 1500
_TIME_SHARE = 0.02
# Learning slows down, so the gaps grow with the steps taken. A million steps get 300 snapshots.
_SMALLEST_GROWTH, _LARGEST_GROWTH = 1.04, 1.4


class SnapshotTaker:
    """Most snapshots reuse validation's logits. Early on, when most changes, it adds its own."""

    def __init__(
        self, learner: Learner, path: Path, images: NDArray[np.intp], epoch_steps: int, steps: range
    ) -> None:
        """`images` are positions in validation, and `steps` are those that this job takes."""
        self._learner, self._path, self._epoch_steps = learner, path, epoch_steps
        self.images, self._steps = images, steps
        self.sample = learner.validation.take(images)
        self._written_step = steps.start - 1
        self._unwritten: Snapshot | None = None
        self._first_step_ended: float | None = None
        self._seconds_spent = self._seconds_each = 0.0
        if not self._written_step:
            self.offer(0, learner.logits(self.sample))

    def offer(self, step: int, logits: Floats) -> None:
        """`logits` has a row for each of `images`."""
        if not np.isfinite(logits).all():
            return
        probabilities = softmax(logits)
        guesses = np.argsort(-probabilities, axis=1, kind="stable")[:, :_GUESSES]
        percents = np.round(100 * np.take_along_axis(probabilities, guesses, axis=1)).astype(int)
        self._unwritten = Snapshot(
            step / self._epoch_steps,
            self.images.tolist(),
            guesses.tolist(),
            percents.tolist(),
            self._filters(),
        )
        if step >= _SMALLEST_GROWTH * self._written_step:
            self._written_step = step
            self.flush()

    def flush(self) -> None:
        """Write the latest snapshot, even if it came soon after the one before."""
        if self._unwritten:
            snapshots.append(self._path, self._unwritten)
            self._unwritten = None

    def take_if_due(self, step: int) -> None:
        began = time.monotonic()
        if self._first_step_ended is None:  # The first step compiles, so its time says nothing.
            self._first_step_ended = began
            return
        if step < _LARGEST_GROWTH * self._written_step:
            return
        training = began - self._first_step_ended - self._seconds_spent
        step_seconds = training / (step - self._steps.start)
        expected = self._seconds_each or step_seconds
        if self._seconds_spent + expected <= _TIME_SHARE * step_seconds * len(self._steps):
            self.offer(step, self._learner.logits(self.sample))
            self._seconds_each = time.monotonic() - began
            self._seconds_spent += self._seconds_each

    def _filters(self) -> list[list[list[list[int]]]]:
        if (kernel := self._learner.first_kernel) is None:
            return []
        filters = np.moveaxis(kernel, -1, 0)[: min(_FILTERS, _FILTER_VALUES // kernel[..., 0].size)]
        return list(np.round(1000 * filters).astype(int).tolist())
