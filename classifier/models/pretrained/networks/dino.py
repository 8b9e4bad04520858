"""DINOv2 in stock Keras layers."""

from math import isqrt
from typing import Any

import cv2
import numpy as np
from keras import layers, ops

from classifier.models.pretrained.networks import transformer
from classifier.models.pretrained.networks.transformer import Weights

_LAYOUT = transformer.Layout(
    norms=("norm1", "norm2"),
    query="attention.attention.query",
    key="attention.attention.key",
    value="attention.attention.value",
    output="attention.output.dense",
    scales=("layer_scale1.lambda1", "layer_scale2.lambda1"),
)


def build(pixels: Any, weights: Weights) -> tuple[list[Any], Any]:
    """Patch maps from along the way, and the last one with the class token beside every patch."""
    embedded = transformer.embed_patches(pixels, weights, "embeddings.patch_embeddings.projection")
    _, side, _, width = embedded.shape
    tokens = layers.ZeroPadding1D((1, 0))(layers.Reshape((side**2, width))(embedded))
    tokens = ops.add(tokens, _positions(weights, side))
    *earlier, tokens = transformer.encode(tokens, weights, "encoder.layer", _LAYOUT)
    tokens = transformer.normalise(tokens, weights, "layernorm")
    patches = (layers.Cropping1D((1, 0))(each) for each in (*earlier, tokens))
    maps = [embedded, *(layers.Reshape((side, side, width))(each) for each in patches)]
    summary = layers.Reshape((1, 1, width))(layers.Cropping1D((0, side**2))(tokens))
    return maps, layers.Concatenate()([maps[-1], layers.UpSampling2D(side)(summary)])


def _positions(weights: Weights, side: int) -> Any:
    """The class token and each place's embedding, resampled to this grid as the publisher does."""
    stored = weights["embeddings.position_embeddings"][0]
    grid = stored[1:].T.reshape(-1, isqrt(len(stored)), isqrt(len(stored)))
    resized = np.array([cv2.resize(g, (side, side), interpolation=cv2.INTER_CUBIC) for g in grid])
    first = stored[:1] + weights["embeddings.cls_token"][0]
    return np.concatenate([first, resized.reshape(len(grid), -1).T])[None]
