"""A TFLite file, for one image at a time."""

from pathlib import Path
from typing import Any

from classifier.litert import Network
from classifier.networks.conversion import to_litert
from classifier.parallel import map_in_threads


def write(model: Any, path: Path) -> None:
    path.write_bytes(to_litert(model, model.input_shape[1:]))


def write_quantised(model: Any, path: Path) -> None:
    """Weights in 8 bits. Input and output stay float."""
    path.write_bytes(to_litert(model, model.input_shape[1:], quantise=True))


def load(path: Path) -> Any:
    network = Network(path.read_bytes())
    return lambda batch: list(map_in_threads(lambda pixels: network.run(pixels)[0], batch))
