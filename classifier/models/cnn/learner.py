"""Train an own CNN from scratch."""

from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from classifier.core.arrays import Floats, write_arrays
from classifier.core.images import Pixels
from classifier.data.layout.names import Split
from classifier.models import litert
from classifier.models.augmentation import ORIENTATIONS
from classifier.models.backend import losses
from classifier.models.backend.optimizers import Optimizer
from classifier.models.cnn.keras_model import KerasGraph, to_body
from classifier.models.cnn.settings import CnnSettings
from classifier.models.cnn.spec import CnnSpec
from classifier.models.learner import (
    Balance,
    Labelled,
    Labels,
    Learner,
    TrainingData,
    Weights,
)
from classifier.models.model import ModelFiles, Outputs


class CompiledCnn:
    """The network with its optimiser, as TensorFlow functions: `step` and `logits`."""

    def __init__(self, spec: CnnSpec, balance: Balance) -> None:
        settings = spec.settings
        keras.utils.set_random_seed(settings.seed)
        self.graph = KerasGraph(spec.architecture, settings.precision)
        output = self.graph.layers[-2]
        # With a safe flip, each flipped orientation adds an output layer of its own to the real
        # one. It stays near zero where mirroring changes nothing, and else learns the swap.
        self.flip_weights: list[Any] = []
        flip_outputs = keras.layers.Dense(
            (ORIENTATIONS - 1) * output.units, kernel_initializer="zeros"
        )
        if settings.flip != "none" and settings.safe_flip:
            flip_outputs.build((None, output.kernel.shape[0]))
            self.flip_weights = flip_outputs.weights
        parts = _parts(spec, self.graph)
        parts[-1] += self.flip_weights
        optimizers = [
            Optimizer(
                part, settings.optimizer, settings.weight_decay, settings.precision, not number
            )
            for number, part in enumerate(parts)
        ]

        def step(frozen: int, images: Any, labels: Any, orientations: Any, rates: Any) -> Any:
            with tf.GradientTape() as tape:
                *_, features, logits, _ = self.graph.run(tf.cast(images, tf.float32), training=True)
                if self.flip_weights:
                    shape = (-1, ORIENTATIONS - 1, output.units)
                    own = tf.one_hot(orientations, ORIENTATIONS)[:, 1:, None]
                    logits += tf.reduce_sum(tf.reshape(flip_outputs(features), shape) * own, axis=1)
                logits = losses.per_class(logits)
                loss = losses.objective(logits, labels, settings.label_smoothing, balance)
            for number, gradients in enumerate(tape.gradient(loss, parts[frozen:]), frozen):
                optimizers[number].apply(gradients, rates[number])
            return logits

        def logits(images: Any) -> Any:
            return losses.per_class(self.graph.run(tf.cast(images, tf.float32))[-2])

        images = tf.TensorSpec((None, *spec.input.shape), tf.uint8)
        numbers, rates = tf.TensorSpec((None,), tf.int32), tf.TensorSpec((len(parts),))
        # One function for each number of frozen parts, which leaves out their gradients.
        self._steps = [
            tf.function(partial(step, frozen), [images, numbers, numbers, rates], autograph=False)
            for frozen in range(len(parts))
        ]
        self.logits = tf.function(logits, [images], autograph=False)

    def step(self, images: Pixels, labels: Labels, orientations: Labels, *rates: float) -> Any:
        """With a rate for each block that freezes early, and then one for the rest."""
        frozen = rates[:-1].count(0)
        return self._steps[frozen](images, labels, orientations, np.array(rates, np.float32))


def _parts(spec: CnnSpec, graph: KerasGraph) -> list[list[Any]]:
    """The trainable weights of each block that freezes early, and then all the others."""
    early = [f"Block {number + 1}" for number in range(len(spec.settings.freezing_points))]
    parts: list[list[Any]] = [[] for _ in range(len(early) + 1)]
    for described, layer in zip(spec.architecture.layers, graph.layers, strict=True):
        parts[early.index(described.stage) if described.stage in early else -1] += (
            layer.trainable_weights
        )
    return parts


class CnnLearner(Learner):
    def __init__(self, spec: CnnSpec, data: TrainingData) -> None:
        self._spec, self._data, self._pixels = spec, data, data.pixels(spec.input)
        data.progress("Building the network", 0, 0)
        self.device, self.settings = losses.prepare_device(), spec.settings
        self.training, self.validation = self._pixels["train"], self._pixels["validation"]
        balance = Balance.of(self.training.labels, data.classes, spec.settings)
        self._cnn, self.freezing_points = CompiledCnn(spec, balance), spec.settings.freezing_points

    @property
    def weights(self) -> Weights:
        return [variable.numpy() for variable in self._cnn.graph.variables]

    @property
    def auxiliary_weights(self) -> Weights:
        return [variable.numpy() for variable in self._cnn.flip_weights]

    @property
    def first_kernel(self) -> Floats:
        return np.asarray(self._cnn.graph.variables[0].numpy())

    def restore(self, weights: Weights, auxiliary_weights: Weights) -> None:
        self._cnn.graph.set_weights(weights)
        for variable, value in zip(self._cnn.flip_weights, auxiliary_weights, strict=True):
            variable.assign(value)

    def step(self, inputs: Pixels, labels: Labels, orientations: Labels, rate: float) -> Floats:
        return np.asarray(self._cnn.step(inputs, labels, orientations, *self.early_rates, rate))

    def logits(self, examples: Labelled) -> Floats:
        size = max(self.settings.batch_size, 2**18 // self._spec.input.size**2)
        return np.concatenate(
            [self._cnn.logits(batch.inputs.array()) for batch in examples.in_batches(size)]
        )

    def save(self, weights: Weights, files: ModelFiles) -> dict[Split, Outputs]:
        litert.save(files.body(0), to_body(self._spec.architecture, weights))
        write_arrays(files.weights, weights)
        return self._data.outputs_of(self._spec.load(files), self._pixels)


def warm_up() -> None:
    """Start TensorFlow's runtime and load what it imports lazily, before the click."""
    settings, zeros = CnnSettings(image_size=8), np.zeros(2, np.int32)
    cnn = CompiledCnn(CnnSpec.design(settings, 2), Balance.of(zeros, 2, settings))
    cnn.step(np.zeros((2, 8, 8, 3), np.uint8), zeros, zeros, 0)
