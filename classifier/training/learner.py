"""An own CNN with its optimiser: one step of learning, and measuring on other images."""

from itertools import pairwise
from math import prod
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from classifier.core.images import Pixels
from classifier.models.architecture import Architecture
from classifier.models.augmentation import ORIENTATIONS, augment
from classifier.models.cnn.keras_model import build_for_training
from classifier.models.settings import Settings
from classifier.training import losses
from classifier.training.batches import Labelled, Labels, Weights
from classifier.training.optimizers import Optimizer

_CACHE_BYTES = 20 * 2**20
_MAX_PARTS = 8


class CnnLearner:
    def __init__(
        self, network: Architecture, settings: Settings, class_weights: NDArray[np.float32]
    ) -> None:
        self.device = losses.prepare_device()
        keras.utils.set_random_seed(settings.seed)
        self._settings = settings
        self._class_weights = class_weights
        self._model = build_for_training(network, settings.precision)
        blocks = sum(len(layer.shape) > 1 for layer in network.layers)
        self._blocks = self._model.layers[:blocks]
        *self._head, self._output = self._model.layers[blocks:]
        self._parts = _parts_of_a_batch(network, settings)
        self._trainable = [weight.value for weight in self._model.trainable_weights]

        # With a safe flip, each flipped orientation adds an output layer of its own to the real
        # one. It stays near zero where mirroring changes nothing, and else learns the swap.
        self._flip_outputs = None
        if settings.flip != "none" and settings.safe_flip:
            self._flip_outputs = keras.layers.Dense(
                (ORIENTATIONS - 1) * self._output.units, kernel_initializer="zeros"
            )
            self._flip_outputs.build((None, self._output.kernel.shape[0]))
            self._trainable += [weight.value for weight in self._flip_outputs.weights]
        self._optimizer = Optimizer(self._trainable, settings)

        images = tf.TensorSpec((None, *network.input_shape), tf.uint8)
        numbers, rate = tf.TensorSpec((None,), tf.int32), tf.TensorSpec((), tf.float32)
        self._step = tf.function(
            self._step_graph, [images, numbers, numbers, rate], autograph=False
        )
        self._measure = tf.function(self._measure_graph, [images, numbers], autograph=False)

    @property
    def weights(self) -> Weights:
        """Those of the model that gets saved."""
        return list(self._model.get_weights())

    @property
    def flip_weights(self) -> Weights:
        return list(self._flip_outputs.get_weights()) if self._flip_outputs else []

    def restore(self, weights: Weights, flip_weights: Weights) -> None:
        self._model.set_weights(weights)
        if self._flip_outputs:
            self._flip_outputs.set_weights(flip_weights)

    def augment(self, batch: Labelled, random: np.random.Generator) -> tuple[Pixels, Labels]:
        return augment(batch.inputs.array(), self._settings, random)

    def step(
        self, inputs: Pixels, labels: Labels, orientations: Labels, rate: float
    ) -> NDArray[np.float32]:
        return np.asarray(self._step(inputs, labels, orientations, np.float32(rate)))

    def measure(self, examples: Labelled) -> NDArray[np.float32]:
        size = max(self._settings.batch_size, 2**18 // self._settings.image_size**2)
        return np.asarray(
            np.sum(
                [self._measure(b.inputs.array(), b.labels) for b in examples.in_batches(size)],
                axis=0,
            )
        )

    def _features(self, images: Any, training: bool) -> Any:
        def through(layers: list[Any], values: Any) -> Any:
            for layer in layers:
                values = layer(values, training=training)
            return values

        def maps_of(start: Any, end: Any) -> Any:
            # Never an empty piece: on some processors, oneDNN gives that the wrong shape.
            piece = images[start : tf.maximum(end, start + 1)]
            return through(self._blocks, tf.cast(piece, tf.float32))[: end - start]

        if self._parts == 1:
            return through([*self._blocks, *self._head], tf.cast(images, tf.float32))
        edges = [tf.shape(images)[0] * n // self._parts for n in range(self._parts + 1)]
        maps = [maps_of(start, end) for start, end in pairwise(edges)]
        return through(self._head, tf.concat(maps, axis=0))

    def _step_graph(self, images: Any, labels: Any, orientations: Any, rate: Any) -> Any:
        with tf.GradientTape() as tape:
            features = self._features(images, training=True)
            logits = self._output(features)
            if self._flip_outputs:
                shape = (-1, ORIENTATIONS - 1, self._output.units)
                offsets = tf.reshape(self._flip_outputs(features), shape)
                own = tf.one_hot(orientations, ORIENTATIONS)[:, 1:, None]
                logits += tf.reduce_sum(offsets * own, axis=1)
            smoothing = self._settings.label_smoothing
            objective = losses.objective(logits, labels, smoothing, self._class_weights)
        self._optimizer.apply(tape.gradient(objective, self._trainable), rate)
        return losses.totals(logits, labels)

    def _measure_graph(self, images: Any, labels: Any) -> Any:
        return losses.totals(self._output(self._features(images, training=False)), labels)


def _parts_of_a_batch(network: Architecture, settings: Settings) -> int:
    """Large feature maps go through in parts that fit the processor's cache. It gives the same
    gradient, unless batch norm needs the whole batch."""
    if any(block.batch_norm for block in settings.blocks) or tf.config.list_physical_devices("GPU"):
        return 1
    largest = 4 * settings.batch_size * max(prod(layer.shape) for layer in network.layers)
    return min(max(largest // _CACHE_BYTES, 1), _MAX_PARTS, settings.batch_size)
