"""An own CNN in Keras, and its conversion. It is built from a run's list of layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from keras import ops

from classifier.core.hardware import has_bfloat16
from classifier.models.backend.conversion import body_outputs, to_litert
from classifier.models.backend.fast_layers import (
    FusedBatchNormalization,
    PaddingConv2D,
    SmallMapConv2D,
)
from classifier.models.backend.losses import per_class
from classifier.models.layers import Architecture, Layer
from classifier.models.learner import Weights
from classifier.models.softmax import Calibration


class KerasGraph:
    """Keras layers in the order of an architecture, which is also the order of stored weights."""

    def __init__(self, architecture: Architecture, training_precision: str | None = None) -> None:
        """Without a precision it has stock float32 layers, so that it loads wherever Keras does."""
        self._described = architecture.layers
        self.layers = [_keras_layer(layer, training_precision) for layer in architecture.layers]
        pixels = keras.Input(architecture.input_shape, name="pixels")
        self.model = keras.Model(pixels, self.run(pixels)[-1])

    @property
    def variables(self) -> list[Any]:
        return [weight for layer in self.layers for weight in layer.weights]

    def set_weights(self, weights: Weights) -> None:
        for variable, value in zip(self.variables, weights, strict=True):
            variable.assign(value)

    def run(self, pixels: Any, training: bool = False) -> list[Any]:
        """Every layer's output."""
        outputs: list[Any] = []
        for described, layer in zip(self._described, self.layers, strict=True):
            inputs = (
                [outputs[position] for position in described.inputs] or outputs[-1:] or [pixels]
            )
            mode = {"training": True} if training else {}
            outputs.append(layer(inputs if len(inputs) > 1 else inputs[0], **mode))
        return outputs


def _keras_layer(layer: Layer, training_precision: str | None) -> Any:
    kind = getattr(keras.layers, layer.kind)
    if training_precision and layer.kind == "BatchNormalization":
        kind = FusedBatchNormalization
    if training_precision and layer.kind == "Conv2D":
        is_bfloat16 = training_precision == "bfloat16" and has_bfloat16()
        kind = SmallMapConv2D if is_bfloat16 else PaddingConv2D
    is_mixed = training_precision == "bfloat16" and layer.stage != "Output"
    return kind(**layer.options, dtype="mixed_bfloat16" if is_mixed else "float32")


def calibrated(architecture: Architecture, weights: Weights, calibration: Calibration) -> Any:
    """From pixels to probabilities and the embedding.

    The calibration goes into the output layer, and a lone sigmoid becomes two outputs.
    """
    *earlier, kernel, bias = weights
    if len(bias) == 1:
        kernel, bias = np.pad(kernel, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
    output = [
        Layer("Output", "Dense", {"units": len(bias)}),
        Layer("Output", "Activation", {"activation": "softmax"}),
    ]
    graph = KerasGraph(replace(architecture, layers=[*architecture.layers[:-2], *output]))
    graph.set_weights(calibration.folded_into([*earlier, kernel, bias]))
    maps = _block_maps(architecture, [layer.output for layer in graph.layers])
    return keras.Model(graph.model.input, [graph.model.output, _embedding(maps)])


def to_body(architecture: Architecture, weights: Weights) -> bytes:
    """For LiteRT."""
    graph = KerasGraph(architecture)
    graph.set_weights(weights)

    def body(pixels: Any) -> Any:
        outputs = graph.run(pixels)
        maps = _block_maps(architecture, outputs)
        return body_outputs(_embedding(maps), per_class(outputs[-2]), weights[0], maps)

    return to_litert(body, architecture.input_shape)


def _block_maps(architecture: Architecture, outputs: Sequence[Any]) -> list[Any]:
    """The last output of each block."""
    stages = (layer.stage for layer in architecture.layers)
    last_of_stage = dict(zip(stages, outputs, strict=True))
    return [each for stage, each in last_of_stage.items() if stage.startswith("Block")]


def _embedding(maps: Sequence[Any]) -> Any:
    """Each channel's mean and spread. Early blocks count too, since textures betray a stranger."""
    mean = ops.concatenate([ops.mean(each, (1, 2)) for each in maps], axis=1)
    square = ops.concatenate([ops.mean(ops.square(each), (1, 2)) for each in maps], axis=1)
    moments = ops.concatenate([mean, ops.sqrt(ops.relu(square - mean * mean))], axis=1)
    # A signed square root keeps the largest channels from drowning out the rest.
    return moments * ops.rsqrt(ops.abs(moments) + 1e-6)
