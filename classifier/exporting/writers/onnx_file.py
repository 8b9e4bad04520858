"""An ONNX file, converted by tf2onnx."""

from pathlib import Path
from typing import Any

import onnxruntime
import tensorflow as tf
from tf2onnx.optimizer import ConstFoldOptimizer, IdentityOptimizer, TransposeOptimizer
from tf2onnx.tf_loader import tf_optimize
from tf2onnx.tfonnx import process_tf_graph

from classifier.exporting.writers.tfjs import freeze

_OPSET = 17
# ONNX Runtime has the others itself. Transposing would sort the graph for each unfolded constant.
_OPTIMISERS = (ConstFoldOptimizer, IdentityOptimizer, TransposeOptimizer)


def write(model: Any, path: Path) -> None:
    graph, source, targets = freeze(model)
    names = {source: "pixels", targets[0]: "probabilities", targets[1]: "unfamiliarity"}
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(tf_optimize([source], targets, graph), name="")
        converted = process_tf_graph(
            imported,
            input_names=[source],
            output_names=targets,
            tensors_to_rename=names,
            opset=_OPSET,
        )
    for optimiser in _OPTIMISERS:
        converted = optimiser().optimize(converted, iteration=0)
    onnx_model = converted.make_model("An image classifier from CNN Workbench")
    path.write_bytes(onnx_model.SerializeToString())


def load(path: Path) -> Any:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return lambda pixels: session.run(None, {"pixels": pixels})
