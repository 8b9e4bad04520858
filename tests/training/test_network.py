"""The parts that the worker is made of, checked against Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from classifier.data.store.profile import Profile
from classifier.models.backend.fast_layers import (
    FusedBatchNormalization,
    PaddingConv2D,
    SmallMapConv2D,
)
from classifier.models.backend.optimizers import Optimizer
from classifier.models.cnn.keras_model import KerasGraph, calibrated
from classifier.models.cnn.learner import CompiledCnn
from classifier.models.cnn.settings import CnnSettings
from classifier.models.kinds import design
from classifier.models.layers import Architecture
from classifier.models.learner import Balance
from classifier.models.presets import PRESETS
from classifier.models.softmax import Calibration, softmax
from classifier.training.schedule import learning_rate

ODD = CnnSettings().changed(
    {
        "image_size": 37,
        "color": "grey",
        "blocks": [
            {"kernel": 4, "stride": 2, "padding": "valid", "pooling": "average", "dropout": 0.1},
            {"kernel": 2, "stride": 3, "batch_norm": False, "activation": "leaky_relu"},
            {"kernel": 5, "pooling": "none", "activation": "gelu"},
            {"convolutions": 2, "skip": True, "pooling": "none"},
            {"filters": 7, "stride": 2, "skip": True, "pooling": "none"},
            {"filters": 6, "activation": "tanh", "pooling": "none"},
        ],
        "head": "global_max",
        "dense": [{"units": 9, "dropout": 0.1}, {"units": 5, "activation": "tanh"}],
    }
)


def assert_agrees_with_keras(architecture):
    graph = KerasGraph(architecture)
    assert [(size.shape, size.parameters) for size in architecture.sizes] == [
        (layer.output.shape[1:], layer.count_params()) for layer in graph.layers
    ]
    return graph.model.count_params()


@pytest.mark.parametrize(
    ("preset", "classes", "parameters"),
    [
        ("lenet", 10, 61_706),
        ("classic-monkeys", 10, 1_391_194),
        ("classic-cats-dogs", 2, 10_641_441),
        ("classic-cats-dogs", 3, 10_641_441 + 2 * 513),
        ("classic-casting", 2, 11_217_922),
        ("classic-id-cards", 3, 919_891),
        ("classic-rps", 3, 3_454_147),
    ],
)
def test_presets_have_their_published_parameters(preset, classes, parameters):
    settings = PRESETS[preset].settings_for(Profile((100,) * classes, 300, grey=preset == "lenet"))
    assert assert_agrees_with_keras(design(settings, classes).architecture) == parameters


def test_the_layer_table_agrees_with_keras_for_odd_settings():
    assert_agrees_with_keras(design(ODD, 4).architecture)


def test_a_block_with_a_skip_connection_is_resnet_s():
    block = {"filters": 4, "convolutions": 2, "skip": True, "stride": 2, "pooling": "none"}
    graph = KerasGraph(design(CnnSettings(image_size=8, blocks=[block]), 2).architecture)
    first, second, projection = (each for each in graph.layers if hasattr(each, "filters"))
    norms = [each for each in graph.layers if hasattr(each, "gamma")]
    pixels = np.random.default_rng(0).uniform(0, 255, (2, 8, 8, 3)).astype("f")
    path = norms[1](second(tf.nn.relu(norms[0](first(pixels / 255)))))
    expected = tf.nn.relu(path + norms[2](projection(pixels / 255)))
    assert graph.run(pixels)[-4].numpy() == pytest.approx(expected.numpy(), abs=1e-6)


def test_the_script_of_a_network_with_skips_builds_the_same_one():
    spec, pixels = design(ODD, 4), np.random.default_rng(0).uniform(0, 255, (2, 37, 37, 1))
    script, names = spec.keras_script(), {"keras": keras, "layers": keras.layers}
    exec(script[script.index("pixels = ") : script.index("model.summary")], names)
    ours = KerasGraph(spec.architecture).model
    names["model"].set_weights(ours.get_weights())
    assert names["model"](pixels).numpy() == pytest.approx(ours(pixels).numpy())


def test_a_list_of_layers_can_branch_and_join():
    architecture = Architecture((4, 4, 2))
    halved = architecture.add("Input", "Rescaling", scale=0.5)
    tripled = architecture.add("Block 1", "Rescaling", scale=3.0)
    added = architecture.add("Block 1", "Add", halved, tripled)
    architecture.add("Block 1", "Concatenate", added, halved)
    assert_agrees_with_keras(architecture)
    output = KerasGraph(architecture).model(np.ones((1, 4, 4, 2)))
    assert output[0, 0, 0].numpy().tolist() == [2, 2, 0.5, 0.5]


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
    ours, theirs = keras.Variable(start), keras.Variable(start)
    optimizer, reference = (
        Optimizer([ours], name, weight_decay=0.1),
        reference(),
    )
    for gradient in map(tf.constant, gradients):
        optimizer.apply([gradient], tf.constant(0.01))
        reference.apply([gradient], [theirs])
    assert ours.numpy() == pytest.approx(theirs.numpy(), abs=1e-5)


def test_muon_steps_along_the_momentum_s_singular_vectors():
    """Newton-Schulz applies a polynomial to each singular value, which an SVD does directly."""
    start, *gradients = np.random.default_rng(0).normal(size=(4, 3, 3, 2, 5)).astype("f")
    first_layer, inner = keras.Variable(start), keras.Variable(start)
    optimizer = Optimizer([first_layer, inner], "muon", weight_decay=0.1)
    expected, velocity = start.astype(float), 0
    for gradient in gradients:
        optimizer.apply([tf.constant(gradient)] * 2, tf.constant(0.01))
        velocity = 0.9 * velocity + gradient
        left, values, right = np.linalg.svd((gradient + 0.9 * velocity).reshape(18, 5), False)
        values /= np.linalg.norm(values)
        for _ in range(3):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        expected = (1 - 0.2 * 0.1) * expected - 0.2 * (left * values @ right).reshape(start.shape)
    assert inner.numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("stand_in", "padding", "kernel", "stride"),
    [
        (SmallMapConv2D, "same", 3, 1),
        (SmallMapConv2D, "same", 2, 1),
        (SmallMapConv2D, "valid", 3, 1),
        (PaddingConv2D, "same", 7, 1),
        (PaddingConv2D, "same", 6, 2),
        (PaddingConv2D, "same", 7, 3),
    ],
)
def test_a_convolution_on_small_maps_has_the_gradients_of_keras(stand_in, padding, kernel, stride):
    inputs = np.random.default_rng(0).normal(size=(19, 5, 5, 4)).astype("f")
    results = []
    for kind in (stand_in, keras.layers.Conv2D):
        start, values = keras.initializers.RandomNormal(seed=0), tf.Variable(inputs)
        layer = kind(6, kernel, stride, padding, kernel_initializer=start)
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(layer(tf.identity(values)) ** 2)
        results.append(tape.gradient(loss, [values, layer.kernel.value]))
    for ours, theirs in zip(*results, strict=True):
        assert ours.numpy() == pytest.approx(theirs.numpy(), abs=1e-3)


def test_early_blocks_stop_learning_in_turn():
    settings = CnnSettings().changed(
        {
            "image_size": 8,
            "blocks": [{"filters": 4}] * 3,
            "freeze_early": True,
            "schedule": "linear",
        }
    )
    labels = np.arange(4, dtype=np.int32) % 2
    cnn = CompiledCnn(design(settings, 2), Balance.of(labels, 2, settings))
    images = np.random.default_rng(0).integers(0, 256, (4, 8, 8, 3), np.uint8)
    kernels = [weight for weight in cnn.graph.variables if weight.ndim == 4]
    for step, expected in ((30, [True] * 3), (60, [False, True, True]), (90, [False, False, True])):
        before = [kernel.numpy() for kernel in kernels]
        shares = (*settings.freezing_points, 1)
        cnn.step(
            images, labels, 0 * labels, *(learning_rate(settings, step, 0, 100, s) for s in shares)
        )
        assert [(k.numpy() != b).any() for k, b in zip(kernels, before, strict=True)] == expected


def test_fused_batch_norm_trains_as_that_of_keras_does():
    inputs, pull = np.random.default_rng(0).normal(2, 3, (2, 16, 8, 8, 4)).astype("f")
    results = []
    for kind in (FusedBatchNormalization, keras.layers.BatchNormalization):
        layer, values = kind(momentum=0.8), tf.Variable(inputs)
        with tf.GradientTape() as tape:
            outputs = layer(tf.identity(values), training=True)
            loss = tf.reduce_mean(outputs * pull)
        gradients = tape.gradient(loss, [values, *(w.value for w in layer.trainable_weights)])
        results.append([outputs, *gradients, layer.moving_mean, layer.moving_variance])
    for ours, theirs in zip(*results, strict=True):
        # The fused kernel's moving variance has Bessel's correction: 1 part in 1,023 here.
        assert ours.numpy() == pytest.approx(theirs.numpy(), rel=1e-3, abs=1e-6)


@pytest.mark.parametrize(
    "changes",
    [{}, {"output": "sigmoid"}, {"precision": "bfloat16"}, {"optimizer": "muon"}],
    ids=str,
)
def test_the_saved_network_computes_what_was_trained(changes):
    settings = ODD.changed(changes)
    spec, labels = design(settings, 2), np.arange(16, dtype=np.int32) % 2
    images = np.random.default_rng(0).integers(0, 128, (16, 37, 37, 1), dtype=np.uint8)
    images[labels == 1] += 100
    cnn = CompiledCnn(spec, Balance.of(labels, 2, settings))
    for _ in range(40):
        cnn.step(images, labels, 0 * labels, 0.005)
    plain = calibrated(spec.architecture, [v.numpy() for v in cnn.graph.variables], Calibration())
    trained = softmax(cnn.logits(images).numpy())
    assert (trained.argmax(axis=1) == labels).all()
    tolerance = 0.02 if "precision" in changes else 1e-5
    assert plain(images)[0].numpy() == pytest.approx(trained, abs=tolerance)


@pytest.mark.parametrize(("how", "share"), [("adjusted", 0.5), ("balanced", 0.5), ("equal", 0.05)])
def test_with_no_evidence_a_rare_class_is_as_likely_as_its_correction_says(how, share):
    settings = CnnSettings(image_size=8, class_weights=how)
    labels, blank = np.array([0] * 19 + [1], np.int32), np.zeros((20, 8, 8, 3), np.uint8)
    cnn = CompiledCnn(design(settings, 2), Balance.of(labels, 2, settings))
    for _ in range(150):
        logits = cnn.step(blank, labels, 0 * labels, 0.03)
    assert softmax(logits.numpy())[0, 1] == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("schedule", ["cosine", "linear"])
def test_a_schedule_peaks_fades_and_rises_again_when_continued(schedule):
    settings = CnnSettings(schedule=schedule, learning_rate=1)
    first = [learning_rate(settings, step, 0, 100) for step in range(100)]
    assert (first[0] < 0.1, max(first), 0 < first[-1] < 0.02) == (True, 1, True)
    assert max(learning_rate(settings, step, 100, 150) for step in range(100, 150)) == 0.5
    assert learning_rate(settings, 0, 0, 1) == 1
