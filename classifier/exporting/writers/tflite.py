"""A TFLite file, for one image at a time."""

from pathlib import Path
from typing import Any

from classifier.core.threads import map_in_threads
from classifier.models.backend.conversion import to_litert
from classifier.models.litert import Network


def write(model: Any, path: Path, bits: int = 32) -> None:
    """`bits` is for the weights. Input and output stay float32."""
    path.write_bytes(to_litert(model, model.input_shape[1:], bits, model))


def load(path: Path) -> Any:
    network = Network(path.read_bytes())

    def run(batch: Any) -> Any:
        rows = map_in_threads(lambda pixels: network.run(pixels, slice(None)), batch)
        return list(zip(*rows, strict=True))

    return run
