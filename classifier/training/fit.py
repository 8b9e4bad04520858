"""The training loop."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from classifier.core.arrays import Floats
from classifier.models.settings import Settings
from classifier.runs import events
from classifier.runs.events import Point
from classifier.runs.records import Ending, Outcome
from classifier.runs.run import RunFiles
from classifier.training import stop_rules
from classifier.training.batches import Labelled, Labels, Weights, steps_per_epoch, training_batches
from classifier.training.checkpoint import Checkpoint
from classifier.training.reporter import Reporter
from classifier.training.schedule import learning_rate

_GLANCE_IMAGES = 128
_GLANCE_SECONDS = 1.5
_CHECKPOINT_SECONDS = 5
_THROTTLED_SHARE = 0.02
_DIVERGED = (
    "The loss blew up, so training can't recover. Copy the settings, make the learning rate "
    "ten times smaller, and train again. Batch norm helps too."
)


class Learner(Protocol):
    """A model with its optimiser. Its figures are the right answers and the summed loss."""

    device: str

    @property
    def weights(self) -> Weights: ...
    @property
    def flip_weights(self) -> Weights: ...
    def restore(self, weights: Weights, flip_weights: Weights) -> None: ...
    def augment(self, batch: Labelled, random: np.random.Generator) -> tuple[Any, Labels]:
        """Augmented inputs, and their orientations."""

    def step(self, inputs: Any, labels: Labels, orientations: Labels, rate: float) -> Floats: ...
    def measure(self, examples: Labelled) -> Floats: ...


class Result(NamedTuple):
    outcome: Outcome
    weights: Weights
    """Those to keep; none if no epoch ended soundly."""
    epoch: float
    """When they were reached."""


class Throttled:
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
            self._gap = max(self._min_seconds, (self._last - began) / _THROTTLED_SHARE)


def fit(
    learner: Learner,
    training: Labelled,
    validation: Labelled,
    settings: Settings,
    state: Checkpoint,
    last_epoch: int,
    files: RunFiles,
) -> Result:
    """Train on from `state`, and store it at the last sound epoch. It never sees a test image."""
    epoch_steps = steps_per_epoch(len(training), settings)
    if state.step:
        learner.restore(state.weights, state.flip_weights)
    events.append(files.events, events.Start(state.step / epoch_steps, last_epoch, learner.device))
    ending, message = _loop(learner, training, validation, settings, state, last_epoch, files)
    outcome = Outcome(state=ending, message=message, epochs=state.step // epoch_steps)
    if not state.best:
        return Result(outcome, [], 0)
    state.write()
    if settings.keep == "last" and ending == "finished" and not settings.early_stopping:
        return Result(outcome, state.weights, state.step / epoch_steps)
    return Result(outcome, state.best_weights, state.best.epoch)


def _loop(
    learner: Learner,
    training: Labelled,
    validation: Labelled,
    settings: Settings,
    state: Checkpoint,
    last_epoch: int,
    files: RunFiles,
) -> tuple[Ending, str]:
    epoch_steps = steps_per_epoch(len(training), settings)
    first_step, last_step = state.step, last_epoch * epoch_steps
    reporter = Reporter(files.events, epoch_steps, last_step)
    sample = validation.take(np.random.default_rng(0).permutation(len(validation))[:_GLANCE_IMAGES])

    def validate(examples: Labelled, whole: bool) -> Point:
        accuracy, loss = (float(total) / len(examples) for total in learner.measure(examples))
        return Point("validation", step / epoch_steps, accuracy, loss, len(examples), whole)

    def glance_at_validation() -> None:
        """Keeps the validation curve moving within a long epoch. It decides nothing."""
        if not stop_rules.has_diverged((point := validate(sample, whole=False)).loss):
            events.append(files.events, point)

    glance = Throttled(glance_at_validation, _GLANCE_SECONDS, _GLANCE_SECONDS)
    saving = Throttled(state.write, 0, _CHECKPOINT_SECONDS)
    epochs_without_gain = 0
    batches = training_batches(training, settings, first_step)
    for step in range(first_step + 1, last_step + 1):
        batch, random = next(batches)
        (inputs, orientations), labels = learner.augment(batch, random), batch.labels
        rate = learning_rate(settings, step - 1, first_step, last_step)
        totals = learner.step(inputs, labels, orientations, rate)
        if stop_rules.has_diverged(totals[1] / len(labels)):
            return "diverged", _DIVERGED
        reporter.add_step(step, totals, len(labels))

        stopping = files.stop_request.exists()
        if step % epoch_steps and not stopping:
            glance.do_if_due()
            continue

        trained, validated = reporter.end_epoch(step), validate(validation, whole=True)
        if stop_rules.has_diverged(validated.loss):
            return "diverged", _DIVERGED
        state.step, state.weights, state.flip_weights = (
            step,
            learner.weights,
            learner.flip_weights,
        )
        epochs_without_gain += 1
        if stop_rules.is_better(validated, state.best, settings):
            state.best, state.best_weights, epochs_without_gain = validated, state.weights, 0
        saving.do_if_due()
        glance.postpone()
        events.append(files.events, trained, validated)

        if stopping:
            return "stopped", "Stopped, keeping the best model so far."
        if not state.reached_target and stop_rules.reached_target(settings, trained, validated):
            state.reached_target = True  # Or a continued run would end at once.
            target = f"{settings.target_accuracy:.0%} {settings.target_on} accuracy"
            return "finished", f"Reached the target of {target}."
        if stop_rules.ran_out_of_patience(settings, epochs_without_gain):
            return "finished", f"Ended early: validation {settings.monitor} had stalled."
    return "finished", "Trained for all its epochs."
