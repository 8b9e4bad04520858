"""What is said about one image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import IO, Any, NamedTuple

from classifier.core.spreadsheet import Cell, write_csv


class Neighbour(NamedTuple):
    """A training image."""

    path: str
    digest: str
    label: str


@dataclass(frozen=True)
class Pictures:
    """JPEG thumbnails of an image, and of the pixels that the network was given."""

    original: bytes
    seen: bytes
    width: int


@dataclass(frozen=True)
class Prediction:
    """An unreadable file has an `error` and no label."""

    path: str
    label: str | None = None
    confidence: float | None = None
    classes: Sequence[str] = field(default=(), repr=False)
    values: Sequence[float] = field(default=(), repr=False)
    """Each class's probability, packed. A dictionary of 1,000 takes over ten times the memory."""
    unfamiliar: bool = False
    """Whether the image is unlike every training image, so that its label is a guess."""
    nearest: tuple[Neighbour, ...] = ()
    error: str | None = None
    pictures: Pictures | None = field(default=None, repr=False, compare=False)

    @cached_property
    def probabilities(self) -> dict[str, float]:
        return dict(zip(self.classes, self.values, strict=True))

    def ranked(self, most: int) -> list[tuple[str, float]]:
        """The chosen class, and then the likeliest others."""
        order = sorted(self.probabilities.items(), key=lambda p: (p[0] != self.label, -p[1]))
        return order[:most]

    def summary(self) -> dict[str, Any]:
        if self.error:
            return {"path": self.path, "error": self.error}
        return {
            "path": self.path,
            "label": self.label,
            "confidence": self.confidence,
            "probabilities": dict(zip(self.classes, self.values, strict=True)),
            "unfamiliar": self.unfamiliar,
            "nearest": [neighbour.path for neighbour in self.nearest],
        }


def write_predictions(predictions: Sequence[Prediction], stream: IO[bytes]) -> None:
    """As CSV, a row at a time."""
    classes = next((p.classes for p in predictions if not p.error), ())
    header = ["path", "label", "confidence", "unfamiliar", *(f"p({c})" for c in classes), "error"]

    def row(p: Prediction) -> list[Cell]:
        if p.error:
            return [p.path, *[None] * (len(header) - 2), p.error]
        return [p.path, p.label, p.confidence, str(p.unfamiliar).lower(), *p.values, None]

    write_csv(chain([header], map(row, predictions)), stream)
