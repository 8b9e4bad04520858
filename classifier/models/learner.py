"""What the training loop asks of a kind of model, and what it gives it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.images import InputSpec
from classifier.core.threads import Progress
from classifier.data.layout.names import SPLITS, Split
from classifier.data.store.dataset import Dataset
from classifier.data.store.rows import Rows
from classifier.models.augmentation import augment
from classifier.models.model import Model, ModelFiles, Outputs
from classifier.models.settings import Settings
from classifier.models.softmax import softmax

Labels = NDArray[np.int32]
Weights = list[NDArray[np.float32]]


@dataclass(frozen=True)
class Labelled:
    inputs: Rows
    """Pixels, or a base's features."""
    labels: Labels

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, positions: NDArray[np.intp] | slice) -> "Labelled":
        return Labelled(self.inputs.take(positions), self.labels[positions])

    def in_batches(self, size: int) -> Iterator["Labelled"]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))


@dataclass(frozen=True)
class TrainingData:
    dataset: Dataset
    digests: Mapping[Split, list[str]]
    labels: Mapping[Split, Labels]
    classes: int
    reference: NDArray[np.intp]
    """Positions of the training images that the unfamiliar check compares new ones with."""
    progress: Progress
    groups: Sequence[int] = ()
    """For cross-validation: each training image's group of related images."""

    @property
    def all_digests(self) -> list[str]:
        return [digest for split in SPLITS for digest in self.digests[split]]

    def by_split(self, values: NDArray[Any]) -> dict[Split, NDArray[Any]]:
        """Divide an array that has a row for each of `all_digests`."""
        ends = np.cumsum([len(self.digests[split]) for split in SPLITS])
        return dict(zip(SPLITS, np.split(values, ends[:-1]), strict=True))

    def pixels(self, spec: InputSpec) -> dict[Split, Labelled]:
        pixels = self.dataset.pixels(self.all_digests, spec, self.progress)
        return {
            split: Labelled(Rows(pixels.stored, rows), self.labels[split])
            for split, rows in self.by_split(pixels.rows).items()
        }

    def outputs_of(self, model: Model, pixels: Mapping[Split, Labelled]) -> dict[Split, Outputs]:
        """For the held-out images and the reference images."""
        chosen = {**pixels, "train": pixels["train"].take(self.reference)}
        return {split: model.forward_all(images.inputs) for split, images in chosen.items()}


class Learner(ABC):
    """A model with its optimiser and its images."""

    device = "CPU"
    freezing_points: Sequence[float] = ()
    """For each early part of the model, the share of the run by which its learning has faded."""
    early_rates: Sequence[float] = ()
    """Those parts' learning rates, which the loop sets before each step."""
    settings: Settings
    training: Labelled
    validation: Labelled

    @property
    @abstractmethod
    def weights(self) -> Weights:
        """A copy of those that get saved."""

    @property
    def auxiliary_weights(self) -> Weights:
        """Those that only training uses."""
        return []

    @property
    def first_kernel(self) -> Floats | None:
        """The filters that read the pixels, if they are being learnt."""
        return None

    @abstractmethod
    def restore(self, weights: Weights, auxiliary_weights: Weights) -> None: ...

    def augment(self, batch: Labelled, random: np.random.Generator) -> tuple[Any, Labels]:
        """Returns changed inputs, and how each was flipped."""
        return augment(batch.inputs.array(), self.settings, random)

    @abstractmethod
    def step(self, inputs: Any, labels: Labels, orientations: Labels, rate: float) -> Floats:
        """Update the weights once. Returns the logits from before the update."""

    @abstractmethod
    def logits(self, examples: Labelled) -> Floats: ...

    @abstractmethod
    def save(self, weights: Weights, files: ModelFiles) -> dict[Split, Outputs]:
        """Write the model. Returns what the written files make of the images to score."""


class Phase(NamedTuple):
    """A part of training. A later one is kept only if it improves on validation."""

    title: str
    checkpoint: str
    """The name of its file in the run's folder."""
    epochs: int
    learner: Callable[[TrainingData, ModelFiles], Learner]
    """It gets the files that the phases before it saved."""


class Balance(NamedTuple):
    """How the loss makes up for uneven classes. Each array has a value for each class."""

    weights: Floats
    offsets: Floats
    """Added to the logits in the loss alone, so that the network needn't favour a large class."""

    @property
    def prior(self) -> Floats:
        """What the loss sees for logits of zero. Label smoothing leans towards it."""
        return softmax(self.offsets)

    @classmethod
    def of(cls, labels: Labels, classes: int, settings: Settings) -> "Balance":
        counts = np.bincount(labels, minlength=classes)
        # A class with no training images is left alone, and so is never predicted.
        relative = np.where(counts, counts / counts[counts > 0].mean(), 1).astype(np.float32)
        ones, zeros = np.ones_like(relative), np.zeros_like(relative)
        match settings.class_weights:
            case "adjusted":
                return cls(ones, np.log(relative))
            case "balanced":
                return cls(np.reciprocal(relative), zeros)
        return cls(ones, zeros)
