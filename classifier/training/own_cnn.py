"""Train the user's own network from scratch."""

import numpy as np

from classifier.core.arrays import write_arrays
from classifier.core.threads import Progress
from classifier.models import litert
from classifier.models.architecture import design
from classifier.models.cnn.keras_model import to_body
from classifier.models.settings import Settings
from classifier.runs import events
from classifier.runs.examples import example_pixels
from classifier.runs.records import Outcome
from classifier.runs.run import Run
from classifier.training import saving
from classifier.training.batches import class_weights, labelled
from classifier.training.checkpoint import Checkpoint
from classifier.training.fit import fit
from classifier.training.learner import CnnLearner


def warm_up() -> None:
    """Start TensorFlow's runtime and load what it imports lazily, before the click."""
    settings = Settings(image_size=8)
    learner = CnnLearner(design(settings, 2), settings, np.ones(2, np.float32))
    zeros = np.zeros(2, np.int32)
    learner.step(np.zeros((2, 8, 8, 3), np.uint8), zeros, zeros, rate=0)


def train(run: Run, progress: Progress) -> Outcome:
    settings, job, pixels = run.settings, run.job, example_pixels(run, progress)
    assert job
    progress("Building the network", 0, 0)
    training, validation = labelled(run, pixels)
    network = design(settings, len(run.classes))
    weights = class_weights(training.labels, len(run.classes), settings)
    learner = CnnLearner(network, settings, weights)
    state = Checkpoint.read(run.files.checkpoint)
    last_epoch = job.last_epoch or settings.epochs
    result = fit(learner, training, validation, settings, state, last_epoch, run.files)

    if result.weights:
        events.append(run.files.events, events.SAVING)
        with saving.staged(run) as files:
            litert.save(files.body(0), to_body(network, result.weights))
            write_arrays(files.weights, result.weights)
            saving.run_and_score(run, files, pixels, result.epoch)
    return result.outcome
