"""A TensorFlow.js graph model: a frozen graph as JSON, with its constants in one binary file.

The `tensorflowjs` converter can't be installed beside current TensorFlow.
"""

import json
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import json_format
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from classifier.models.backend.conversion import trace

_WEIGHTS = "weights.bin"


def write(model: Any, path: Path) -> None:
    frozen = convert_variables_to_constants_v2(trace(model, model.input_shape[1:], batch=None))
    [source], [target] = frozen.inputs, frozen.outputs
    graph = frozen.graph.as_graph_def()
    for node in graph.node:  # These only ordered the reading of variables, which are gone.
        node.input[:] = [name for name in node.input if not name.startswith("^")]
    _replace_erfc(graph)
    graph = tf.compat.v1.graph_util.extract_sub_graph(graph, [target.op.name])
    listed = []
    with path.with_name(_WEIGHTS).open("wb") as weights:
        for node in graph.node:
            if node.op == "Const":
                values = tf.make_ndarray(node.attr["value"].tensor)
                listed.append(
                    {"name": node.name, "shape": values.shape, "dtype": values.dtype.name}
                )
                weights.write(values.tobytes())
                del node.attr["value"]
    description = {
        "format": "graph-model",
        "signature": {
            "inputs": {"pixels": {"name": source.name}},
            "outputs": {"probabilities": {"name": target.name}},
        },
        "modelTopology": json_format.MessageToDict(graph),
        "weightsManifest": [{"paths": [_WEIGHTS], "weights": listed}],
    }
    path.write_text(json.dumps(description), encoding="utf-8")


def load(path: Path) -> Any:
    """The written files as a TensorFlow function, since Python can't run TensorFlow.js."""
    description = json.loads(path.read_bytes())
    graph = json_format.ParseDict(description["modelTopology"], tf.compat.v1.GraphDef())
    nodes = {node.name: node for node in graph.node}
    with path.with_name(_WEIGHTS).open("rb") as weights:
        for each in description["weightsManifest"][0]["weights"]:
            values = np.fromfile(weights, each["dtype"], prod(each["shape"])).reshape(each["shape"])
            nodes[each["name"]].attr["value"].tensor.CopyFrom(tf.make_tensor_proto(values))
    imported = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
    ends = description["signature"]
    run = imported.prune(ends["inputs"]["pixels"]["name"], ends["outputs"]["probabilities"]["name"])
    return lambda pixels: run(tf.constant(pixels))


def _replace_erfc(graph: Any) -> None:
    """GELU uses it, and TensorFlow.js has only erf."""
    for node in [node for node in graph.node if node.op == "Erfc"]:
        erf = graph.node.add(name=f"{node.name}/erf", op="Erf", input=node.input, attr=node.attr)
        one = graph.node.add(name=f"{node.name}/one", op="Const")
        one.attr["dtype"].type = tf.float32.as_datatype_enum
        one.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(1.0))
        node.op, node.input[:] = "Sub", [one.name, erf.name]
