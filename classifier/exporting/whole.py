"""A run's model as one Keras model, from 0..255 pixels to the probabilities that the app shows.

It is built from the run's settings and plain arrays, so a run from elsewhere brings no code.
"""

from typing import Any

import keras
import numpy as np

from classifier.core.arrays import read_arrays
from classifier.core.threads import Progress
from classifier.inference.predictor import saved_model
from classifier.models.architecture import design
from classifier.models.cnn.keras_model import build_plain
from classifier.models.pretrained import keras_base
from classifier.models.pretrained.base_files import BaseFiles
from classifier.models.pretrained.catalog import parts_of
from classifier.models.pretrained.head import Head
from classifier.runs.run import Run


def whole_model(run: Run, progress: Progress) -> Any:
    settings, manifest = run.settings, saved_model(run)
    if not settings.is_pretrained:
        model = build_plain(design(settings.changed({"output": "softmax"}), len(run.classes)))
        model.set_weights(_calibrated(read_arrays(run.files.weights)[0], manifest.temperature))
        return model
    pixels = keras.Input(keras_base.SHAPE, name="pixels")
    bodies = [
        keras_base.build(BaseFiles(run.workspace, base), progress, pixels)
        for base in parts_of(settings.base)
    ]
    if manifest.fine_tuned:
        bodies[0].tail(settings.fine_tune_stages).set_weights(read_arrays(run.files.weights)[0])
    features = [body.embedding for body in bodies]
    joined = keras.layers.Concatenate()(features) if len(features) > 1 else features[0]
    head = Head(_calibrated(Head.read(run.files.head).weights, manifest.temperature))
    return keras.Model(pixels, keras.layers.Softmax()(keras_base.with_head(joined, head)))


def _calibrated(weights: list[Any], temperature: float) -> list[Any]:
    """The temperature goes into the output layer, and a lone sigmoid becomes two outputs."""
    *earlier, kernel, bias = weights
    if len(bias) == 1:
        kernel, bias = np.pad(kernel, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
    return [*earlier, kernel / temperature, bias / temperature]
