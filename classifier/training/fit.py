"""The training loop."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.models.learner import Labelled, Labels, Learner, Weights
from classifier.models.softmax import log_softmax
from classifier.runs import events
from classifier.runs.events import Point
from classifier.runs.records import Ending, Outcome
from classifier.runs.run import RunFiles
from classifier.runs.scores import is_uneven
from classifier.training import stop_rules
from classifier.training.batches import steps_per_epoch, training_batches
from classifier.training.checkpoint import Checkpoint
from classifier.training.reporter import Reporter
from classifier.training.schedule import learning_rate
from classifier.training.snapshot_taker import SnapshotTaker

_SAMPLE_IMAGES = 128
_SAMPLE_SECONDS = 1.5
_ENOUGH_FOR_A_CURVE = 2000
_CHECKPOINT_SECONDS = 5
_THROTTLED_SHARE = 0.02
_DIVERGED = (
    "The loss blew up, so training can't recover. Copy the settings, make the learning rate "
    "ten times smaller, and train again. Batch norm helps too."
)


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
    state: Checkpoint,
    last_epoch: int,
    files: RunFiles,
) -> Result:
    """Train on from `state`, and store it at the last sound epoch. It never sees a test image."""
    settings = learner.settings
    epoch_steps = steps_per_epoch(len(learner.training), settings)
    if state.step:
        learner.restore(state.weights, state.auxiliary_weights)
    events.append(files.events, events.Start(state.step / epoch_steps, last_epoch, learner.device))
    sample = _shuffled(learner.validation)[:_SAMPLE_IMAGES]
    steps = range(state.step + 1, last_epoch * epoch_steps + 1)
    snapshots = SnapshotTaker(learner, files.snapshots, sample, epoch_steps, steps)
    ending, message = _loop(learner, state, last_epoch, files, snapshots)
    snapshots.flush()
    outcome = Outcome(state=ending, message=message, epochs=state.step // epoch_steps)
    if not state.best:
        return Result(outcome, [], 0)
    state.write()
    if settings.keep == "last" and ending == "finished" and not settings.early_stopping:
        return Result(outcome, state.weights, state.step / epoch_steps)
    return Result(outcome, state.best_weights, state.best.epoch)


def _shuffled(examples: Labelled) -> NDArray[np.intp]:
    return np.random.default_rng(0).permutation(len(examples))


def _totals(logits: Floats, labels: Labels) -> Floats:
    """The number of correct predictions, and the summed plain cross-entropy."""
    with np.errstate(invalid="ignore"):  # A diverged network gives infinities.
        loss = -log_softmax(logits)[np.arange(len(labels)), labels].sum()
    return np.array([(logits.argmax(axis=1) == labels).sum(), loss], np.float32)


def _balanced_accuracy(logits: Floats, labels: Labels) -> float:
    sizes, right = np.bincount(labels), np.bincount(labels, logits.argmax(axis=1) == labels)
    return float(np.mean(right[sizes > 0] / sizes[sizes > 0]))


def _loop(
    learner: Learner,
    state: Checkpoint,
    last_epoch: int,
    files: RunFiles,
    snapshots: SnapshotTaker,
) -> tuple[Ending, str]:
    settings, training, validation = learner.settings, learner.training, learner.validation
    epoch_steps = steps_per_epoch(len(training), settings)
    first_step, last_step = state.step, last_epoch * epoch_steps
    reporter = Reporter(files.events, epoch_steps, last_step)
    has_uneven_classes = is_uneven(np.bincount(validation.labels).tolist())

    # Shuffled, so that the snapshots' images come first.
    validation = along_the_way = validation.take(_shuffled(validation))
    if not has_uneven_classes and not stop_rules.depends_on_validation(settings):
        along_the_way = validation.take(slice(_ENOUGH_FOR_A_CURVE))

    def validate(examples: Labelled, whole: bool) -> Point:
        logits, labels = learner.logits(examples), examples.labels
        snapshots.offer(step, logits[: len(snapshots.images)])
        accuracy, loss = (float(total) / len(examples) for total in _totals(logits, labels))
        balanced = _balanced_accuracy(logits, labels) if has_uneven_classes else None
        return Point("validation", step / epoch_steps, accuracy, loss, len(labels), whole, balanced)

    def validate_on_sample() -> None:
        """Keeps the validation curve moving within a long epoch. It decides nothing."""
        if not stop_rules.has_diverged((point := validate(snapshots.sample, whole=False)).loss):
            events.append(files.events, point)

    sampling = Throttled(validate_on_sample, _SAMPLE_SECONDS, _SAMPLE_SECONDS)
    saving = Throttled(state.write, 0, _CHECKPOINT_SECONDS)
    epochs_without_gain = 0
    batches = training_batches(training, settings, first_step)
    for step in range(first_step + 1, last_step + 1):
        batch, random = next(batches)
        (inputs, orientations), labels = learner.augment(batch, random), batch.labels
        rate, *learner.early_rates = (
            learning_rate(settings, step - 1, first_step, last_step, share)
            for share in (1, *learner.freezing_points)
        )
        totals = _totals(learner.step(inputs, labels, orientations, rate), labels)
        if stop_rules.has_diverged(totals[1] / len(labels)):
            return "diverged", _DIVERGED
        reporter.add_step(step, totals, len(labels))

        stopping = files.stop_request.exists()
        if step % epoch_steps and not stopping:
            sampling.do_if_due()
            snapshots.take_if_due(step)
            continue

        trained = reporter.end_epoch(step)
        validated = validate(validation if step == last_step else along_the_way, whole=True)
        if stop_rules.has_diverged(validated.loss):
            return "diverged", _DIVERGED
        state.step, state.weights, state.auxiliary_weights = (
            step,
            learner.weights,
            learner.auxiliary_weights,
        )
        epochs_without_gain += 1
        if stop_rules.is_better(validated, state.best, settings):
            state.best, state.best_weights, epochs_without_gain = validated, state.weights, 0
        saving.do_if_due()
        sampling.postpone()
        events.append(files.events, trained, validated)

        if stopping:
            return "stopped", "Stopped, keeping the best model so far."
        if not state.reached_target and stop_rules.reached_target(settings, trained, validated):
            state.reached_target = True  # Or a continued run would end at once.
            target = f"{settings.target_accuracy:.0%} {settings.target_on} accuracy"
            return "finished", f"Reached the target of {target}."
        if stop_rules.ran_out_of_patience(settings, epochs_without_gain):
            return "finished", f"Ended early, as validation {settings.monitor} no longer improved."
    return "finished", "Trained for all its epochs."
