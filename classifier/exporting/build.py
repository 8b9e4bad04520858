"""In a worker: write an export, load it again, and compare it with the app."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.errors import ExportError
from classifier.core.threads import Progress
from classifier.data.store.dataset import find_dataset
from classifier.exporting import keras_file, saved_model, tfjs, tflite
from classifier.exporting.exports import CHECK_FILE, cache_folder, checksum_of, existing
from classifier.exporting.formats import FORMATS, Check
from classifier.inference.predictor import Predictor
from classifier.runs.run import Run
from classifier.runs.scores import decide

_MODULES = {"keras": keras_file, "tensorflow": saved_model, "litert": tflite, "web": tfjs}
_BATCH, _MOST_IMAGES = 16, 512
_CHECKING_SECONDS = 3
_AGREEMENT_FOR_8_BITS = 0.99


def build(run: Run, format: str, progress: Progress) -> None:
    if existing(run, format):
        return  # Another click got there first.
    chosen, target = FORMATS[format], cache_folder(run, format)
    module = _MODULES[chosen.runtime]
    progress("Building the model", 0, 0)
    model = run.model.to_keras(run.files, Predictor.of(run).calibration, run.workspace, progress)
    folder = run.workspace.new_scratch()
    try:
        progress(f"Writing it as {chosen.title}", 0, 0)
        if chosen.quantised:
            check = _quantise(run, model, folder / chosen.model, progress)
        else:
            module.write(model, folder / chosen.model)
            check = _check(run, module.load(folder / chosen.model), folder, progress)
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


def _check(run: Run, exported: Callable[[Floats], Any], folder: Path, progress: Progress) -> Check:
    """On as many validation images as a few seconds allow."""
    app, dataset = Predictor.of(run), find_dataset(run.workspace, run.info.dataset_id)
    examples = sorted(run.examples.splits["validation"], key=lambda e: e.digest)[:_MOST_IMAGES]
    random, ours, theirs, deadline = np.random.default_rng(0), [], [], np.inf
    for start in range(0, len(examples), _BATCH):
        progress("Checking it against the app", start, len(examples))
        digests = [example.digest for example in examples[start : start + _BATCH]]
        if dataset:
            pixels = dataset.pixels(digests, app.spec).array()
        else:
            pixels = random.integers(0, 256, (len(digests), *app.spec.shape), np.uint8)
        ours.append(app.probabilities(app.model.forward_all(pixels).logits))
        theirs.append(np.asarray(exported(pixels.astype(np.float32))))
        if time.monotonic() > (deadline := min(deadline, time.monotonic() + _CHECKING_SECONDS)):
            break
    expected, got = np.concatenate(ours), np.concatenate(theirs)
    labels = [example.label for example in examples[: len(got)]]
    app_choice, choice = decide(expected, app.threshold), decide(got, app.threshold)
    return Check(
        images=len(got),
        on_validation=bool(dataset),
        largest_gap=float(np.abs(expected - got).max()),
        agreement=float(np.mean(app_choice == choice)),
        app_accuracy=float(np.mean(app_choice == labels)),
        accuracy=float(np.mean(choice == labels)),
        checksum=checksum_of(folder),
        bytes=sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()),
    )
