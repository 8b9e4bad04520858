"""Classify people's files, with a run's model or with one that needs no training."""

import threading
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from cachetools import LRUCache, cached
from natsort import natsorted

from classifier.core import images
from classifier.core.arrays import Floats
from classifier.core.errors import ImageError, RunError
from classifier.core.threads import Progress, no_progress
from classifier.core.workspace import Workspace
from classifier.data.sources import opening
from classifier.data.sources.reading import read_images
from classifier.data.sources.source import Source, SourceFile
from classifier.data.sources.unpacker import is_archive
from classifier.inference import untrained
from classifier.inference.base_check import BaseCheck, base_check_for
from classifier.inference.familiar import Familiar
from classifier.inference.predictions import Neighbour, Pictures, Prediction
from classifier.jobs.worker_tasks import call_worker
from classifier.models.model import Model
from classifier.models.softmax import Calibration
from classifier.runs.records import Manifest
from classifier.runs.run import Run, open_run
from classifier.runs.scores import DEFAULT_THRESHOLD, decide

_CACHE_BYTES = 4 * 10**8


@dataclass(frozen=True)
class Predictor:
    classes: list[str]
    model: Model
    version: str
    """Changes whenever the predictions would."""
    calibration: Calibration = field(default_factory=Calibration)
    threshold: float = DEFAULT_THRESHOLD
    familiar: Familiar | None = None
    training: Sequence[Neighbour] = field(default=(), repr=False)
    run: Run | None = None
    own_bytes: int = 0
    """Of its networks, unless it shares them with other runs."""

    @classmethod
    def of(cls, run: Run) -> "Predictor":
        manifest = saved_model(run)
        predictor, threshold = (
            _load(run.folder, run.workspace, manifest.saved.isoformat()),
            manifest.threshold,
        )
        return replace(predictor, threshold=threshold, version=f"{predictor.version}/{threshold}")

    @property
    def name(self) -> str:
        """What `predictor_named` finds it by."""
        return self.run.id if self.run else self.version

    @property
    def spec(self) -> images.InputSpec:
        return self.model.input

    @cached_property
    def base_check(self) -> BaseCheck | None:
        """Where there is one, it decides what is unfamiliar in place of `familiar`."""
        return base_check_for(self.run) if self.run else None

    @property
    def has_weak_unfamiliar_check(self) -> bool:
        return bool(self.run and not self.run.model.bases and not self.base_check)

    def threshold_reason(self, prediction: Prediction) -> str:
        """Why the less likely class was chosen, or "" if it wasn't."""
        if (prediction.confidence or 1) >= max(prediction.values, default=0):
            return ""
        return f"The threshold decided: '{self.classes[1]}' is chosen above {self.threshold:.0%}."

    def probabilities(self, logits: Floats) -> Floats:
        return self.calibration.probabilities(logits)

    def predict_pixels(self, pixels: images.Pixels) -> Prediction:
        logits, embedding = self.model.forward(pixels)
        probabilities = self.probabilities(logits)
        unfamiliar, nearest = self.familiar.judge(embedding) if self.familiar else (False, [])
        if self.base_check:
            unfamiliar = self.base_check.is_unfamiliar(pixels)
        values = array("f", probabilities.astype("float32").tobytes())
        chosen = int(decide(probabilities, self.threshold))
        return Prediction(
            path="",
            label=self.classes[chosen],
            confidence=values[chosen],
            classes=self.classes,
            values=values,
            unfamiliar=unfamiliar,
            nearest=tuple(self.training[position] for position in nearest),
        )

    def pixels_of(self, content: bytes) -> images.Pixels:
        decoded = images.decode(content, self.spec.size, self.spec.scale)
        return images.to_pixels(decoded.picture, self.spec)

    def predict_source(
        self, source: Source, progress: Progress = no_progress, with_pictures: bool = False
    ) -> Iterator[Prediction]:
        def classify(content: bytes, decoded: images.Decoded) -> Prediction:
            pixels = images.to_pixels(decoded.picture, self.spec)
            prediction = self.predict_pixels(pixels)
            if not with_pictures:
                return prediction
            original, seen = map(images.thumbnail, (decoded.picture, images.to_picture(pixels)))
            return replace(prediction, pictures=Pictures(original, seen, decoded.width))

        for reading in read_images(
            source, classify, progress, self.spec.size, scale=self.spec.scale
        ):
            if isinstance(reading.outcome, ImageError):
                yield Prediction(reading.path, error=str(reading.outcome))
            else:
                yield replace(reading.outcome, path=reading.path)

    def predict_paths(
        self, paths: Sequence[Path], progress: Progress = no_progress
    ) -> list[Prediction]:
        """Files, folders and archives, in the order given."""
        files = [path for path in paths if path.is_file() and not is_archive(path.name)]
        loose = Source(
            "files",
            [SourceFile(str(p), p.stat().st_size, 0, p.read_bytes) for p in files],
        )
        by_path = {found.path: found for found in self.predict_source(loose, progress)}
        named, predictions = set(files), []
        for path in paths:
            if path in named:
                predictions += [by_path[str(path)]] if str(path) in by_path else []
                continue
            with opening.open_path(path) as source:
                found = natsorted(self.predict_source(source, progress), lambda p: p.path)
                predictions += [replace(p, path=str(path / p.path)) for p in found]
        return predictions


def predictor_named(workspace: Workspace, name: str) -> Predictor:
    """A run's id or name, or an untrained model's once its base is ready."""
    if untrained.base_of(workspace, name):
        return _load_untrained(workspace.host, name)
    return Predictor.of(open_run(workspace, name))


def saved_model(run: Run) -> Manifest:
    if manifest := run.manifest:
        return manifest
    fix = "Wait for it to finish" if run.is_active else "Continue it, or pick another run"
    raise RunError(f"'{run.name}' has no saved model yet. {fix}.")


def _weight(predictor: Predictor) -> int:
    """Roughly its bytes in memory, for the cache."""
    familiar = predictor.familiar.reference.nbytes if predictor.familiar else 0
    return min(3 * predictor.own_bytes + familiar + 10**6, _CACHE_BYTES)


@cached(LRUCache(_CACHE_BYTES, _weight), condition=threading.Condition())
def _load(folder: Path, workspace: Workspace, saved: str) -> Predictor:
    run = Run(folder, workspace)
    try:
        model = run.model.load(run.files)
    except (OSError, ValueError):  # A LiteRT file is damaged, or came from a guest and was dropped.
        call_worker(workspace, "rebuild", run.id, progress=no_progress)
        model = run.model.load(run.files)
    training = run.examples.splits["train"]
    return Predictor(
        run.classes,
        model,
        version=f"{folder}/{saved}",
        calibration=saved_model(run).calibration,
        run=run,
        familiar=Familiar.read(run.files.familiar),
        training=[Neighbour(e.path, e.digest, run.classes[e.label]) for e in training],
        own_bytes=model.bodies[0].size if run.files.weights.exists() else 0,
    )


@lru_cache(maxsize=64)
def _load_untrained(workspace: Workspace, name: str) -> Predictor:
    return Predictor(*untrained.load(workspace, name), version=name)
