"""An ONNX file, converted by tf2onnx."""

from pathlib import Path
from typing import Any

import onnxruntime
import tf2onnx
from tf2onnx.optimizer import IdentityOptimizer, TransposeOptimizer

from classifier.exporting.writers.tfjs import freeze

_OPSET = 17
# The converter copies the graph for each optimiser, and ONNX Runtime has the others itself.
_OPTIMISERS = {"optimize_transpose": TransposeOptimizer, "remove_identity": IdentityOptimizer}


def write(model: Any, path: Path) -> None:
    graph, source, [target] = freeze(model)
    tf2onnx.convert.from_graph_def(
        graph,
        input_names=[source],
        output_names=[target],
        tensors_to_rename={source: "pixels", target: "output"},
        opset=_OPSET,
        optimizers=_OPTIMISERS,
        output_path=str(path),
    )


def load(path: Path) -> Any:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return lambda pixels: session.run(None, {"pixels": pixels})[0]
