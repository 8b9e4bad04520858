"""From TensorFlow to LiteRT."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from classifier.models.backend import wide_kernels


def trace(forward: Callable[[Any], Any], shape: Sequence[int], batch: int | None = 1) -> Any:
    signature = tf.TensorSpec((batch, *shape), tf.float32, name="pixels")
    return tf.function(forward, autograph=False).get_concrete_function(signature)


def to_litert(
    forward: Callable[[Any], Any], shape: Sequence[int], bits: int = 32, model: Any = None
) -> bytes:
    """Give the Keras `model` that `forward` runs, if it may be large."""
    if model and bits != 16 and (kernels := wide_kernels.of(model)):
        return wide_kernels.to_litert(forward, shape, kernels, in_8_bits=bits == 8)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([trace(forward, shape)])
    if bits < 32:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if bits == 16:
        converter.target_spec.supported_types = [tf.float16]
    return bytes(converter.convert())


def body_outputs(embedding: Any, readout: Any, first_kernel: Any, maps: Sequence[Any]) -> list[Any]:
    """In the order that `classifier.models.litert` names."""
    return [embedding, readout, tf.constant(first_kernel[None]), *maps]
