"""What is said about one image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from classifier.core.spreadsheet import to_csv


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
    probabilities: dict[str, float] = field(default_factory=dict)
    unfamiliar: bool = False
    """Whether the image is unlike every training image, so that its label is a guess."""
    nearest: tuple[Neighbour, ...] = ()
    error: str | None = None
    pictures: Pictures | None = field(default=None, repr=False, compare=False)

    @property
    def confidence(self) -> float | None:
        return self.probabilities.get(self.label or "")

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
            "probabilities": self.probabilities,
            "unfamiliar": self.unfamiliar,
            "nearest": [neighbour.path for neighbour in self.nearest],
        }


def predictions_csv(predictions: Sequence[Prediction]) -> bytes:
    classes = next((p.probabilities for p in predictions if not p.error), {})
    header = ["path", "label", "confidence", "unfamiliar", *(f"p({c})" for c in classes), "error"]
    rows = (
        [
            *(p.path, p.label, p.confidence, None if p.error else str(p.unfamiliar).lower()),
            *(*map(p.probabilities.get, classes), p.error),
        ]
        for p in predictions
    )
    return to_csv([header, *rows])
