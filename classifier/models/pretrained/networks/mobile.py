"""MobileNetV3 and EfficientNet in stock Keras layers, from timm's weights.

The weights' names and shapes give the layers. Batch norm is folded into the convolutions, which
is also how fine-tuning on a few images wants it: frozen.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
from keras import layers

from classifier.models.pretrained.bases.catalog import Base, MobileFamily
from classifier.models.pretrained.head import Head

_EPSILON = 1e-5
_POOLED_MAPS = 3
"""Earlier stages know textures that the last has dropped, which helps away from everyday photos."""
_EDGE_WEIGHT = 0.35
"""Small, so that position counts for little in how alike two pictures are."""


def build(
    pixels: Any, weights: Mapping[str, Any], family: MobileFamily, is_spatial: bool
) -> tuple[list[Any], Any]:
    """The maps of the stem, each stage and the last convolution; and the last few as one grid."""
    outputs = [_convolve(pixels, weights, "conv_stem", "bn1", family.activation, stride=2)]
    for stage, stride in enumerate(family.strides):
        activation = "relu" if stage < family.relu_stages else family.activation
        names = (f"blocks.{stage}.{number}" for number in count())
        values = outputs[-1]
        for name in takewhile(lambda name: f"{name}.conv_dw.weight" in weights, names):
            values = _block(values, weights, name, family, activation, stride)
            stride = 1
        outputs.append(values)
    last = f"blocks.{len(family.strides)}.0"
    conv, norm = (
        (f"{last}.conv", f"{last}.bn1") if f"{last}.bn1.bias" in weights else ("conv_head", "bn2")
    )
    outputs.append(_convolve(outputs[-1], weights, conv, norm, family.activation))
    side = outputs[-1].shape[1]
    pooled = [
        layers.AveragePooling2D(each.shape[1] // side)(each) if each.shape[1] > side else each
        for each in reversed(outputs[-_POOLED_MAPS:])
    ]
    if is_spatial:
        stages = layers.Concatenate()(pooled[1:])
        pooled += [_weighted_by_position(stages, swap) for swap in ((1, 3, 2), (3, 2, 1))]
    return outputs, layers.Concatenate()(pooled)


def _weighted_by_position(grid: Any, swap: tuple[int, int, int]) -> Any:
    """Negative on one side of the grid and positive on the other, so its mean is a first moment.

    `swap` puts the columns or the rows last, where a dense layer works. Every export has those.
    """
    side = grid.shape[1]
    ramp = layers.Dense(side, use_bias=False, trainable=False)
    weighted = layers.Permute(swap)(ramp(layers.Permute(swap)(grid)))
    ramp.set_weights([np.diag(np.linspace(-_EDGE_WEIGHT, _EDGE_WEIGHT, side))])
    return weighted


def _block(
    source: Any,
    weights: Mapping[str, Any],
    name: str,
    family: MobileFamily,
    activation: str,
    stride: int,
) -> Any:
    """Widen, filter each channel by itself, weigh the channels, and narrow again."""
    norms = (f"{name}.bn{number}" for number in count(1))
    widens, values = f"{name}.conv_pwl.weight" in weights, source
    if widens:
        values = _convolve(values, weights, f"{name}.conv_pw", next(norms), activation)
    values = _convolve(values, weights, f"{name}.conv_dw", next(norms), activation, stride)
    if f"{name}.se.conv_reduce.weight" in weights:
        gate = layers.GlobalAveragePooling2D(keepdims=True)(values)
        for part, activation in zip(("reduce", "expand"), family.gate, strict=True):
            gate = _convolve(gate, weights, f"{name}.se.conv_{part}", None, activation)
        values = layers.Multiply()([values, gate])
    narrowing = f"{name}.conv_pwl" if widens else f"{name}.conv_pw"
    values = _convolve(values, weights, narrowing, next(norms), None)
    return layers.Add()([source, values]) if values.shape == source.shape else values


def _convolve(
    values: Any,
    weights: Mapping[str, Any],
    name: str,
    norm: str | None,
    activation: str | None,
    stride: int = 1,
) -> Any:
    kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0)
    if norm:
        scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + _EPSILON)
        kernel = kernel * scale
        bias = weights[f"{norm}.bias"] - scale * weights[f"{norm}.running_mean"]
    else:
        bias = weights[f"{name}.bias"]
    side, padding = len(kernel), "same"
    if stride > 1:  # PyTorch pads both sides alike, where 'same' would not.
        values, padding = layers.ZeroPadding2D(side // 2)(values), "valid"
    options = {"strides": stride, "padding": padding, "activation": activation}
    if name.endswith("conv_dw"):
        layer, kernel = layers.DepthwiseConv2D(side, **options), kernel.transpose(0, 1, 3, 2)
    else:
        layer = layers.Conv2D(len(bias), side, **options)
    values = layer(values)
    layer.set_weights([kernel, bias])
    return values


def imagenet_head(weights: Mapping[str, Any], base: Base) -> Head:
    """The publisher's own classifier, which reads only the first of our features."""
    hidden = "conv_head.bias" in weights
    names = ("conv_head", "classifier") if hidden else ("classifier",)
    arrays = [
        np.ascontiguousarray(weights[f"{name}.{part}"].squeeze().T)
        for name in names
        for part in ("weight", "bias")
    ]
    arrays[0] = np.pad(arrays[0], ((0, base.features - len(arrays[0])), (0, 0)))
    return Head(arrays, hard_swish=hidden)
