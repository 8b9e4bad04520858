"""Each layer's arithmetic in NumPy, since LiteRT hides what happens inside a network.

Arrays have a row for each picture. A test holds every layer against Keras.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from classifier.core.arrays import Floats
from classifier.models.layers import Layer

_BATCH_NORM_EPSILON = 1e-3
_LEAKY_SLOPE = 0.2
_NARROW_KERNEL_ROW = 16_384
# NumPy has no error function, so GELU reads it from a table.
_GELU_INPUTS = np.linspace(-6, 6, 4801)
_GELU_GATES = np.array([(1 + math.erf(x / math.sqrt(2))) / 2 for x in _GELU_INPUTS])


def _sigmoid(values: Floats) -> Any:
    return (1 + np.tanh(values / 2)) / 2


_ACTIVATIONS: dict[str, Callable[[Floats], Any]] = {
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.maximum(x, _LEAKY_SLOPE * x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "gelu": lambda x: x * np.interp(x, _GELU_INPUTS, _GELU_GATES).astype(np.float32),
    "silu": lambda x: x * _sigmoid(x),
    "hard_silu": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "tanh": np.tanh,
    "sigmoid": _sigmoid,
}


def weight_count(layer: Layer) -> int:
    """How many of the stored arrays belong to this layer."""
    match layer.kind:
        case "Conv2D" | "Dense":
            return 2 if layer.options.get("use_bias", True) else 1
        case "BatchNormalization":
            return 4
    return 0


def apply(layer: Layer, weights: Sequence[Floats], inputs: Sequence[Floats]) -> Any:
    """What the layer puts out when it predicts."""
    options: dict[str, Any] = layer.options
    values = inputs[0]
    match layer.kind:
        case "Rescaling":
            return values * np.float32(options["scale"]) + np.float32(options.get("offset", 0))
        case "Conv2D":
            return convolve(values, weights[0], layer) + sum(weights[1:])
        case "BatchNormalization":
            gamma, beta, mean, variance = weights
            return (values - mean) * (gamma / np.sqrt(variance + _BATCH_NORM_EPSILON)) + beta
        case "Activation":
            return _ACTIVATIONS[options["activation"]](values)
        case "MaxPooling2D":
            return np.maximum.reduce(_pooling_windows(values, options["pool_size"]))
        case "AveragePooling2D":
            return np.mean(_pooling_windows(values, options["pool_size"]), axis=0)
        case "Add":
            return sum(inputs)
        case "Concatenate":
            return np.concatenate(inputs, axis=-1)
        case "Flatten":
            return values.reshape(len(values), -1)
        case "GlobalAveragePooling2D":
            return values.mean(axis=(1, 2))
        case "GlobalMaxPooling2D":
            return values.max(axis=(1, 2))
        case "Dense":
            return values @ weights[0] + sum(weights[1:])
    raise ValueError(f"{layer.kind} has no arithmetic here")


def padding(layer: Layer, side: int) -> tuple[int, int]:
    """The rows of zeros that a convolution adds before and after a map of this side."""
    options: dict[str, Any] = layer.options
    if options["padding"] == "valid":
        return 0, 0
    stride = options["strides"]
    total = max((math.ceil(side / stride) - 1) * stride + options["kernel_size"] - side, 0)
    return total // 2, total - total // 2


def convolve(maps: Floats, kernel: Floats, layer: Layer) -> Floats:
    """Without the bias. The kernel may be a part of the layer's own."""
    size, stride = len(kernel), int(layer.options["strides"])
    border = padding(layer, maps.shape[1])
    padded = np.pad(maps, ((0, 0), border, border, (0, 0)))
    windows = sliding_window_view(padded, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    windows = np.moveaxis(windows, 3, -1)
    places, filters = windows.shape[:3], kernel.shape[-1]
    # For a narrow layer, a product for each row of the map is as fast as one large product. BLAS
    # starts no threads for those, which would take the cores from a run that is training.
    stack = places if kernel[0].size <= _NARROW_KERNEL_ROW else (math.prod(places),)
    total = np.zeros((*stack, filters), np.float32)
    for row in range(size):  # A copy of all the windows at once can take gigabytes.
        total += windows[..., row, :, :].reshape(*stack, -1) @ kernel[row].reshape(-1, filters)
    return total.reshape(*places, filters)


def _pooling_windows(maps: Floats, size: int) -> list[Floats]:
    """An array for each place in the window."""
    end = maps.shape[1] // size * size
    return [maps[:, y:end:size, x:end:size] for y in range(size) for x in range(size)]
