"""The user's own network as a Keras model, and its conversion."""

from typing import Any

import keras
import tensorflow as tf

from classifier.models.architecture import Architecture
from classifier.models.cnn.fast_layers import FusedBatchNormalization
from classifier.models.conversion import body_outputs, to_litert

_STAND_INS = {"BatchNormalization": FusedBatchNormalization}


def build_plain(network: Architecture) -> Any:
    """Float32 and stock layers only, so that it loads wherever Keras does."""
    layers = [getattr(keras.layers, layer.kind)(**layer.options) for layer in network.layers]
    return keras.Sequential([keras.Input(network.input_shape), *layers])


def build_for_training(network: Architecture, precision: str) -> Any:
    """The same weights in the same order, ending in logits."""
    policy = "mixed_bfloat16" if precision == "bfloat16" else "float32"
    layers = [
        _STAND_INS.get(layer.kind, getattr(keras.layers, layer.kind))(
            **layer.options, dtype="float32" if layer.stage == "Output" else policy
        )
        for layer in network.layers[:-1]
    ]
    return keras.Sequential([keras.Input(network.input_shape), *layers])


def to_body(network: Architecture, weights: list[Any]) -> bytes:
    """For LiteRT."""
    model = build_plain(network)
    model.set_weights(weights)

    def body(values: Any) -> Any:
        by_stage = {}
        for layer, apply in zip(network.layers[:-1], model.layers, strict=False):
            values = by_stage[layer.stage] = apply(values)
        maps = [each for stage, each in by_stage.items() if stage.startswith("Block")]
        means = [tf.reduce_mean(each, (1, 2)) for each in maps]
        squares = [tf.reduce_mean(tf.square(each), (1, 2)) for each in maps]
        mean, square = tf.concat(means, axis=1), tf.concat(squares, axis=1)
        # Early blocks know a picture's textures, which tell a stranger better than its class does.
        facts = tf.concat([mean, tf.sqrt(tf.nn.relu(square - mean * mean))], axis=1)
        embedding = facts * tf.math.rsqrt(tf.abs(facts) + 1e-6)  # Roots tame the loud channels.
        return body_outputs(embedding, per_class(values), weights[0], maps)

    return to_litert(body, network.input_shape)


def per_class(logits: Any) -> Any:
    """A sigmoid of z is a softmax of (0, z), so binary cross-entropy needs no code of its own."""
    return tf.pad(logits, [[0, 0], [1, 0]]) if logits.shape[-1] == 1 else logits
