"""Compare an export, loaded again, with the app."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from classifier.core.arrays import Floats, read_arrays
from classifier.core.images import InputSpec, Pixels
from classifier.core.threads import Progress
from classifier.data.store.dataset import find_dataset
from classifier.exporting.formats import TEACHABLE_INPUT, Check
from classifier.exporting.unfamiliar import UnfamiliarCheck
from classifier.inference.predictor import Predictor
from classifier.runs.run import Run
from classifier.runs.scores import decide

Exported = Callable[[Floats], Sequence[Any]]
"""From a batch of pixels to a model's outputs: probabilities, and perhaps unfamiliarity."""

_BATCH, _MOST_IMAGES = 16, 512
_SECONDS = 3
_CLEARLY_UNFAMILIAR = 2


def compare(run: Run, exported: Exported, progress: Progress, central_square: bool) -> Check:
    """On as many validation images as a few seconds allow."""
    app, dataset = Predictor.of(run), find_dataset(run.workspace, run.info.dataset_id)
    unfamiliar = UnfamiliarCheck.of(run)
    validation = run.examples.splits["validation"]
    chosen = np.argsort([example.digest for example in validation])[:_MOST_IMAGES]
    examples = [validation[position] for position in chosen]
    random, deadline = np.random.default_rng(0), np.inf

    def read(digests: list[str], spec: InputSpec) -> Pixels:
        if dataset:
            return dataset.pixels(digests, spec).array()
        return random.integers(0, 256, (len(digests), *spec.shape), np.uint8)

    usual, ours, theirs, unfamiliarity_gaps = [], [], [], [0.0]
    for start in range(0, len(examples), _BATCH):
        progress("Checking it against the app", start, len(examples))
        digests = [example.digest for example in examples[start : start + _BATCH]]
        pixels = read(digests, app.spec)
        logits, embeddings = app.model.forward_all(pixels)
        usual.append(app.probabilities(logits))
        if central_square:
            pixels = read(digests, replace(TEACHABLE_INPUT, scale=app.spec.scale))
            logits = np.array([app.model.forward(_shrunk(p, app.spec)).logits for p in pixels])
        ours.append(app.probabilities(logits))
        probabilities, *others = map(np.asarray, exported(pixels.astype(np.float32)))
        theirs.append(probabilities)
        if others:
            in_the_app = np.array(list(map(unfamiliar.unfamiliarity, pixels, embeddings)))
            unfamiliarity_gaps.append(_unfamiliarity_gap(in_the_app, others[0]))
        if start == 0:  # The first batch also loads the model, so it is not timed.
            deadline = time.monotonic() + _SECONDS
        if time.monotonic() > deadline:
            break
    expected, got = np.concatenate(ours), np.concatenate(theirs)
    labels = [example.label for example in examples[: len(got)]]
    choice = decide(got, app.threshold)
    # A cross-validated model has learnt these images, so accuracy goes by the scored answers,
    # with the export's own in their place wherever it changes the app's.
    scored = decide(
        read_arrays(run.files.scores)[1]["validation"][chosen[: len(got)]], app.threshold
    )
    is_unchanged = choice == decide(np.concatenate(usual), app.threshold)
    return Check(
        images=len(got),
        on_validation=bool(dataset),
        largest_gap=float(np.abs(expected - got).max()),
        agreement=float(np.mean(decide(expected, app.threshold) == choice)),
        app_accuracy=float(np.mean(scored == labels)),
        accuracy=float(np.mean(np.where(is_unchanged, scored, choice) == labels)),
        unfamiliarity_gap=float(np.max(unfamiliarity_gaps)),
        app_bits=min((base.bits for base in run.model.bases), default=32),
        central_square=central_square,
    )


def _unfamiliarity_gap(ours: Floats, theirs: Floats) -> float:
    """As it would be near 1, where it decides. Near 0, a square root magnifies harmless errors."""
    squares = np.minimum([ours, theirs], _CLEARLY_UNFAMILIAR) ** 2
    return float(np.abs(squares[0] - squares[1]).max() / 2)


def _shrunk(square: Pixels, spec: InputSpec) -> Floats:
    """As the app would resize it, but not rounded to whole numbers, which layers can't do."""
    picture, size = Image.fromarray(square), (spec.size, spec.size)
    bands = [picture] if spec.color == "grey" else picture.split()
    resized = (band.convert("F").resize(size, Image.Resampling.BILINEAR) for band in bands)
    return np.dstack([np.asarray(band) for band in resized])
