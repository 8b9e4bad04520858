"""The training loop."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from classifier.config import Settings
from classifier.runs import events
from classifier.runs.events import Point
from classifier.runs.records import Ending
from classifier.runs.run import RunFiles
from classifier.training import stop_rules
from classifier.training.batches import Labelled, steps_per_epoch, training_batches
from classifier.training.checkpoint import Checkpoint
from classifier.training.learner import Learner
from classifier.training.reporter import Reporter
from classifier.training.schedule import learning_rate

_GLANCE_IMAGES = 128
_GLANCE_SECONDS = 1.5
_CHECKPOINT_SECONDS = 5
_CHORE_SHARE = 0.02
_DIVERGED = (
    "The loss blew up, so training can't recover. Copy the settings, make the learning rate "
    "ten times smaller, and train again. Batch norm helps too."
)


class Result(NamedTuple):
    ending: Ending
    message: str


class Chore:
    """Work that changes no weight, held to a small share of the time."""

    def __init__(self, work: Callable[[], None], first_gap: float, min_seconds: float) -> None:
        self._work = work
        self._gap, self._min_seconds = first_gap, min_seconds
        self.postpone()

    def postpone(self) -> None:
        self._last = time.monotonic()

    def do_if_due(self) -> None:
        if (began := time.monotonic()) - self._last >= self._gap:
            self._work()
            self.postpone()
            self._gap = max(self._min_seconds, (self._last - began) / _CHORE_SHARE)


def fit(
    learner: Learner,
    training: Labelled,
    validation: Labelled,
    settings: Settings,
    state: Checkpoint,
    last_epoch: int,
    files: RunFiles,
) -> Result:
    """Train on from `state`, and leave it at the last sound epoch. It never sees a test image."""
    epoch_steps = steps_per_epoch(len(training), settings)
    first_step, last_step = state.step, last_epoch * epoch_steps
    reporter = Reporter(files.events, epoch_steps, last_step)
    sample = validation.take(np.random.default_rng(0).permutation(len(validation))[:_GLANCE_IMAGES])

    def validate(examples: Labelled, whole: bool) -> Point:
        accuracy, loss = learner.measure(examples)
        return Point("validation", step / epoch_steps, accuracy, loss, len(examples), whole)

    def glance_at_validation() -> None:
        """Keeps the validation curve moving within a long epoch. It decides nothing."""
        if not stop_rules.has_diverged((point := validate(sample, whole=False)).loss):
            events.append(files.events, point)

    glance = Chore(glance_at_validation, _GLANCE_SECONDS, _GLANCE_SECONDS)
    saving = Chore(lambda: state.write(files.checkpoint), 0, _CHECKPOINT_SECONDS)
    epochs_without_gain = 0
    batches = training_batches(training, settings, first_step)
    for step in range(first_step + 1, last_step + 1):
        images, labels, orientations = next(batches)
        rate = learning_rate(settings, step - 1, first_step, last_step)
        totals = learner.step(images, labels, orientations, rate)
        if stop_rules.has_diverged(totals[1] / len(labels)):
            return Result("diverged", _DIVERGED)
        reporter.add_step(step, totals, len(labels), rate)

        stopping = files.stop_request.exists()
        if step % epoch_steps and not stopping:
            glance.do_if_due()
            continue

        trained, validated = reporter.end_epoch(step), validate(validation, whole=True)
        if stop_rules.has_diverged(validated.loss):
            return Result("diverged", _DIVERGED)
        state.step, state.weights, state.spare_weights = (
            step,
            learner.weights,
            learner.spare_weights,
        )
        epochs_without_gain += 1
        if stop_rules.is_better(validated, state.best, settings):
            state.best, state.best_weights, epochs_without_gain = validated, state.weights, 0
        saving.do_if_due()
        glance.postpone()
        events.append(files.events, trained, validated)

        if stopping:
            return Result("stopped", "Stopped on request, keeping the best model so far.")
        if not state.reached_target and stop_rules.reached_target(settings, trained, validated):
            state.reached_target = True  # Or a continued run would end at once.
            target = f"{settings.target_accuracy:.0%} {settings.target_on} accuracy"
            return Result("finished", f"Reached the target of {target}.")
        if stop_rules.ran_out_of_patience(settings, epochs_without_gain):
            return Result("finished", f"Ended early: validation {settings.monitor} had stalled.")
    return Result("finished", "Trained for all its epochs.")
