"""Where training stands: enough to continue it, or to save its best model."""

import json
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from classifier.errors import RunError
from classifier.runs.events import Point
from classifier.storage import FORMAT_VERSION, replacing


@dataclass
class Checkpoint:
    step: int = 0
    weights: list[NDArray[np.float32]] = field(default_factory=list)
    spare_weights: list[NDArray[np.float32]] = field(default_factory=list)
    best: Point | None = None
    best_weights: list[NDArray[np.float32]] = field(default_factory=list)
    reached_target: bool = False

    def write(self, path: Path) -> None:
        best_is_last = self.best_weights is self.weights
        groups = {
            "last": self.weights,
            "spare": self.spare_weights,
            "best": [] if best_is_last else self.best_weights,
        }
        state = {
            "format": FORMAT_VERSION,
            "step": self.step,
            "best": asdict(self.best) if self.best else None,
            "reached_target": self.reached_target,
        }
        arrays = {f"{name}-{n:03}": a for name, own in groups.items() for n, a in enumerate(own)}
        with replacing(path) as scratch:
            np.savez(scratch, allow_pickle=False, state=json.dumps(state), **arrays)

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """The stored checkpoint, or the start if there is none."""
        if not path.exists():
            return cls()
        try:
            with np.load(path) as stored:
                state = json.loads(stored["state"].item())
                last, spare, best = (
                    [stored[key] for key in sorted(stored) if key.startswith(f"{name}-")]
                    for name in ("last", "spare", "best")
                )
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
            raise RunError(
                "This run's checkpoint is damaged. Copy its settings and train again."
            ) from error
        point = Point(**state["best"]) if state["best"] else None
        return cls(state["step"], last, spare, point, best or last, state["reached_target"])
