"""A network with its optimiser: one step of learning, and measuring on other images."""

from math import prod
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from classifier.config import Settings
from classifier.images import Pixels
from classifier.models.architecture import Architecture
from classifier.models.augmentation import ORIENTATIONS
from classifier.training.batches import Labelled, Labels
from classifier.training.network import build_for_training
from classifier.training.optimizers import Optimizer

Weights = list[NDArray[np.float32]]

_CACHE_BYTES = 20 * 2**20
_MAX_PARTS = 8


class Learner:
    def __init__(
        self, network: Architecture, settings: Settings, class_weights: NDArray[np.float32]
    ) -> None:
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
        self._spare_outputs = None
        if settings.flip != "none" and settings.safe_flip:
            self._spare_outputs = keras.layers.Dense(
                (ORIENTATIONS - 1) * self._output.units, kernel_initializer="zeros"
            )
            self._spare_outputs.build((None, self._output.kernel.shape[0]))
            self._trainable += [weight.value for weight in self._spare_outputs.weights]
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
    def spare_weights(self) -> Weights:
        return list(self._spare_outputs.get_weights()) if self._spare_outputs else []

    def restore(self, weights: Weights, spare_weights: Weights) -> None:
        self._model.set_weights(weights)
        if self._spare_outputs:
            self._spare_outputs.set_weights(spare_weights)

    def step(
        self, images: Pixels, labels: Labels, orientations: Labels, rate: float
    ) -> NDArray[np.float32]:
        """Learn from one batch. Returns how many were right, and the summed loss."""
        return np.asarray(self._step(images, labels, orientations, np.float32(rate)))

    def measure(self, examples: Labelled) -> tuple[float, float]:
        """Accuracy and mean loss, on every image and without augmentation."""
        size = max(self._settings.batch_size, 2**18 // self._settings.image_size**2)
        totals = np.zeros(2)
        for start in range(0, len(examples), size):
            batch = examples.take(slice(start, start + size))
            totals += self._measure(batch.pixels.array(), batch.labels).numpy()
        accuracy, loss = totals / len(examples)
        return float(accuracy), float(loss)

    def _features(self, images: Any, training: bool) -> Any:
        def through(layers: list[Any], values: Any) -> Any:
            for layer in layers:
                values = layer(values, training=training)
            return values

        count, parts = tf.shape(images)[0], self._parts
        pieces = (images[count * n // parts : count * (n + 1) // parts] for n in range(parts))
        maps = [through(self._blocks, tf.cast(piece, tf.float32)) for piece in pieces]
        return through(self._head, tf.concat(maps, axis=0))

    def _step_graph(self, images: Any, labels: Any, orientations: Any, rate: Any) -> Any:
        with tf.GradientTape() as tape:
            features = self._features(images, training=True)
            logits = self._output(features)
            if self._spare_outputs:
                shape = (-1, ORIENTATIONS - 1, self._output.units)
                offsets = tf.reshape(self._spare_outputs(features), shape)
                own = tf.one_hot(orientations, ORIENTATIONS)[:, 1:, None]
                logits += tf.reduce_sum(offsets * own, axis=1)
            losses = self._losses(logits, labels, self._settings.label_smoothing)
            objective = tf.reduce_mean(losses * tf.gather(self._class_weights, labels))
        self._optimizer.apply(tape.gradient(objective, self._trainable), rate)
        return self._totals(logits, labels)

    def _measure_graph(self, images: Any, labels: Any) -> Any:
        return self._totals(self._output(self._features(images, training=False)), labels)

    def _totals(self, logits: Any, labels: Any) -> Any:
        """The charts show plain cross-entropy, so that the two curves can be compared."""
        right = tf.argmax(_per_class(logits), axis=1, output_type=tf.int32) == labels
        losses = self._losses(logits, labels, smoothing=0.0)
        return tf.stack([tf.reduce_sum(tf.cast(right, tf.float32)), tf.reduce_sum(losses)])

    def _losses(self, logits: Any, labels: Any, smoothing: float) -> Any:
        classes = len(self._class_weights)
        targets = tf.one_hot(labels, classes) * (1 - smoothing) + smoothing / classes
        return -tf.reduce_sum(targets * tf.nn.log_softmax(_per_class(logits)), axis=1)


def _parts_of_a_batch(network: Architecture, settings: Settings) -> int:
    """Large feature maps go through in parts that fit the processor's cache. It gives the same
    gradient, unless batch norm needs the whole batch."""
    if any(block.batch_norm for block in settings.blocks) or tf.config.list_physical_devices("GPU"):
        return 1
    largest = 4 * settings.batch_size * max(prod(layer.shape) for layer in network.layers)
    return min(max(largest // _CACHE_BYTES, 1), _MAX_PARTS, settings.batch_size)


def _per_class(logits: Any) -> Any:
    """A sigmoid of z is a softmax of (0, z), so binary cross-entropy needs no code of its own."""
    return tf.pad(logits, [[0, 0], [1, 0]]) if logits.shape[-1] == 1 else logits
