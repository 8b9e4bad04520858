"""The append-only log that the worker writes and the charts read."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from classifier.core.spreadsheet import to_csv


@dataclass(frozen=True)
class Stage:
    """What the worker is doing when it isn't training."""

    task: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Start:
    """Training begins, or resumes from a checkpoint."""

    epoch: float
    last_epoch: int
    device: str


@dataclass(frozen=True)
class Point:
    split: Literal["train", "validation"]
    epoch: float
    accuracy: float
    loss: float
    images: int
    """How many images the figures were measured on."""
    whole: bool
    """True for all of a split; False for the latest batches, or a sample of validation."""
    balanced_accuracy: float | None = None
    """Only for a validation set with uneven classes."""

    @property
    def headline(self) -> float:
        """The figure that picks the best epoch and meets a target."""
        return self.accuracy if self.balanced_accuracy is None else self.balanced_accuracy


@dataclass(frozen=True)
class Pace:
    epoch: float
    images_per_second: float
    """Over the whole job, validation included."""
    seconds_left: float


Event = Stage | Start | Point | Pace
SAVING = Stage("Saving and scoring the model")
_KINDS: dict[str, type[Event]] = {"stage": Stage, "start": Start, "point": Point, "pace": Pace}


def append(path: Path, *events: Event) -> None:
    # Each line starts with its break, so that one cut short by a crash spoils no other.
    lines = (json.dumps({"event": type(e).__name__.lower(), **asdict(e)}) for e in events)
    with path.open("a", encoding="utf-8") as log:
        log.write("".join(f"\n{line}" for line in lines))


@dataclass
class History:
    points: list[Point] = field(default_factory=list)
    stage: Stage | None = None
    start: Start | None = None
    pace: Pace | None = None

    @classmethod
    def read(cls, path: Path) -> "History":
        history = cls()
        for line in path.read_bytes().splitlines() if path.exists() else []:
            try:
                fields = json.loads(line)
                history._add(_KINDS[fields.pop("event")](**fields))
            except ValueError:
                continue  # Still being written.
        return history

    def curve(self, split: str, whole: bool | None = None) -> list[Point]:
        return [p for p in self.points if p.split == split and whole in (None, p.whole)]

    @property
    def epochs(self) -> int:
        """Whole epochs trained."""
        return int(max((p.epoch for p in self.curve("validation", whole=True)), default=0))

    @property
    def fraction_done(self) -> float:
        if not self.start or not self.pace:
            return 0.0
        return (self.pace.epoch - self.start.epoch) / (self.start.last_epoch - self.start.epoch)

    def to_csv(self) -> bytes:
        header = ("split", "epoch", "accuracy", "loss", "images", "measured_on")
        rows = (
            (p.split, p.epoch, p.accuracy, p.loss, p.images, "all" if p.whole else "sample")
            for p in self.points
        )
        return to_csv([header, *rows])

    def _add(self, event: Event) -> None:
        match event:
            case Stage():
                self.stage = event
            case Start():
                # Whatever a killed worker did after its last checkpoint is done again.
                self.points = [point for point in self.points if point.epoch <= event.epoch]
                self.start, self.stage, self.pace = event, None, None
            case Point():
                self.points.append(event)
            case Pace():
                self.pace = event
