"""A model as a list of steps: the layers that change a picture when it is classified."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from classifier.core.arrays import Floats
from classifier.inference.walk import arithmetic
from classifier.models.layers import Architecture, Layer, Shape
from classifier.models.pretrained.head import Head


class Field(NamedTuple):
    """The receptive field. Along each side, value `n` of a map is made of `size` pixels of the
    input, from `start + n * stride` on."""

    start: float
    size: float
    stride: float


_ONE_PIXEL = Field(0, 1, 1)


@dataclass(frozen=True)
class Step:
    layer: Layer
    inputs: tuple[int, ...]
    """The positions of the steps that it reads."""
    shape: Shape
    receptive_field: Field | None = None
    """None for a list of numbers, to which the whole picture contributes."""
    weights: Sequence[Floats] = field(default=(), repr=False)


def of_own_cnn(architecture: Architecture, weights: Sequence[Floats]) -> list[Step]:
    """They end with a logit for each class. Dropout does nothing in a prediction."""
    steps: list[Step] = []
    step_of_layer: list[int] = []
    unused = iter(weights)
    for layer, size in zip(architecture.layers[:-1], architecture.sizes, strict=False):
        inputs = tuple([step_of_layer[position] for position in layer.inputs] or step_of_layer[-1:])
        if layer.kind == "Dropout":
            step_of_layer.append(inputs[0])
            continue
        own = list(islice(unused, arithmetic.weight_count(layer)))
        seen = _field_of(layer, [steps[each] for each in inputs]) if len(size.shape) > 1 else None
        step_of_layer.append(len(steps))
        steps.append(Step(layer, inputs, size.shape, seen, own))
    output = steps[-1]
    if output.shape == (1,):  # A sigmoid is a softmax whose first logit is always 0.
        kernel, bias = output.weights
        padded = [np.pad(kernel, ((0, 0), (1, 0))), np.pad(bias, (1, 0))]
        steps[-1] = Step(output.layer, output.inputs, (2,), None, padded)
    return steps


def of_pretrained(
    input_shape: Shape, stages: Sequence[tuple[str, Sequence[Shape]]], head: Head
) -> list[Step]:
    """`stages` has each base's title, and the shapes of the maps that it shows."""
    steps = [Step(Layer("Input", "Rescaling", {"scale": 1 / 255}), (), input_shape, _ONE_PIXEL)]

    def add(step: Step) -> int:
        steps.append(step)
        return len(steps) - 1

    last_maps = []
    for title, shapes in stages:
        previous = 0
        for shape in shapes:
            # A stage draws on the whole picture, so this is only the place that a value lies over.
            cell = input_shape[0] / shape[0]
            previous = add(
                Step(Layer(title, "Pretrained"), (previous,), shape, Field(0, cell, cell))
            )
        last_maps.append(previous)
    pooling = Layer("Pooling", "GlobalAveragePooling2D")
    pooled = tuple(add(Step(pooling, (each,), steps[each].shape[-1:])) for each in last_maps)
    if len(pooled) > 1:
        add(Step(Layer("Pooling", "Concatenate"), pooled, head.weights[0].shape[:1]))
    *hidden, output = zip(head.weights[::2], head.weights[1::2], strict=True)
    activation = Layer(
        "Head", "Activation", {"activation": "hard_silu" if head.hard_swish else "relu"}
    )
    for kernel, bias in hidden:
        dense = add(
            Step(Layer("Head", "Dense"), (len(steps) - 1,), bias.shape, None, [kernel, bias])
        )
        add(Step(activation, (dense,), bias.shape))
    add(Step(Layer("Output", "Dense"), (len(steps) - 1,), output[1].shape, None, output))
    return steps


def window_of(layer: Layer, side: int) -> Field:
    """What one value is made of in the map that the layer reads, which has this side."""
    options = layer.options
    match layer.kind:
        case "Conv2D":
            before, _ = arithmetic.padding(layer, side)
            return Field(-before, int(options["kernel_size"]), int(options["strides"]))
        case "MaxPooling2D" | "AveragePooling2D":
            return Field(0, int(options["pool_size"]), int(options["pool_size"]))
    return _ONE_PIXEL


def _field_of(layer: Layer, inputs: Sequence[Step]) -> Field:
    fields = [step.receptive_field for step in inputs if step.receptive_field]
    if not fields:
        return _ONE_PIXEL
    start = min(each.start for each in fields)
    size = max(each.start + each.size for each in fields) - start
    window, stride = window_of(layer, inputs[0].shape[0]), fields[0].stride
    return Field(
        start + window.start * stride, size + (window.size - 1) * stride, stride * window.stride
    )
