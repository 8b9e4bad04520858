"""What a run's folder stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from classifier.core.arrays import Floats
from classifier.core.images import InputSpec
from classifier.core.storage import Document
from classifier.data.layout.names import SPLITS, Split
from classifier.models.kinds import AnySpec
from classifier.models.softmax import Calibration
from classifier.runs.scores import DEFAULT_THRESHOLD, Score
from classifier.runs.upgrades import store_the_model

Ending = Literal["finished", "stopped", "interrupted", "diverged", "failed"]
State = Literal["queued", "running", Ending]


class RunInfo(Document):
    upgrades = (store_the_model,)

    name: str
    created: datetime
    dataset_id: str
    dataset_name: str
    preset: str
    model: AnySpec
    classes: list[str]
    threshold: float = DEFAULT_THRESHOLD
    """The one that its model starts with."""
    sweep: str = ""
    """Shared by runs that were queued together, to be compared."""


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
    groups: list[int] = Field(default_factory=list)
    """In a cross-validated run, each training image's group of related images. Such a run's
    validation images are its training images."""

    @property
    def all(self) -> list[Example]:
        splits = ("train", "test") if self.groups else SPLITS
        return [example for split in splits for example in self.splits[split]]

    def scores(
        self, classes: list[str], probabilities: Mapping[str, Floats], threshold: float
    ) -> dict[Split, Score]:
        """For each split that has probabilities."""
        scores = {
            split: score_of(listed, classes, probabilities[split], threshold)
            for split, listed in self.splits.items()
            if split in probabilities
        }
        if self.groups:
            scores["validation"] = scores["validation"].cross_validated(self.groups)
        return scores


def score_of(
    examples: Sequence[Example], classes: list[str], probabilities: Floats, threshold: float
) -> Score:
    labels, leaked = [e.label for e in examples], [e.leaked for e in examples]
    return Score.of(classes, labels, leaked, probabilities, threshold)


@dataclass(frozen=True)
class WorkerId:
    pid: int
    token: str
    """A word on its command line, or on Windows its start time, since process ids get reused."""


class Job(Document):
    """Present while the run waits or trains."""

    submitted: datetime
    turn: int = 0
    """Its round in the queue. Each round has at most one run of each person."""
    last_epoch: int | None = None
    """Where a continued run ends. A new one follows its settings."""
    seconds: float = 0
    """How long it is expected to take."""
    tensorflow: bool = True
    """Whether its worker had better have TensorFlow loaded."""
    started: datetime | None = None
    worker: WorkerId | None = None
    """None while it waits, and on a cluster."""

    @property
    def elapsed(self) -> float:
        return (datetime.now(UTC) - self.started).total_seconds() if self.started else 0


class Outcome(Document):
    state: Ending
    message: str
    epochs: int
    """Whole epochs trained so far."""
    seconds: float = 0
    """Spent in workers, without the wait in the queue."""


class Manifest(Document):
    """Describes the saved model, and how well it did."""

    classes: list[str]
    input: InputSpec
    epoch: float
    """When the saved weights were reached."""
    temperature: float
    offsets: tuple[float, ...] = (0.0,)
    threshold: float
    """With two classes, the second is chosen when its probability is above this."""
    scores: dict[Split, Score] = Field(default_factory=dict)
    """Read them through `Run.scores`: the first release stored none."""
    saved: datetime
    versions: dict[str, str]

    @property
    def calibration(self) -> Calibration:
        return Calibration(self.temperature, self.offsets)
