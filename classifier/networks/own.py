"""The user's own network as a Keras model, and its conversion."""

from typing import Any

import keras
import tensorflow as tf

from classifier.models.architecture import Architecture
from classifier.networks.conversion import body_outputs, to_litert
from classifier.networks.fast_layers import FusedBatchNormalization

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


def body_and_top(network: Architecture, weights: list[Any]) -> tuple[bytes, bytes]:
    """For LiteRT: the blocks, and the layers from the last block's map to the logits."""
    model = build_plain(network)
    model.set_weights(weights)
    pairs = list(zip(network.layers, model.layers, strict=True))
    blocks = [(layer.stage, apply) for layer, apply in pairs if len(layer.shape) > 1]

    def body(values: Any) -> Any:
        by_stage = {}
        for stage, apply in blocks:
            values = by_stage[stage] = apply(values)
        maps = list(by_stage.values())[1:]  # The first is the rescaled input.
        means = [tf.reduce_mean(each, (1, 2)) for each in maps]
        squares = [tf.reduce_mean(tf.square(each), (1, 2)) for each in maps]
        mean, square = tf.concat(means, axis=1), tf.concat(squares, axis=1)
        # Early blocks know a picture's textures, which tell a stranger better than its class does.
        facts = tf.concat([mean, tf.sqrt(tf.nn.relu(square - mean * mean))], axis=1)
        embedding = facts * tf.math.rsqrt(tf.abs(facts) + 1e-6)  # Roots tame the loud channels.
        return body_outputs(embedding, values, weights[0], maps)

    def top(values: Any) -> Any:
        for apply in model.layers[len(blocks) : -1]:
            values = apply(values)
        return per_class(values)

    cells = network.layers[len(blocks) - 1].shape
    return to_litert(body, network.input_shape), to_litert(top, cells)


def per_class(logits: Any) -> Any:
    """A sigmoid of z is a softmax of (0, z), so binary cross-entropy needs no code of its own."""
    return tf.pad(logits, [[0, 0], [1, 0]]) if logits.shape[-1] == 1 else logits
