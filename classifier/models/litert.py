"""Run a saved network on LiteRT."""

import queue
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.storage import read_sealed, replacing, sealed

EMBEDDING, READOUT, FILTERS, FIRST_MAP = range(4)
"""The outputs of a body, which takes 0..255 pixels: a vector that sums the picture up; a base's
grid of features, or an own CNN's logits; the first layer's filters; and each stage's maps."""


class Network:
    """Safe to call from many threads: each call borrows an interpreter of its own."""

    def __init__(self, content: bytes) -> None:
        self._content, self.size = content, len(content)
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        first = Interpreter(model_content=content)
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


_in_use: WeakValueDictionary[tuple[int, ...], Network] = WeakValueDictionary()


def save(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(sealed(content))


def load(path: Path) -> Network:
    """Runs on one base hold hard links to one file, and so share one copy in memory."""
    facts = path.stat()
    identity = facts.st_dev, facts.st_ino, facts.st_mtime_ns, facts.st_size
    return _in_use.get(identity) or _in_use.setdefault(identity, Network(read_sealed(path)))


def is_sound(path: Path) -> bool:
    try:
        return bool(load(path))
    except (FileNotFoundError, ValueError):
        return False
