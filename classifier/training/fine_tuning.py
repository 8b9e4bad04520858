"""Go on from a trained head, with the base's last stages free to learn."""

from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from classifier.core.arrays import Floats, write_arrays
from classifier.core.images import Pixels
from classifier.core.storage import link_or_copy
from classifier.core.threads import Progress, map_in_threads
from classifier.models import litert
from classifier.models.augmentation import augment
from classifier.models.pretrained import keras_base
from classifier.models.pretrained.base_files import BaseFiles
from classifier.models.pretrained.head import Head
from classifier.models.settings import Settings
from classifier.runs import events
from classifier.runs.examples import example_pixels
from classifier.runs.records import Outcome
from classifier.runs.run import Run
from classifier.training import losses, saving
from classifier.training.batches import (
    Labelled,
    Labels,
    Weights,
    class_weights,
    labelled,
    steps_per_epoch,
)
from classifier.training.checkpoint import Checkpoint
from classifier.training.fit import fit
from classifier.training.optimizers import Optimizer

_MEASURED_AT_ONCE = 64


class TuningLearner:
    """The frozen stages run on LiteRT, which is several times faster at them."""

    def __init__(
        self, frozen: litert.Network, model: Any, settings: Settings, weights: Floats
    ) -> None:
        self.device = losses.prepare_device()
        self.flip_weights: Weights = []
        self._frozen, self._model, self._settings = frozen, model, settings
        trainable = [weight.value for weight in model.trainable_weights]
        optimizer = Optimizer(trainable, settings)

        def step(maps: Any, labels: Any, rate: Any) -> Any:
            with tf.GradientTape() as tape:
                logits = model(maps)
                objective = losses.objective(logits, labels, settings.label_smoothing, weights)
            optimizer.apply(tape.gradient(objective, trainable), rate)
            return losses.totals(logits, labels)

        taken = [tf.TensorSpec(model.input_shape), tf.TensorSpec((None,), tf.int32)]
        self._step = tf.function(step, [*taken, tf.TensorSpec(())], autograph=False)
        self._measure = tf.function(
            lambda maps, labels: losses.totals(model(maps), labels), taken, autograph=False
        )

    @property
    def weights(self) -> Weights:
        return list(self._model.get_weights())

    def restore(self, weights: Weights, flip_weights: Weights) -> None:
        self._model.set_weights(weights)

    def augment(self, batch: Labelled, random: np.random.Generator) -> tuple[Pixels, Labels]:
        return augment(batch.inputs.array(), self._settings, random)

    def step(self, inputs: Pixels, labels: Labels, orientations: Labels, rate: float) -> Floats:
        return np.asarray(self._step(self._maps(inputs), labels, np.float32(rate)))

    def measure(self, examples: Labelled) -> Floats:
        batches = examples.in_batches(_MEASURED_AT_ONCE)
        return np.asarray(
            np.sum([self._measure(self._maps(b.inputs.array()), b.labels) for b in batches], axis=0)
        )

    def _maps(self, images: Pixels) -> Floats:
        cut = keras_base.map_before(self._settings.fine_tune_stages)
        return np.array(
            list(map_in_threads(lambda x: self._frozen.run(x, slice(cut, cut + 1))[0], images))
        )


def train(run: Run, base: BaseFiles, progress: Progress) -> Outcome:
    job, manifest, pixels = run.job, run.manifest, example_pixels(run, progress)
    assert job
    assert manifest
    settings = run.settings.changed(
        {"learning_rate": run.settings.fine_tune_rate, "keep": "best", "target_accuracy": 0}
    )
    training, validation = labelled(run, pixels)
    body = keras_base.build(base, progress)
    tail, head = body.tail(settings.fine_tune_stages), Head.read(run.files.head)
    model = keras.Model(tail.input, keras_base.with_head(tail.output, head))
    weights = class_weights(training.labels, len(run.classes), settings)
    learner = TuningLearner(base.network, model, settings, weights)

    head_steps = Checkpoint.read(run.files.checkpoint).step
    head_epochs = head_steps // steps_per_epoch(len(training), settings)
    state = Checkpoint.read(run.files.tuning_checkpoint)
    if not state.step:  # The head's own score is the one to beat.
        validated = run.history.curve("validation", whole=True)
        best = next(point for point in reversed(validated) if point.epoch == manifest.epoch)
        start = learner.weights
        state = replace(state, step=head_steps, weights=start, best=best, best_weights=start)
    last_epoch = job.last_epoch or head_epochs + settings.fine_tune_epochs
    result = fit(learner, training, validation, settings, state, last_epoch, run.files)

    if result.epoch <= head_epochs:
        verdict = "Fine-tuning did not improve validation, so the base was left as it was."
        with saving.staged(run) as files:  # Mends a damaged copy, as continuing always does.
            link_or_copy(base.body, files.body(0))
    else:
        verdict = "Fine-tuning improved validation, and was kept."
        events.append(run.files.events, events.SAVING)
        model.set_weights(result.weights)
        with saving.staged(run) as files:
            litert.save(files.body(0), body.to_litert())
            Head(result.weights[-len(head.weights) :]).write(files.head)
            write_arrays(files.weights, tail.get_weights())
            saving.run_and_score(run, files, pixels, result.epoch, fine_tuned=True)
    outcome = result.outcome
    if outcome.state == "diverged":  # There is still a sound model.
        message = "Fine-tuning blew up, so lower its rate next time."
        outcome = outcome.model_copy(update={"state": "finished", "message": message})
    return outcome.model_copy(update={"message": f"{outcome.message} {verdict}"})
