"""Weight updates: Keras's optimisers, and Muon for the inner convolutions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
import tensorflow as tf

_MOMENTUM = 0.9
_EPSILON = 1e-7
_MUON_GAIN = 20.0
"""Lets Muon share Adam's learning rate."""
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 3
_STOCK = {
    "adam": keras.optimizers.Adam,
    "muon": keras.optimizers.Adam,  # For the first layer, the dense layers and batch norm.
    "sgd": partial(keras.optimizers.SGD, momentum=_MOMENTUM),
    "rmsprop": keras.optimizers.RMSprop,
}


class Optimizer:
    def __init__(
        self,
        weights: Sequence[Any],
        name: str,
        weight_decay: float,
        precision: str = "float32",
        has_first_layer: bool = True,
    ) -> None:
        """`weights` are Keras variables, in the order of their layers."""
        self._weights, self._decay, self._precision = weights, weight_decay, precision
        self._velocities = {
            position: tf.Variable(tf.zeros(weight.shape))
            for position, weight in enumerate(weights)
            if name == "muon" and len(weight.shape) == 4 and (position > 0 or not has_first_layer)
        }
        self._others = [n for n in range(len(weights)) if n not in self._velocities]
        self._stock = _STOCK[name](weight_decay=weight_decay or None)
        self._stock.exclude_from_weight_decay([w for w in weights if len(w.shape) == 1])
        self._stock.build([weights[position] for position in self._others])

    def apply(self, gradients: Sequence[Any], rate: Any) -> None:
        self._stock.learning_rate.assign(rate)
        self._stock.apply([gradients[position] for position in self._others])
        rate *= _MUON_GAIN
        for position, velocity in self._velocities.items():
            weight, gradient = self._weights[position], gradients[position]
            update = gradient + _MOMENTUM * velocity.assign(_MOMENTUM * velocity + gradient)
            update = _orthogonalised(update, self._precision)
            weight.assign(weight * (1 - rate * self._decay) - rate * update)


def _orthogonalised(update: Any, precision: str) -> Any:
    """Even out an update's directions, so that rare patterns are learnt as fast as common ones."""
    matrix = tf.reshape(update, (-1, update.shape[-1]))
    matrix = tf.cast(matrix / (tf.norm(matrix) + _EPSILON), precision)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = a * matrix + matrix @ (b * gram + c * gram @ gram)
    return tf.reshape(tf.cast(matrix, update.dtype), update.shape)
