"""A saved model. Final scores and predictions both come from here, so they agree."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.images import InputSpec, Pixels
from classifier.core.threads import Progress, map_in_threads, no_progress
from classifier.data.store.dataset import Dataset
from classifier.data.store.rows import Rows
from classifier.models.litert import Network


class ModelFiles:
    """The part of a run's folder that a kind of model writes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.weights = folder / "weights.npz"
        self.head = folder / "head.npz"

    def body(self, number: int) -> Path:
        return self.folder / f"body-{number}.tflite"


class Outputs(NamedTuple):
    """For one image, or a row for each of several."""

    logits: Floats
    embedding: Floats


class Occlusion(NamedTuple):
    """An array in which the heatmap hides one square patch at a time."""

    grid: Floats
    steps: int
    """Into how many steps its side is divided."""
    reach: int
    """The width of a patch, in steps."""


@dataclass(frozen=True)
class Model(ABC):
    input: InputSpec
    bodies: Sequence[Network]
    """The networks that the pixels go through, side by side."""

    @abstractmethod
    def forward(self, pixels: Pixels | Floats) -> Outputs: ...

    @abstractmethod
    def occlusions(self, pixels: Pixels) -> list[Occlusion]: ...

    @abstractmethod
    def logits_from(self, grids: Sequence[Floats]) -> Floats:
        """From the grids of `occlusions`."""

    def forward_all(self, images: Rows | Pixels, progress: Progress = no_progress) -> Outputs:
        rows = []
        for outputs in map_in_threads(self.forward, images):
            rows.append(outputs)
            progress("Classifying images", len(rows), len(images))
        return Outputs(np.array([r.logits for r in rows]), np.array([r.embedding for r in rows]))

    def forward_stored(
        self, dataset: Dataset, digests: Sequence[str], progress: Progress = no_progress
    ) -> Outputs:
        return self.forward_all(dataset.pixels(digests, self.input, progress), progress)
