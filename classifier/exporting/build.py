"""In a worker: write an export, load it again, and compare it with the app."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from classifier.core.arrays import Floats
from classifier.core.errors import ExportError
from classifier.core.images import InputSpec, Pixels
from classifier.core.threads import Progress
from classifier.data.store.dataset import find_dataset
from classifier.exporting.exports import CHECK_FILE, cache_folder, checksum_of, existing
from classifier.exporting.formats import FORMATS, TEACHABLE_INPUT, Check
from classifier.exporting.writers import tflite
from classifier.inference.predictor import Predictor
from classifier.runs.run import Run
from classifier.runs.scores import decide

_BATCH, _MOST_IMAGES = 16, 512
_CHECKING_SECONDS = 3
_AGREEMENT_FOR_8_BITS = 0.99


def build(run: Run, format: str, progress: Progress) -> None:
    if existing(run, format):
        return  # Another click got there first.
    chosen, target = FORMATS[format], cache_folder(run, format)
    module = import_module(f"classifier.exporting.writers.{chosen.writer}")
    progress("Building the model", 0, 0)
    model = run.model.to_keras(run.files, Predictor.of(run).calibration, run.workspace, progress)
    folder = run.workspace.new_scratch()
    try:
        progress(f"Writing it as {chosen.title}", 0, 0)
        if chosen.quantised:
            check = _quantise(run, model, folder / chosen.model, progress)
        else:
            module.write(model, folder / chosen.model)
            exported = module.load(folder / chosen.model)
            check = _check(run, exported, folder, progress, central_square=format == "teachable")
        if not check.passed:
            fix = "Use plain TFLite." if chosen.quantised else "Try another format."
            raise ExportError(
                f"The export does not predict what the app does. {check.describe()} {fix}"
            )
        check.write(folder / CHECK_FILE)
        run.files.exports.mkdir(exist_ok=True)
        shutil.rmtree(target, ignore_errors=True)
        folder.rename(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _quantise(run: Run, model: Any, path: Path, progress: Progress) -> Check:
    """To 8 bits where that changes hardly a label, and otherwise to 16."""
    run.dataset()  # Raises if it is gone: random pixels can't show what quantising costs.
    fits_8_bits = all(base.family.fits_8_bits for base in run.model.bases)
    for bits in (8, 16) if fits_8_bits else (16,):
        tflite.write(model, path, bits)
        check = _check(run, tflite.load(path), path.parent, progress)
        if check.agreement >= _AGREEMENT_FOR_8_BITS:
            break
    return check.model_copy(update={"float_bytes": 4 * model.count_params(), "bits": bits})


def _check(
    run: Run,
    exported: Callable[[Floats], Any],
    folder: Path,
    progress: Progress,
    central_square: bool = False,
) -> Check:
    """On as many validation images as a few seconds allow."""
    app, dataset = Predictor.of(run), find_dataset(run.workspace, run.info.dataset_id)
    examples = sorted(run.examples.splits["validation"], key=lambda e: e.digest)[:_MOST_IMAGES]
    random, deadline = np.random.default_rng(0), np.inf

    def read(digests: list[str], spec: InputSpec) -> Pixels:
        if dataset:
            return dataset.pixels(digests, spec).array()
        return random.integers(0, 256, (len(digests), *spec.shape), np.uint8)

    def in_the_app(batch: Any) -> Floats:
        return app.probabilities(app.model.forward_all(batch).logits)

    usual, ours, theirs = [], [], []
    for start in range(0, len(examples), _BATCH):
        progress("Checking it against the app", start, len(examples))
        digests = [example.digest for example in examples[start : start + _BATCH]]
        pixels = read(digests, app.spec)
        usual.append(in_the_app(pixels))
        if central_square:
            pixels = read(digests, replace(TEACHABLE_INPUT, scale=app.spec.scale))
            ours.append(in_the_app([_shrunk(square, app.spec) for square in pixels]))
        else:
            ours.append(usual[-1])
        theirs.append(np.asarray(exported(pixels.astype(np.float32))))
        if time.monotonic() > (deadline := min(deadline, time.monotonic() + _CHECKING_SECONDS)):
            break
    expected, got = np.concatenate(ours), np.concatenate(theirs)
    labels = [example.label for example in examples[: len(got)]]
    choice = decide(got, app.threshold)
    return Check(
        images=len(got),
        on_validation=bool(dataset),
        largest_gap=float(np.abs(expected - got).max()),
        agreement=float(np.mean(decide(expected, app.threshold) == choice)),
        app_accuracy=float(np.mean(decide(np.concatenate(usual), app.threshold) == labels)),
        accuracy=float(np.mean(choice == labels)),
        central_square=central_square,
        checksum=checksum_of(folder),
        bytes=sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()),
    )


def _shrunk(square: Pixels, spec: InputSpec) -> Floats:
    """As the app would resize it, but not rounded to whole numbers, which layers can't do."""
    picture, size = Image.fromarray(square), (spec.size, spec.size)
    bands = [picture] if spec.color == "grey" else picture.split()
    resized = (band.convert("F").resize(size, Image.Resampling.BILINEAR) for band in bands)
    return np.dstack([np.asarray(band) for band in resized])
