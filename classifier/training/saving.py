"""Score a run's model with the very files that predictions will use, and put them in place."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import PackageNotFoundError, version

import numpy as np

from classifier.core.arrays import write_arrays
from classifier.core.storage import retry_on_windows
from classifier.data.layout.names import Split
from classifier.inference.calibration import calibrate
from classifier.inference.familiar import Familiar
from classifier.models.learner import TrainingData
from classifier.models.model import Outputs
from classifier.runs.records import Manifest
from classifier.runs.run import Run, RunFiles
from classifier.runs.scores import is_uneven

_LIBRARIES = ("tensorflow", "keras", "ai-edge-litert", "pillow", "numpy")


@contextmanager
def staged(run: Run) -> Iterator[RunFiles]:
    """A folder for the model. All of it is written before any replaces a continued run's files."""
    folder = run.folder / "staged"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    files = RunFiles(folder)
    try:
        yield files
        shutil.rmtree(run.files.exports, ignore_errors=True)
        for path in sorted(folder.iterdir(), key=lambda path: path == files.manifest):
            retry_on_windows(partial(path.replace, run.folder / path.name))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def score(
    run: Run, data: TrainingData, files: RunFiles, outputs: Mapping[Split, Outputs], epoch: float
) -> None:
    """`outputs` has every validation and test image, and the reference images of training."""
    sizes = np.bincount(data.labels["train"], minlength=data.classes)
    is_adjusted = run.settings.class_weights == "adjusted" and is_uneven(sizes.tolist())
    calibration = calibrate(
        outputs["validation"].logits, data.labels["validation"], sizes if is_adjusted else None
    )
    scores = {
        str(split): calibration.probabilities(outputs[split].logits)
        for split in ("validation", "test")
        if data.digests[split]
    }
    write_arrays(files.scores, (), **scores)
    Familiar.fit(
        outputs["train"].embedding,
        data.reference,
        outputs["validation"].embedding,
        [base.features for base in run.model.bases],
        data.groups,
    ).write(files.familiar)
    threshold = run.info.threshold if run.is_damaged else run.threshold
    Manifest(
        classes=run.classes,
        input=run.model.input,
        epoch=epoch,
        temperature=calibration.temperature,
        offsets=calibration.offsets,
        threshold=threshold,
        scores=run.examples.scores(run.classes, scores, threshold),
        saved=datetime.now(UTC),
        versions={name: _version(name) for name in _LIBRARIES},
    ).write(files.manifest)


def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:  # TensorFlow's smaller build goes by another name.
        return version(f"{library}-cpu")
