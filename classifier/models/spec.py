"""The one interface of every kind of model."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from classifier.core.images import InputSpec
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset
from classifier.models.layers import Architecture
from classifier.models.learner import Phase
from classifier.models.model import Model, ModelFiles
from classifier.models.pretrained.bases.catalog import Base
from classifier.models.settings import Settings
from classifier.models.softmax import Calibration


class Estimate(NamedTuple):
    """Seconds on this computer."""

    epochs: float
    """The part that the speed of earlier runs corrects."""
    other: float


class ModelSpec(BaseModel, ABC):
    """All that defines a model but its weights. A run stores it, and so outlives its preset."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    settings: Settings
    input: InputSpec
    architecture: Architecture
    bases: tuple[Base, ...] = ()

    @abstractmethod
    def phases(self) -> list[Phase]:
        """How it is trained."""

    @abstractmethod
    def load(self, files: ModelFiles) -> Model:
        """For predictions. Raises `ValueError` or `OSError` if a LiteRT file is damaged or gone."""

    @abstractmethod
    def to_keras(
        self, files: ModelFiles, calibration: Calibration, workspace: Workspace, progress: Progress
    ) -> Any:
        """From 0..255 pixels to the app's probabilities, and the embedding. Only in a worker."""

    @abstractmethod
    def rebuild(self, files: ModelFiles, workspace: Workspace, progress: Progress) -> None:
        """Make the LiteRT files again from plain arrays. Only in a worker."""

    @abstractmethod
    def estimate(self, dataset: Dataset) -> Estimate: ...

    def epoch_seconds(self, training: int, validation: int) -> float:
        """For that many images, to hold against a run's real speed. 0 if that says nothing."""
        return 0

    def keras_script(self) -> str | None:
        """A plain Keras program that trains this model, where there is one."""
        return None
