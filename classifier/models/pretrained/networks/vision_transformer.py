"""DINOv2 in stock Keras layers, from the weights of its Transformers release."""

from collections.abc import Mapping
from math import isqrt
from typing import Any

import cv2
import numpy as np
from keras import layers, ops

_HEAD_WIDTH = 64
_LAYERS, _LAYERS_PER_MAP = 12, 3


def build(pixels: Any, weights: Mapping[str, Any]) -> tuple[list[Any], Any]:
    """Patch maps from along the way, and the last one with the class token beside every patch."""
    name = "embeddings.patch_embeddings.projection"
    kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0)
    embed = layers.Conv2D(kernel.shape[-1], len(kernel), strides=len(kernel))
    maps = [embed(pixels)]
    embed.set_weights([kernel, weights[f"{name}.bias"]])
    _, side, _, width = maps[0].shape

    def patches(tokens: Any) -> Any:
        return layers.Reshape((side, side, width))(layers.Cropping1D((1, 0))(tokens))

    tokens = layers.ZeroPadding1D((1, 0))(layers.Reshape((side**2, width))(maps[0]))
    tokens = ops.add(tokens, _positions(weights, side))
    for number in range(_LAYERS):
        if number and number % _LAYERS_PER_MAP == 0:
            maps.append(patches(tokens))
        tokens = _layer(tokens, weights, f"encoder.layer.{number}")
    tokens = _normalise(tokens, weights, "layernorm")
    summary = layers.Reshape((1, 1, width))(layers.Cropping1D((0, side**2))(tokens))
    maps.append(patches(tokens))
    return maps, layers.Concatenate()([maps[-1], layers.UpSampling2D(side)(summary)])


def _positions(weights: Mapping[str, Any], side: int) -> Any:
    """The class token and each place's embedding, resampled to this grid as the publisher does."""
    stored = weights["embeddings.position_embeddings"][0]
    grid = stored[1:].T.reshape(-1, isqrt(len(stored)), isqrt(len(stored)))
    resized = np.array([cv2.resize(g, (side, side), interpolation=cv2.INTER_CUBIC) for g in grid])
    first = stored[:1] + weights["embeddings.cls_token"][0]
    return np.concatenate([first, resized.reshape(len(grid), -1).T])[None]


def _layer(tokens: Any, weights: Mapping[str, Any], name: str) -> Any:
    _, length, width = tokens.shape
    values = _normalise(tokens, weights, f"{name}.norm1")

    def by_head(part: str, scale: float = 1) -> Any:
        projected = _dense(values, weights, f"{name}.attention.attention.{part}", scale)
        split = layers.Reshape((length, width // _HEAD_WIDTH, _HEAD_WIDTH))(projected)
        return layers.Permute((2, 3, 1) if part == "key" else (2, 1, 3))(split)

    attention = ops.softmax(ops.matmul(by_head("query", _HEAD_WIDTH**-0.5), by_head("key")))
    mixed = layers.Permute((2, 1, 3))(ops.matmul(attention, by_head("value")))
    mixed = layers.Reshape((length, width))(mixed)
    scales = [weights[f"{name}.layer_scale{number}.lambda1"] for number in (1, 2)]
    tokens += _dense(mixed, weights, f"{name}.attention.output.dense", scales[0])
    values = _normalise(tokens, weights, f"{name}.norm2")
    values = _dense(values, weights, f"{name}.mlp.fc1", activation="gelu")
    return tokens + _dense(values, weights, f"{name}.mlp.fc2", scales[1])


def _dense(
    values: Any, weights: Mapping[str, Any], name: str, scale: Any = 1, activation: Any = None
) -> Any:
    layer = layers.Dense(len(weights[f"{name}.bias"]), activation)
    values = layer(values)
    layer.set_weights([weights[f"{name}.weight"].T * scale, weights[f"{name}.bias"] * scale])
    return values


def _normalise(values: Any, weights: Mapping[str, Any], name: str) -> Any:
    layer = layers.LayerNormalization(epsilon=1e-6)
    values = layer(values)
    layer.set_weights([weights[f"{name}.weight"], weights[f"{name}.bias"]])
    return values
