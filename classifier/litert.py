"""Run a saved network on LiteRT."""

import queue
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

Floats = NDArray[np.float32]

EMBEDDING, READOUT, FILTERS, FIRST_MAP = range(4)
"""The outputs of a body, which takes 0..255 pixels: a vector that sums the picture up; a base's
grid of features, or an own CNN's logits; the first layer's filters; and each stage's maps."""


class Network:
    """Safe to call from many threads: each call borrows an interpreter of its own."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        first = Interpreter(model_content=content)  # Raises ValueError for a damaged file.
        self._source = first.get_input_details()[0]["index"]
        self._targets = [output["index"] for output in first.get_output_details()]

    def run(self, values: NDArray[Any], outputs: slice = slice(1)) -> list[Floats]:
        """Some of the outputs for one input; by default, the first."""
        try:
            interpreter = self._idle.get_nowait()
        except queue.Empty:
            interpreter = Interpreter(model_content=self._content, num_threads=1)
            interpreter.allocate_tensors()
        interpreter.set_tensor(self._source, values[None].astype(np.float32, copy=False))
        interpreter.invoke()
        results = [interpreter.get_tensor(target)[0] for target in self._targets[outputs]]
        self._idle.put(interpreter)
        return results


def load(path: Path) -> Network:
    """Runs on one base hold hard links to one file, and so share one copy in memory."""
    facts = path.stat()
    slot = _slot(facts.st_dev, facts.st_ino, facts.st_mtime_ns, facts.st_size)
    if not slot:
        slot.append(Network(path.read_bytes()))
    return slot[0]


@lru_cache(maxsize=10)
def _slot(*identity: int) -> list[Network]:
    return []
