"""Score a run's model with the very files that predictions will use, and put them in place."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from classifier.core.arrays import write_arrays
from classifier.core.storage import retry_on_windows
from classifier.data.layout.names import Split
from classifier.data.store.rows import Rows
from classifier.inference.calibration import fit_temperature
from classifier.inference.familiar import Familiar
from classifier.inference.model import Model, Outputs
from classifier.models.pretrained.catalog import parts_of
from classifier.runs.examples import labels_of, reference_examples
from classifier.runs.records import Manifest
from classifier.runs.run import Run, RunFiles
from classifier.runs.scores import manifest_scores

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
    run: Run, files: RunFiles, seen: Mapping[Split, Outputs], epoch: float, fine_tuned: bool = False
) -> None:
    """`seen` has every validation and test image, and the training images kept for reference."""
    splits, parts = run.examples.splits, parts_of(run.settings.base)
    temperature = fit_temperature(seen["validation"].logits, labels_of(splits["validation"]))
    model = Model.open(files, max(len(parts), 1), bool(parts), temperature)
    scores = {
        str(s): model.probabilities(seen[s].logits) for s in seen if s != "train" and splits[s]
    }
    write_arrays(files.scores, (), **scores)
    Familiar.fit(
        seen["train"].embedding,
        reference_examples(run),
        seen["validation"].embedding,
        [base.features for base in parts],
    ).write(files.familiar)
    threshold = 0.5 if run.is_damaged else run.threshold  # A continued run keeps its own.
    Manifest(
        classes=run.classes,
        input=run.settings.input,
        epoch=epoch,
        **manifest_scores(run.examples, scores, threshold),
        bodies=len(model.bodies),
        temperature=temperature,
        fine_tuned=fine_tuned,
        saved=datetime.now(UTC),
        versions={name: version(name) for name in _LIBRARIES},
    ).write(files.manifest)


def run_and_score(
    run: Run, files: RunFiles, pixels: Mapping[Split, Rows], epoch: float, fine_tuned: bool = False
) -> None:
    """For a model of one body, whose embeddings no cache holds."""
    model = Model.open(files, 1, run.settings.is_pretrained)
    chosen = {**pixels, "train": pixels["train"].take(reference_examples(run))}
    seen = {split: model.forward_all(rows, len(rows)) for split, rows in chosen.items()}
    score(run, files, seen, epoch, fine_tuned)
