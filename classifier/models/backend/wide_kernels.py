"""Convert a network with very wide dense layers, in little memory.

TensorFlow's converter holds over a dozen copies of every constant, which for SigLIP is 6 GB. So it
is given the wide kernels as inputs, and their values are written into its result afterwards.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from classifier.core.arrays import Floats

_WIDE = 768


def of(model: Any) -> list[Any]:
    return [each for each in model.weights if each.ndim == 2 and min(each.shape) >= _WIDE]


def to_litert(
    forward: Callable[[Any], Any], shape: Sequence[int], kernels: Sequence[Any], in_8_bits: bool
) -> bytes:
    """Only the `kernels`, which are Keras variables that `forward` reads, can be in 8 bits."""
    by_name = {f"kernel_{number}": kernel for number, kernel in enumerate(kernels)}

    def with_kernels(pixels: Any, *given: Any) -> Any:
        # LiteRT has a row for each output, and Keras a column.
        values = list(zip(kernels, map(tf.transpose, given), strict=True))
        with keras.StatelessScope(values):
            return forward(pixels)

    traced = tf.function(with_kernels, autograph=False).get_concrete_function(
        tf.TensorSpec((1, *shape), name="pixels"),
        *(tf.TensorSpec(kernel.shape[::-1], name=name) for name, kernel in by_name.items()),
    )
    converted = tf.lite.TFLiteConverter.from_concrete_functions([traced]).convert()
    model = flatbuffer_utils.read_model_from_bytearray(converted)
    [graph] = model.subgraphs
    graph.inputs, placeholders = graph.inputs[:1], graph.inputs[1:]
    for tensor in (graph.tensors[number] for number in placeholders):
        values = by_name[tensor.name.decode()].numpy().T
        if in_8_bits:
            values = _quantise(tensor, values)
        tensor.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT(data=values.ravel().view(np.uint8)))
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _quantise(tensor: Any, values: Floats) -> Any:
    """Give the tensor a scale for each row. Returns the values as multiples of it."""
    scale = np.abs(values).max(axis=1, initial=1e-9) / 127
    tensor.type = schema.TensorType.INT8
    tensor.quantization = schema.QuantizationParametersT(
        scale=scale, zeroPoint=np.zeros(len(scale), np.int64)
    )
    return np.round(values / scale[:, None]).astype(np.int8)
