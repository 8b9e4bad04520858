"""Run a saved model. Final scores and predictions both come from here, so they agree."""

import queue
from collections.abc import Iterable
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from classifier.images import Pixels
from classifier.parallel import map_in_threads

Probabilities = NDArray[np.float32]


class Model:
    """Safe to call from many threads: each call borrows an interpreter of its own."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        Interpreter(model_content=content)  # Raises ValueError for a damaged file.

    def classify(self, pixels: Pixels) -> Probabilities:
        """The probability of each class for one image."""
        try:
            interpreter, source, target = self._idle.get_nowait()
        except queue.Empty:
            interpreter, source, target = self._new_interpreter()
        interpreter.set_tensor(source, pixels[None].astype(np.float32))
        interpreter.invoke()
        output: Probabilities = interpreter.get_tensor(target)[0]
        self._idle.put((interpreter, source, target))
        # One sigmoid gives the probability of the second class.
        return np.concatenate([1 - output, output]) if len(output) == 1 else output

    def classify_all(self, images: Iterable[Pixels]) -> Probabilities:
        return np.array(list(map_in_threads(self.classify, images)), np.float32)

    def _new_interpreter(self) -> tuple[Any, int, int]:
        interpreter = Interpreter(model_content=self._content, num_threads=1)
        interpreter.allocate_tensors()
        [source], [target] = interpreter.get_input_details(), interpreter.get_output_details()
        return interpreter, source["index"], target["index"]
