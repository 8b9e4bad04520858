"""A TensorFlow.js graph model: a frozen graph as JSON, with its constants in one binary file.

The `tensorflowjs` converter can't be installed beside current TensorFlow.
"""

import json
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import json_format
from numpy.typing import NDArray
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from classifier.exporting.formats import WEIGHTS_FILE
from classifier.models.backend.conversion import trace

_SMALL_TENSOR = 30_000


def write(model: Any, path: Path, bits: int = 32) -> None:
    """With fewer `bits`, the weights are still float32, but end in zeros and compress better."""
    graph, source, targets = freeze(model)
    weights = {}
    for node in graph.node:
        if node.op == "Const":
            weights[node.name] = _rounded(tf.make_ndarray(node.attr["value"].tensor), bits)
            del node.attr["value"]
    description = {
        "format": "graph-model",
        "signature": {
            "inputs": {"pixels": {"name": source}},
            "outputs": {"probabilities": {"name": targets[0]}},
        },
        # Not in the signature, so that `predict` returns one tensor.
        "userDefinedMetadata": {"outputs": targets},
        "modelTopology": json_format.MessageToDict(graph),
        "weightsManifest": write_weights(weights, path),
    }
    path.write_text(json.dumps(description), encoding="utf-8")


def load(path: Path) -> Any:
    """The written files as a TensorFlow function, since Python can't run TensorFlow.js."""
    description = json.loads(path.read_bytes())
    graph = json_format.ParseDict(description["modelTopology"], tf.compat.v1.GraphDef())
    nodes = {node.name: node for node in graph.node}
    for name, values in read_weights(description, path).items():
        nodes[name].attr["value"].tensor.CopyFrom(tf.make_tensor_proto(values))
    imported = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
    source = description["signature"]["inputs"]["pixels"]["name"]
    run = imported.prune(source, description["userDefinedMetadata"]["outputs"])
    return lambda pixels: run(tf.constant(pixels))


def freeze(model: Any) -> tuple[Any, str, list[str]]:
    """A graph with constants for weights, and the names of its input and its outputs."""
    frozen = convert_variables_to_constants_v2(trace(model, model.input_shape[1:], batch=None))
    graph = frozen.graph.as_graph_def()
    for node in graph.node:  # These only ordered the reading of variables, which are gone.
        node.input[:] = [name for name in node.input if not name.startswith("^")]
    _replace_erfc(graph)
    graph = tf.compat.v1.graph_util.extract_sub_graph(graph, [t.op.name for t in frozen.outputs])
    return graph, frozen.inputs[0].name, [target.name for target in frozen.outputs]


def write_weights(weights: Mapping[str, NDArray[Any]], model: Path) -> list[dict[str, Any]]:
    """Write them beside the model, and return the manifest that lists them."""
    with model.with_name(WEIGHTS_FILE).open("wb") as stream:
        stream.writelines(values.tobytes() for values in weights.values())
    listed = [{"name": n, "shape": v.shape, "dtype": v.dtype.name} for n, v in weights.items()]
    return [{"paths": [WEIGHTS_FILE], "weights": listed}]


def read_weights(description: Mapping[str, Any], model: Path) -> dict[str, NDArray[Any]]:
    weights = {}
    with model.with_name(WEIGHTS_FILE).open("rb") as stream:
        for each in description["weightsManifest"][0]["weights"]:
            values = np.fromfile(stream, each["dtype"], prod(each["shape"]))
            weights[each["name"]] = values.reshape(each["shape"])
    return weights


def _rounded(values: NDArray[Any], bits: int) -> NDArray[Any]:
    """Small tensors stay exact: they take little room, and the answers depend on them most."""
    if bits == 32 or values.size < _SMALL_TENSOR or values.dtype != np.float32:
        return values
    unit = 2 ** (32 - bits)
    return np.asarray((values.view(np.uint32) + unit // 2) // unit * unit).view(np.float32)


def _replace_erfc(graph: Any) -> None:
    """GELU uses it, and TensorFlow.js and ONNX have only erf."""
    for node in [node for node in graph.node if node.op == "Erfc"]:
        erf = graph.node.add(name=f"{node.name}/erf", op="Erf", input=node.input, attr=node.attr)
        one = graph.node.add(name=f"{node.name}/one", op="Const")
        one.attr["dtype"].type = tf.float32.as_datatype_enum
        one.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(1.0))
        node.op, node.input[:] = "Sub", [one.name, erf.name]
