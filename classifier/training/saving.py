"""Save a run's model, and score it with the very file that predictions will use."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import tensorflow as tf

from classifier.data.names import Split
from classifier.images import InputSpec
from classifier.inference.model import Model
from classifier.models.architecture import Architecture
from classifier.runs.records import Manifest, Unleaked
from classifier.runs.run import Run
from classifier.storage import replacing
from classifier.training.batches import Labelled
from classifier.training.learner import Weights
from classifier.training.network import build_plain

_LIBRARIES = ("tensorflow", "keras", "ai-edge-litert", "pillow", "numpy")


def save_model(
    run: Run, network: Architecture, weights: Weights, epoch: float, exams: Mapping[Split, Labelled]
) -> None:
    plain = build_plain(network)
    plain.set_weights(weights)
    content = _to_litert(plain, network)
    model = Model(content)
    scores = {split: model.classify_all(exam.pixels) for split, exam in exams.items() if len(exam)}
    accuracy, unleaked = {}, {}
    for split, probabilities in scores.items():
        right = probabilities.argmax(axis=1) == exams[split].labels
        accuracy[split] = float(right.mean())
        fresh = right[[not example.leaked for example in run.examples.splits[split]]]
        if leaked := len(right) - len(fresh):
            unleaked[split] = Unleaked(
                float(fresh.mean()) if len(fresh) else None, len(fresh), leaked
            )
    files = run.files
    # All are written before any replaces a continued run's earlier files.
    with (
        replacing(files.manifest) as manifest,
        replacing(files.scores) as scores_file,
        replacing(files.litert_model) as litert_model,
        replacing(files.keras_model) as keras_model,
    ):
        plain.save(keras_model)
        litert_model.write_bytes(content)
        np.savez(scores_file, allow_pickle=False, **{str(s): p for s, p in scores.items()})
        Manifest(
            classes=run.classes,
            input=InputSpec.of(run.settings),
            epoch=epoch,
            validation_accuracy=accuracy["validation"],
            test_accuracy=accuracy.get("test"),
            unleaked=unleaked,
            versions={name: version(name) for name in _LIBRARIES},
        ).write(manifest)


def _to_litert(model: Any, network: Architecture) -> bytes:
    image = tf.TensorSpec((1, *network.input_shape), tf.float32)
    forward = tf.function(lambda pixels: model(pixels, training=False), autograph=False)
    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [forward.get_concrete_function(image)]
    )
    return bytes(converter.convert())
