"""What a run's folder stores."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from classifier.config import Settings
from classifier.data.names import Split
from classifier.images import InputSpec
from classifier.storage import Document

Ending = Literal["finished", "stopped", "interrupted", "diverged", "failed"]
State = Literal["queued", "running", Ending]


class RunInfo(Document):
    name: str
    created: datetime
    dataset_id: str
    dataset_name: str
    preset: str
    settings: Settings
    classes: list[str]
    parameters: int


@dataclass(frozen=True, slots=True)
class Example:
    path: str
    digest: str
    label: int
    leaked: bool
    """Whether this held-out image has a copy among the run's training images."""


class Examples(Document):
    """Exactly the images and labels that the run uses, whatever happens to the dataset later."""

    splits: dict[Split, list[Example]]


@dataclass(frozen=True)
class WorkerId:
    pid: int
    token: str
    """On the worker's command line, since a process id alone gets reused."""


class Job(Document):
    """Present while the run waits or trains."""

    submitted: datetime
    epochs: int
    """How many more epochs to train."""
    worker: WorkerId | None = None


class Outcome(Document):
    state: Ending
    message: str
    epochs: int
    """Whole epochs trained so far."""


@dataclass(frozen=True)
class Unleaked:
    """A split's score without the images that were also trained on."""

    accuracy: float | None
    images: int
    leaked: int


class Manifest(Document):
    """Describes the saved model, which takes 0..255 pixels and returns probabilities."""

    classes: list[str]
    input: InputSpec
    epoch: float
    """When the saved weights were reached."""
    validation_accuracy: float
    test_accuracy: float | None
    unleaked: dict[Split, Unleaked]
    """Only for splits that leak."""
    versions: dict[str, str]
