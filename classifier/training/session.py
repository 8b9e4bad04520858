"""One job from start to end: prepare the pixels, train, save."""

import time

import cv2
import numpy as np
import tensorflow as tf

from classifier.config import Settings
from classifier.data.names import Split
from classifier.models.architecture import design
from classifier.runs import events, queue
from classifier.runs.examples import example_pixels
from classifier.runs.records import Outcome
from classifier.runs.run import Run
from classifier.training.batches import Labelled, class_weights, steps_per_epoch
from classifier.training.checkpoint import Checkpoint
from classifier.training.fit import fit
from classifier.training.learner import Learner
from classifier.training.saving import save_model


class _StoppedError(Exception):
    pass


def warm_up() -> None:
    """Start TensorFlow's runtime and load what it imports lazily, before the click."""
    cv2.setNumThreads(1)
    tf.config.experimental.enable_op_determinism()
    settings = Settings(image_size=8)
    learner = Learner(design(settings, 2), settings, np.ones(2, np.float32))
    zeros = np.zeros(2, np.int32)
    learner.step(np.zeros((2, 8, 8, 3), np.uint8), zeros, zeros, rate=0)


def train(run: Run) -> Outcome:
    settings, job = run.settings, run.job
    assert job
    try:
        splits = _load_splits(run)
    except _StoppedError:
        return queue.stopped_before_training(run)
    training = splits.pop("train")
    network = design(settings, len(run.classes))
    weights = class_weights(training.labels, len(run.classes), settings)
    learner = Learner(network, settings, weights)
    state = Checkpoint.read(run.files.checkpoint)
    if state.step:
        learner.restore(state.weights, state.spare_weights)

    epoch_steps = steps_per_epoch(len(training), settings)
    last_epoch = state.step // epoch_steps + job.epochs
    device = "GPU" if tf.config.list_physical_devices("GPU") else "CPU"
    events.append(run.files.events, events.Start(state.step / epoch_steps, last_epoch, device))
    result = fit(learner, training, splits["validation"], settings, state, last_epoch, run.files)

    if state.best:
        events.append(run.files.events, events.SAVING)
        state.write(run.files.checkpoint)
        if settings.keep == "last" and result.ending == "finished" and not settings.early_stopping:
            save_model(run, network, state.weights, state.step / epoch_steps, splits)
        else:
            save_model(run, network, state.best_weights, state.best.epoch, splits)
    return Outcome(state=result.ending, message=result.message, epochs=state.step // epoch_steps)


def _load_splits(run: Run) -> dict[Split, Labelled]:
    next_report = 0.0

    def progress(task: str, done: int, total: int) -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + 0.3
            events.append(run.files.events, events.Stage(task, done, total))
            if run.files.stop_request.exists():
                raise _StoppedError

    if run.files.stop_request.exists():
        raise _StoppedError
    rows = example_pixels(run, progress)
    events.append(run.files.events, events.Stage("Building the network"))
    return {
        split: Labelled(rows[split], np.array([e.label for e in examples], np.int32))
        for split, examples in run.examples.splits.items()
    }
