"""Classify people's files, with a run's model or with a base's own ImageNet classes."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

from cachetools import LRUCache, cached
from natsort import natsorted

from classifier.core import images
from classifier.core.errors import ImageError, RunError
from classifier.core.locations import ASSETS
from classifier.core.storage import link_or_copy, replacing
from classifier.core.threads import Progress, no_progress
from classifier.core.workspace import Workspace
from classifier.data.sources import opening
from classifier.data.sources.opening import Source
from classifier.data.sources.reading import read_images
from classifier.inference.familiar import Familiar
from classifier.inference.model import Model
from classifier.inference.predictions import Neighbour, Pictures, Prediction
from classifier.jobs.worker_tasks import prepare_bases
from classifier.models.pretrained.base_files import BaseFiles
from classifier.models.pretrained.catalog import LARGE, parts_of
from classifier.models.pretrained.head import Head
from classifier.models.settings import BASE_SIDE
from classifier.runs.records import Manifest
from classifier.runs.run import Run, find_run, open_run
from classifier.runs.scores import decide

IMAGENET = "imagenet"
"""Stands where a run's name would."""
IMAGENET_BASE = LARGE
_CACHE_BYTES = 4 * 10**8


@dataclass(frozen=True)
class Predictor:
    classes: list[str]
    spec: images.InputSpec
    model: Model
    version: str
    """Changes whenever the predictions would."""
    threshold: float = 0.5
    familiar: Familiar | None = None
    training: Sequence[Neighbour] = field(default=(), repr=False)
    has_own_body: bool = False

    @classmethod
    def of(cls, run: Run) -> "Predictor":
        manifest = saved_model(run)
        predictor, threshold = (
            _load(run.folder, run.workspace, manifest.saved.isoformat()),
            manifest.threshold,
        )
        return replace(predictor, threshold=threshold, version=f"{predictor.version}/{threshold}")

    def predict_pixels(self, pixels: images.Pixels) -> Prediction:
        logits, embedding = self.model.forward(pixels)
        probabilities = self.model.probabilities(logits)
        unfamiliar, nearest = self.familiar.judge(embedding) if self.familiar else (False, [])
        return Prediction(
            path="",
            label=self.classes[decide(probabilities, self.threshold)],
            probabilities=dict(zip(self.classes, probabilities.tolist(), strict=True)),
            unfamiliar=unfamiliar,
            nearest=tuple(self.training[position] for position in nearest),
        )

    def pixels_of(self, content: bytes) -> images.Pixels:
        return images.to_pixels(images.decode(content, self.spec.size).picture, self.spec)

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

        for reading in read_images(source, classify, progress, self.spec.size):
            if isinstance(reading.outcome, ImageError):
                yield Prediction(reading.path, error=str(reading.outcome))
            else:
                yield replace(reading.outcome, path=reading.path)

    def predict_paths(
        self, paths: Sequence[Path], progress: Progress = no_progress
    ) -> list[Prediction]:
        """Files, folders and archives, in the order given."""
        files = [path for path in paths if path.is_file() and not opening.is_archive(path.name)]
        loose = Source(
            "files",
            [opening.SourceFile(str(p), p.stat().st_size, 0, p.read_bytes) for p in files],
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
    """A run's id or name, or `IMAGENET` once its base is ready."""
    if means_imagenet(workspace, name):
        return _load_imagenet(workspace.host)
    return Predictor.of(open_run(workspace, name))


def means_imagenet(workspace: Workspace, name: str) -> bool:
    return name == IMAGENET and not find_run(workspace, name)


def saved_model(run: Run) -> Manifest:
    if manifest := run.manifest:
        return manifest
    fix = "Wait for it to finish" if run.is_active else "Continue it, or pick another run"
    raise RunError(f"'{run.name}' has no saved model yet. {fix}.")


def _weight(predictor: Predictor) -> int:
    """Roughly its bytes, for the cache. Runs share their bases, but not their own networks."""
    own = 3 * predictor.model.bodies[0].size * predictor.has_own_body
    return min(
        own + (predictor.familiar.reference.nbytes if predictor.familiar else 0) + 10**6,
        _CACHE_BYTES,
    )


@cached(LRUCache(_CACHE_BYTES, _weight), lock=threading.Lock())
def _load(folder: Path, workspace: Workspace, saved: str) -> Predictor:
    run = Run(folder, workspace)
    manifest = saved_model(run)
    parts = parts_of(run.settings.base)
    open_model = partial(Model.open, run.files, manifest.bodies, bool(parts), manifest.temperature)
    try:
        model = open_model()
    except (OSError, ValueError) as error:
        if manifest.fine_tuned or not parts:
            raise RunError(
                f"The model of '{run.name}' is damaged or gone. Continue the run to save it again."
            ) from error
        # Its bases are links to the cache's files, and are damaged with them.
        prepare_bases(run.workspace, parts, no_progress)
        for number, base in enumerate(parts):
            with replacing(run.files.body(number)) as scratch:
                link_or_copy(BaseFiles(run.workspace, base).body, scratch)
        model = open_model()
    training = [
        Neighbour(e.path, e.digest, run.classes[e.label]) for e in run.examples.splits["train"]
    ]
    familiar = Familiar.read(run.files.familiar)
    return Predictor(
        run.classes,
        manifest.input,
        model,
        f"{folder}/{saved}",
        0.5,
        familiar,
        training,
        manifest.fine_tuned or not run.settings.is_pretrained,
    )


@lru_cache(maxsize=1)
def _load_imagenet(workspace: Workspace) -> Predictor:
    files = BaseFiles(workspace, IMAGENET_BASE)
    model = Model([files.network], Head.read(files.imagenet_head))
    classes = (ASSETS / "imagenet-classes.txt").read_text(encoding="utf-8").splitlines()
    return Predictor(classes, images.InputSpec(BASE_SIDE, "rgb", "crop"), model, IMAGENET)
