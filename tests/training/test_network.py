"""The parts that the worker is made of, checked against Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from classifier.data.store.profile import Profile
from classifier.models.architecture import design
from classifier.models.cnn.keras_model import build_plain
from classifier.models.presets import PRESETS
from classifier.models.settings import Settings
from classifier.training.batches import class_weights
from classifier.training.learner import CnnLearner
from classifier.training.optimizers import Optimizer
from classifier.training.schedule import learning_rate

ODD = Settings().changed(
    {
        "image_size": 37,
        "color": "grey",
        "blocks": [
            {"kernel": 4, "stride": 2, "padding": "valid", "pooling": "average", "dropout": 0.1},
            {"kernel": 2, "stride": 3, "batch_norm": False, "activation": "leaky_relu"},
            {"kernel": 5, "pooling": "none", "activation": "gelu"},
        ],
        "head": "global_max",
        "dense": [{"units": 9, "dropout": 0.1}, {"units": 5, "activation": "tanh"}],
    }
)


def assert_agrees_with_keras(network):
    model = build_plain(network)
    assert [(layer.kind, layer.shape, layer.parameters) for layer in network.layers] == [
        (type(layer).__name__, layer.output.shape[1:], layer.count_params())
        for layer in model.layers
    ]
    return model.count_params()


@pytest.mark.parametrize(
    ("preset", "classes", "parameters"),
    [
        ("classic-monkeys", 10, 1_391_194),
        ("classic-cats-dogs", 2, 10_641_441),
        ("classic-cats-dogs", 3, 10_641_441 + 2 * 513),
        ("classic-casting", 2, 11_217_922),
        ("classic-id-cards", 3, 919_891),
        ("classic-rps", 3, 3_454_147),
    ],
)
def test_classic_presets_have_the_tutorials_parameters(preset, classes, parameters):
    settings = PRESETS[preset].settings_for(Profile((100,) * classes, 300, grey=False))
    assert assert_agrees_with_keras(design(settings, classes)) == parameters


def test_the_layer_table_agrees_with_keras_for_odd_settings():
    assert_agrees_with_keras(design(ODD, 4))


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("adam", lambda: keras.optimizers.AdamW(0.01, weight_decay=0.1)),
        ("sgd", lambda: keras.optimizers.SGD(0.01, momentum=0.9, weight_decay=0.1)),
        ("rmsprop", lambda: keras.optimizers.RMSprop(0.01, weight_decay=0.1)),
    ],
)
def test_optimisers_take_the_same_steps_as_those_of_keras(name, reference):
    start, *gradients = np.random.default_rng(0).normal(size=(6, 3, 4)).astype("f")
    ours, theirs = tf.Variable(start), keras.Variable(start)
    optimizer, reference = (
        Optimizer([ours], Settings(optimizer=name, weight_decay=0.1)),
        reference(),
    )
    for gradient in map(tf.constant, gradients):
        optimizer.apply([gradient], tf.constant(0.01))
        reference.apply([gradient], [theirs])
    assert ours.numpy() == pytest.approx(theirs.numpy(), abs=1e-5)


@pytest.mark.parametrize(
    "changes",
    [{}, {"output": "sigmoid"}, {"precision": "bfloat16"}, {"optimizer": "muon"}],
    ids=str,
)
def test_the_saved_network_computes_what_was_trained(changes):
    settings = ODD.changed(changes)
    network, labels = design(settings, 2), np.arange(16, dtype=np.int32) % 2
    images = np.random.default_rng(0).integers(0, 128, (16, 37, 37, 1), dtype=np.uint8)
    images[labels == 1] += 100
    learner = CnnLearner(network, settings, np.ones(2, "f"))
    for _ in range(40):
        learner.step(images, labels, 0 * labels, 0.005)
    plain = build_plain(network)
    plain.set_weights(learner.weights)
    loss = (
        "binary_crossentropy" if settings.output == "sigmoid" else "sparse_categorical_crossentropy"
    )
    plain.compile(loss=loss, metrics=["accuracy"])
    keras_loss, accuracy = plain.evaluate(images, labels, verbose=0)
    right, summed_loss = learner._measure(images, labels).numpy()
    assert accuracy == right / 16 == 1
    assert summed_loss / 16 == pytest.approx(
        keras_loss, rel=0.05 if "precision" in changes else 1e-3
    )


def test_balanced_weights_give_a_rare_class_an_equal_say():
    settings = Settings(image_size=8, class_weights="balanced")
    labels, blank = np.array([0] * 19 + [1], np.int32), np.zeros((20, 8, 8, 3), np.uint8)
    learner = CnnLearner(design(settings, 2), settings, class_weights(labels, 2, settings))
    for _ in range(60):
        _, loss = learner.step(blank, labels, 0 * labels, 0.02)
    assert loss / 20 == pytest.approx(np.log(2), abs=0.05)  # Unweighted, it falls to 0.2.


@pytest.mark.parametrize("schedule", ["cosine", "linear"])
def test_a_schedule_peaks_fades_and_rises_again_when_continued(schedule):
    settings = Settings(schedule=schedule, learning_rate=1)
    first = [learning_rate(settings, step, 0, 100) for step in range(100)]
    assert (first[0] < 0.1, max(first), 0 < first[-1] < 0.02) == (True, 1, True)
    assert max(learning_rate(settings, step, 100, 150) for step in range(100, 150)) == 0.5
    assert learning_rate(settings, 0, 0, 1) == 1


@pytest.mark.parametrize("images", [1, 7])
def test_a_batch_in_parts_takes_the_same_step(images, monkeypatch):
    settings = Settings(image_size=16, optimizer="sgd").changed({"blocks": [{"batch_norm": False}]})
    batch = np.random.default_rng(0).integers(0, 256, (images, 16, 16, 3), dtype=np.uint8)
    labels, results = np.arange(images, dtype=np.int32) % 2, []
    for cache_bytes in (10**9, 1):
        monkeypatch.setattr("classifier.training.learner._CACHE_BYTES", cache_bytes)
        learner = CnnLearner(design(settings, 2), settings, np.ones(2, "f"))
        learner.step(batch, labels, 0 * labels, 1)
        results.append(np.concatenate([weight.ravel() for weight in learner.weights]))
    assert learner._parts == 8
    assert results[1] == pytest.approx(results[0], abs=1e-5)
