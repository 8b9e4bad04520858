"""Go on from a trained head, with the base's last stages free to learn."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from classifier.core.arrays import Floats, write_arrays
from classifier.core.images import Pixels
from classifier.core.threads import map_in_threads
from classifier.data.layout.names import Split
from classifier.models import litert
from classifier.models.backend import losses
from classifier.models.backend.optimizers import Optimizer
from classifier.models.learner import (
    Balance,
    Labelled,
    Labels,
    Learner,
    TrainingData,
    Weights,
)
from classifier.models.model import ModelFiles, Outputs
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.head import Head
from classifier.models.pretrained.networks import keras_base
from classifier.models.pretrained.spec import PretrainedSpec

_VALIDATED_AT_ONCE = 64


class TuningLearner(Learner):
    """The frozen stages run on LiteRT, which is several times faster at them."""

    def __init__(self, spec: PretrainedSpec, data: TrainingData, head: Head) -> None:
        self._spec, self._data, self._pixels = spec, data, data.pixels(spec.input)
        self.training, self.validation = self._pixels["train"], self._pixels["validation"]
        self.device = losses.prepare_device()
        self.settings = settings = spec.settings.changed(
            {"learning_rate": spec.settings.fine_tune_rate, "keep": "best", "target_accuracy": 0}
        )
        self._base = BaseFiles(data.dataset.workspace, spec.bases[0])
        self._base.prepare(data.progress)
        self._body = keras_base.build(self._base, data.progress)
        self._tail = tail = self._body.tail(settings.fine_tune_stages)
        self._model = model = keras.Model(tail.input, keras_base.with_head(tail.output, head))
        trainable = model.trainable_weights
        optimizer = Optimizer(trainable, "adam", weight_decay=0)
        balance = Balance.of(self.training.labels, data.classes, settings)

        def step(maps: Any, labels: Any, rate: Any) -> Any:
            with tf.GradientTape() as tape:
                logits = model(maps)
                loss = losses.objective(logits, labels, settings.label_smoothing, balance)
            optimizer.apply(tape.gradient(loss, trainable), rate)
            return logits

        maps, labels = tf.TensorSpec(model.input_shape), tf.TensorSpec((None,), tf.int32)
        self._step = tf.function(step, [maps, labels, tf.TensorSpec(())], autograph=False)
        self._logits = tf.function(lambda maps: model(maps), [maps], autograph=False)

    @property
    def weights(self) -> Weights:
        return list(self._model.get_weights())

    def restore(self, weights: Weights, auxiliary_weights: Weights) -> None:
        self._model.set_weights(weights)

    def step(self, inputs: Pixels, labels: Labels, orientations: Labels, rate: float) -> Floats:
        return np.asarray(self._step(self._maps(inputs), labels, np.float32(rate)))

    def logits(self, examples: Labelled) -> Floats:
        batches = examples.in_batches(_VALIDATED_AT_ONCE)
        return np.concatenate([self._logits(self._maps(b.inputs.array())) for b in batches])

    def save(self, weights: Weights, files: ModelFiles) -> dict[Split, Outputs]:
        self._model.set_weights(weights)
        tail = self._tail.get_weights()
        litert.save(files.body(0), self._body.to_litert())
        write_arrays(files.weights, tail)
        Head(weights[len(tail) :]).write(files.head)
        return self._data.outputs_of(self._spec.load(files), self._pixels)

    def _maps(self, images: Pixels) -> Floats:
        cut = keras_base.map_before(self._spec.settings.fine_tune_stages)
        frozen = self._base.network
        return np.array(
            list(map_in_threads(lambda x: frozen.run(x, slice(cut, cut + 1))[0], images))
        )
