"""Run a saved network on LiteRT."""

import os
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.errors import WorkbenchError, explain_import
from classifier.core.storage import read_sealed, replacing, sealed

EMBEDDING, READOUT, FILTERS, FIRST_MAP = range(4)
"""The outputs of a body, which takes 0..255 pixels: a vector that sums the picture up; a base's
grid of features, or an own CNN's logits; the first layer's filters; and each stage's maps."""


class Network:
    """Safe to call from many threads: each call borrows an interpreter of its own."""

    def __init__(self, content: bytes) -> None:
        self._content, self.size = content, len(content)
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        first = _interpreter(content)
        [source] = first.get_input_details()
        self._source, self._shape = source["index"], tuple(source["shape"][1:])
        self._targets = [output["index"] for output in first.get_output_details()]

    def run(self, values: NDArray[Any], outputs: slice = slice(1)) -> list[Floats]:
        """Some of the outputs for one input; by default, the first."""
        try:
            interpreter = self._idle.get_nowait()
        except queue.Empty:
            interpreter = _interpreter(self._content)
            with _without_greeting():
                interpreter.allocate_tensors()
        interpreter.set_tensor(self._source, self._fitted(values)[None])
        interpreter.invoke()
        results = [interpreter.get_tensor(target)[0] for target in self._targets[outputs]]
        self._idle.put(interpreter)
        return results

    def _fitted(self, values: NDArray[Any]) -> NDArray[Any]:
        """A picture of another size is resized as a Keras `Resizing` layer would."""
        values = values.astype(np.float32, copy=False)
        if values.shape == self._shape:
            return values
        resized = np.atleast_3d(cv2.resize(values, self._shape[:2]))
        return np.broadcast_to(resized, self._shape)  # A grey one gets its colour channels.


def _interpreter(content: bytes) -> Any:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError as error:
        raise WorkbenchError(explain_import(error)) from error
    return Interpreter(model_content=content, num_threads=1)


_greeting_lock, _has_greeted = threading.Lock(), threading.Event()


@contextmanager
def _without_greeting() -> Iterator[None]:
    """LiteRT's first interpreter prints an INFO line from C++, and no setting turns that off."""
    with _greeting_lock:
        if not _has_greeted.is_set():
            _has_greeted.set()
            stderr = os.dup(2)
            try:
                with Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), 2)
                yield
            finally:
                os.dup2(stderr, 2)
                os.close(stderr)
            return
    yield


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
