"""Where training stands: enough to continue it, or to save its best model."""

import json
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import read_arrays, write_arrays
from classifier.runs.events import Point


@dataclass
class Checkpoint:
    path: Path
    step: int = 0
    weights: list[NDArray[np.float32]] = field(default_factory=list)
    auxiliary_weights: list[NDArray[np.float32]] = field(default_factory=list)
    best: Point | None = None
    best_weights: list[NDArray[np.float32]] = field(default_factory=list)
    reached_target: bool = False

    def write(self) -> None:
        best = [] if self.best_weights is self.weights else self.best_weights
        state = {
            "format": 1,
            "step": self.step,
            "best": asdict(self.best) if self.best else None,
            "reached_target": self.reached_target,
            "counts": [len(self.weights), len(self.auxiliary_weights)],
        }
        write_arrays(
            self.path, self.weights + self.auxiliary_weights + best, state=json.dumps(state)
        )

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """The stored checkpoint, or the start if there is none."""
        if not path.exists():
            return cls(path)
        arrays, named = read_arrays(path)
        state = json.loads(named["state"].item())
        own, with_auxiliary = accumulate(state["counts"])
        last, point = arrays[:own], Point(**state["best"]) if state["best"] else None
        best = arrays[with_auxiliary:] or last
        return cls(
            path,
            state["step"],
            last,
            arrays[own:with_auxiliary],
            point,
            best,
            state["reached_target"],
        )
