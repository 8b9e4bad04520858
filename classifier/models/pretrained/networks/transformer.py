"""A transformer's layers in stock Keras, from weights in the layout of the Transformers library."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from keras import layers, ops

HEAD_WIDTH = 64
_LAYERS, _LAYERS_PER_MAP = 12, 3

Weights = Mapping[str, Any]


class Layout(NamedTuple):
    """What a publisher calls the parts of a layer, and where its layers differ from others'."""

    norms: tuple[str, str]
    query: str
    key: str
    value: str
    output: str
    approximate_gelu: bool = False
    scales: tuple[str, ...] = ()
    """Learnt factors on what the attention and the dense layers add to the tokens."""


def embed_patches(pixels: Any, weights: Weights, name: str) -> Any:
    kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0)
    layer = layers.Conv2D(kernel.shape[-1], len(kernel), strides=len(kernel))
    patches = layer(pixels)
    layer.set_weights([kernel, weights[f"{name}.bias"]])
    return patches


def encode(tokens: Any, weights: Weights, name: str, layout: Layout) -> list[Any]:
    """The tokens after every few layers, ending with those after the last."""
    outputs = []
    for number in range(_LAYERS):
        tokens = _layer(tokens, weights, f"{name}.{number}", layout)
        outputs.append(tokens)
    return outputs[_LAYERS_PER_MAP - 1 :: _LAYERS_PER_MAP]


def _layer(tokens: Any, weights: Weights, name: str, layout: Layout) -> Any:
    _, length, width = tokens.shape
    values = normalise(tokens, weights, f"{name}.{layout.norms[0]}")

    def by_head(part: str, scale: float = 1) -> Any:
        projected = dense(values, weights, f"{name}.{part}", scale)
        split = layers.Reshape((length, width // HEAD_WIDTH, HEAD_WIDTH))(projected)
        return layers.Permute((2, 3, 1) if part == layout.key else (2, 1, 3))(split)

    likeness = ops.matmul(by_head(layout.query, HEAD_WIDTH**-0.5), by_head(layout.key))
    mixed = layers.Permute((2, 1, 3))(ops.matmul(ops.softmax(likeness), by_head(layout.value)))
    mixed = layers.Reshape((length, width))(mixed)
    scales = [weights[f"{name}.{scale}"] for scale in layout.scales] or [1, 1]
    tokens += dense(mixed, weights, f"{name}.{layout.output}", scales[0])
    values = normalise(tokens, weights, f"{name}.{layout.norms[1]}")
    return tokens + feed_forward(values, weights, f"{name}.mlp", layout, scales[1])


def feed_forward(values: Any, weights: Weights, name: str, layout: Layout, scale: Any = 1) -> Any:
    hidden = ops.gelu(dense(values, weights, f"{name}.fc1"), layout.approximate_gelu)
    return dense(hidden, weights, f"{name}.fc2", scale)


def dense(values: Any, weights: Weights, name: str, scale: Any = 1) -> Any:
    return linear(values, weights[f"{name}.weight"].T * scale, weights[f"{name}.bias"] * scale)


def linear(values: Any, kernel: Any, bias: Any) -> Any:
    layer = layers.Dense(len(bias), kernel_initializer="zeros")  # Random numbers take seconds.
    values = layer(values)
    layer.set_weights([kernel, bias])
    return values


def normalise(values: Any, weights: Weights, name: str) -> Any:
    layer = layers.LayerNormalization(epsilon=1e-6)
    values = layer(values)
    layer.set_weights([weights[f"{name}.weight"], weights[f"{name}.bias"]])
    return values
