"""Build the Keras model for an architecture."""

from typing import Any

import keras

from classifier.models.architecture import Architecture
from classifier.training.fast_layers import FusedBatchNormalization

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
