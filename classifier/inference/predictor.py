"""Classify people's files with a run's saved model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from natsort import natsorted

from classifier import images
from classifier.data import sources
from classifier.data.reading import read_images
from classifier.data.sources import Source
from classifier.errors import ImageError, RunError
from classifier.inference.model import Model
from classifier.parallel import Progress, no_progress
from classifier.runs.run import Run
from classifier.spreadsheet import to_csv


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
    probabilities: dict[str, float] = field(default_factory=dict)
    error: str | None = None
    pictures: Pictures | None = field(default=None, repr=False, compare=False)

    @property
    def label(self) -> str | None:
        return max(self.probabilities, key=self.probabilities.__getitem__, default=None)

    @property
    def confidence(self) -> float | None:
        return max(self.probabilities.values(), default=None)

    def summary(self) -> dict[str, Any]:
        if self.error:
            return {"path": self.path, "error": self.error}
        return {
            "path": self.path,
            "label": self.label,
            "confidence": self.confidence,
            "probabilities": self.probabilities,
        }


@lru_cache(maxsize=3)
def _load(path: Path, modified: int) -> Model:
    return Model(path.read_bytes())


class Predictor:
    def __init__(self, run: Run) -> None:
        manifest = run.manifest
        if not manifest:
            fix = "Wait for it to finish" if run.is_active else "Continue it, or pick another run"
            raise RunError(f"'{run.name}' has no saved model yet. {fix}.")
        self.classes, self.spec = manifest.classes, manifest.input
        try:
            self.version = run.files.litert_model, run.files.litert_model.stat().st_mtime_ns
            self._model = _load(*self.version)
        except (OSError, ValueError) as error:
            raise RunError(
                f"The model of '{run.name}' is damaged or gone. Continue the run to save it again."
            ) from error

    def predict_source(
        self, source: Source, progress: Progress = no_progress, with_pictures: bool = False
    ) -> Iterator[Prediction]:
        def classify(content: bytes, decoded: images.Decoded) -> Prediction:
            pixels = images.to_pixels(decoded.picture, self.spec)
            probabilities = dict(
                zip(self.classes, self._model.classify(pixels).tolist(), strict=True)
            )
            if not with_pictures:
                return Prediction("", probabilities)
            original, seen = map(images.thumbnail, (decoded.picture, images.to_picture(pixels)))
            return Prediction("", probabilities, pictures=Pictures(original, seen, decoded.width))

        for reading in read_images(source, classify, progress, self.spec.size):
            if isinstance(reading.outcome, ImageError):
                yield Prediction(reading.path, error=str(reading.outcome))
            else:
                yield replace(reading.outcome, path=reading.path)

    def predict_paths(
        self, paths: Sequence[Path], progress: Progress = no_progress
    ) -> list[Prediction]:
        """Files, folders and archives, in the order given."""
        files = [path for path in paths if path.is_file() and not sources.is_archive(path.name)]
        loose = Source(
            "files",
            [sources.SourceFile(str(p), p.stat().st_size, 0, p.read_bytes) for p in files],
        )
        by_path = {found.path: found for found in self.predict_source(loose, progress)}
        named, predictions = set(files), []
        for path in paths:
            if path in named:
                predictions += [by_path[str(path)]] if str(path) in by_path else []
                continue
            with sources.open_path(path) as source:
                found = natsorted(self.predict_source(source, progress), lambda p: p.path)
                predictions += [replace(p, path=str(path / p.path)) for p in found]
        return predictions


def predictions_csv(predictions: Iterable[Prediction], classes: Sequence[str]) -> bytes:
    header = ["path", "label", "confidence", *(f"p({name})" for name in classes), "error"]
    rows = (
        [p.path, p.label, p.confidence, *map(p.probabilities.get, classes), p.error]
        for p in predictions
    )
    return to_csv([header, *rows])
