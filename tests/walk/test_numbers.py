"""Every number in the walk is the model's own."""

from typing import get_args

import numpy as np
import pytest

import classifier
from classifier.core.arrays import read_arrays
from classifier.core.errors import RunError
from classifier.inference.predictor import Predictor
from classifier.inference.untrained import IMAGENET
from classifier.inference.walk import digit_reader, steps
from classifier.inference.walk.close_ups import close_up
from classifier.inference.walk.network import OpenNetwork, network_named, open_network
from classifier.inference.walk.overview import overview
from classifier.inference.walk.patches import strongest_patches
from classifier.models.cnn.layers import lay_out
from classifier.models.cnn.settings import Activation, CnnSettings
from classifier.models.layers import Architecture
from tests.builders import copy_of

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)


def convolution(graph, *inputs, kernel=3, stride=1, padding="same", bias=True):
    options = {"kernel_size": kernel, "strides": stride, "padding": padding, "use_bias": bias}
    return graph.add("Block 1", "Conv2D", *inputs, filters=5, **options)


def every_layer(activation="relu", head="Flatten", outputs=3):
    graph = Architecture((29, 29, 3))
    graph.add("Input", "Rescaling", scale=1 / 255)
    convolution(graph, kernel=4, padding="valid")
    start = graph.add("Block 1", "AveragePooling2D", pool_size=2)
    convolution(graph, kernel=2, bias=False)
    graph.add("Block 1", "BatchNormalization")
    graph.add("Block 1", "Activation", activation=activation)
    graph.add("Block 1", "Dropout", rate=0.5)
    main, skip = convolution(graph, stride=2), convolution(graph, start, kernel=1, stride=2)
    graph.add("Block 1", "Add", main, skip)
    graph.add("Block 1", "MaxPooling2D", pool_size=2)
    graph.add("Head", head)
    graph.add("Dense 1", "Dense", units=9)
    graph.add("Dense 1", "Activation", activation=activation)
    graph.add("Output", "Dense", units=outputs)
    graph.add("Output", "Activation", activation="softmax" if outputs > 1 else "sigmoid")
    return graph


def in_keras(architecture, weights=None):
    from classifier.models.cnn.keras_model import KerasGraph

    graph = KerasGraph(architecture)
    weights = weights or [
        RANDOM.uniform(0.1 if "variance" in v.name else -0.5, 0.6, v.shape).astype(np.float32)
        for v in graph.variables
    ]
    graph.set_weights(weights)
    return graph, weights


def opened(architecture, weights):
    predictor = Predictor(["a", "b", "c"], None, "test")
    return OpenNetwork(predictor, steps.of_own_cnn(architecture, weights), 1, list)


def assert_same_as_keras(network, architecture, graph, pixels):
    computed = zip(architecture.layers, graph.run(pixels[None].astype(np.float32)), strict=True)
    expected = [np.asarray(output)[0] for layer, output in computed if layer.kind != "Dropout"]
    for ours, theirs in zip(network.trace(pixels), expected[:-1], strict=True):
        assert ours.dtype == np.float32
        np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=1e-4)


@pytest.fixture
def pixels():
    return np.random.default_rng(1).integers(0, 256, (29, 29, 3), np.uint8)


@pytest.mark.parametrize(
    ("activation", "head"),
    [(each, "Flatten") for each in get_args(Activation)]
    + [("relu", "GlobalAveragePooling2D"), ("relu", "GlobalMaxPooling2D")],
)
def test_every_layer_gives_what_keras_does(activation, head, pixels):
    architecture = every_layer(activation, head)
    graph, weights = in_keras(architecture)
    assert_same_as_keras(opened(architecture, weights), architecture, graph, pixels)


def test_a_wide_layer_gives_what_keras_does(pixels):
    blocks = [{"filters": 128, "stride": 2, "convolutions": 2, "skip": True}]
    architecture = lay_out(CnnSettings(blocks=blocks), pixels.shape, 3)
    graph, weights = in_keras(architecture)
    graph, weights = in_keras(architecture, [weight / 10 for weight in weights])
    assert_same_as_keras(opened(architecture, weights), architecture, graph, pixels)


def test_a_sigmoid_is_shown_as_two_classes(pixels):
    architecture = every_layer(outputs=1)
    graph, weights = in_keras(architecture)
    classes = overview(opened(architecture, weights), pixels, {})["classes"]
    expected = float(graph.model(pixels[None])[0, 0])
    assert [each["probability"] for each in classes] == pytest.approx(
        [1 - expected, expected], abs=1e-4
    )


def test_a_receptive_field_is_exactly_the_pixels_that_matter():
    architecture = every_layer()
    network = opened(architecture, [np.abs(w) for w in in_keras(architecture)[1]])
    lit_rows = 10_000 * np.eye(29)[:, :, None, None] * np.ones((29, 3))
    before, after = network.run(np.zeros((1, 29, 29, 3))), network.run(lit_rows)
    with_maps = [n for n, step in enumerate(network.steps) if step.receptive_field]
    assert len(with_maps) == 10
    for position in with_maps:
        start, size, stride = network.steps[position].receptive_field
        for cell in range(network.steps[position].shape[0]):
            change = np.abs(after[position] - before[position])[:, cell].max(axis=(1, 2))
            first = start + cell * stride
            inside = [row for row in range(29) if first <= row < first + size]
            assert np.flatnonzero(change > 1e-3).tolist() == inside


def test_the_terms_of_a_close_up_add_up_to_its_output(pixels):
    architecture = every_layer()
    network = opened(architecture, in_keras(architecture)[1])
    view = close_up(network, pixels, position=1, channel=4, source=2)
    np.testing.assert_allclose(view["inputs"][0], pixels[..., 2] / 255, atol=1e-6)
    products = view["inputs"][0][5:9, 7:11] * view["kernel"]
    total = products.sum() + view["others"][5, 7] + view["bias"]
    assert total == pytest.approx(network.trace(pixels)[1][5, 7, 4], abs=1e-4)

    for position in (11, 13):  # After Flatten, and after another dense layer.
        view = close_up(network, pixels, position, channel=2)
        pushes = [np.sum(term["value"] * term["weight"]) for term in view["terms"]]
        assert pushes == pytest.approx([term["push"] for term in view["terms"]], abs=1e-4)
        total = sum(pushes) + view["others"] + view["bias"]
        assert total == pytest.approx(network.trace(pixels)[position][2], abs=1e-4)

    view = close_up(network, pixels, position=14, channel=0)
    shares = [row["power"] / view["total"] for row in view["rows"]]
    assert shares == pytest.approx([row["probability"] for row in view["rows"]], abs=1e-5)
    with pytest.raises(RunError, match="no such layer"):
        close_up(network, pixels, position=1, channel=5)


def assert_answers_as_predict_does(network, pixels):
    view, prediction = overview(network, pixels, {}), network.predictor.predict_pixels(pixels)
    assert network.predictor.classes[view["answer"]] == prediction.label
    for each in view["classes"]:
        assert each["probability"] == pytest.approx(
            prediction.probabilities[each["name"]], abs=1e-3
        )


def test_a_trained_run_agrees_with_keras_and_with_predict(trained):
    network, architecture = network_named(trained.workspace, trained.id), trained.model.architecture
    [pixels] = network.training_pixels(1)
    graph, _ = in_keras(architecture, read_arrays(trained.files.weights)[0])
    assert_same_as_keras(network, architecture, graph, pixels)
    assert_answers_as_predict_does(network, pixels)
    shown = overview(network, pixels, {24: 2})["steps"]
    assert (shown[1]["channels"], shown[-3]["channels"]) == ([*range(8)], [*range(16, 24)])


def test_every_base_agrees_with_predict(on_base, fine_tuned, workspace):
    networks = [open_network(Predictor.of(run)) for run in (*on_base.values(), fine_tuned)]
    pixels = networks[0].training_pixels(1)[0]
    for network in (*networks, network_named(workspace, IMAGENET)):
        assert_answers_as_predict_does(network, (network.training_pixels(1) or [pixels])[0])


def test_the_patches_are_those_that_excite_a_filter_most(trained, workspace):
    run = copy_of(trained, workspace)
    network = open_network(Predictor.of(run))
    position = max(n for n, step in enumerate(network.steps) if step.layer.kind == "Conv2D")
    patches, searched = strongest_patches(network, position, 3)
    assert searched == len(run.examples.splits["train"])
    peaks = [network.trace(each)[position][..., 3].max() for each in network.training_pixels(999)]
    found = [network.trace(p.pixels)[position][p.row, p.column, 3] for p in patches]
    assert found == pytest.approx(sorted(peaks, reverse=True)[:6], abs=1e-4)


def test_a_run_whose_dataset_is_gone_has_no_patches(trained, workspace):
    run = copy_of(trained, workspace)
    assert strongest_patches(open_network(Predictor.of(run)), 1, 0)[0]
    run.dataset().delete()
    assert strongest_patches(open_network(Predictor.of(run)), 1, 0) == ([], 0)


def test_the_bundled_network_reads_the_samples_test_digits():
    network, digits = digit_reader.network(), classifier.load_dataset("digits")
    images = digits.images("test")
    assert len(images) == 1000
    pictures = np.array([digits.pack.pixels(image, network.predictor.spec) for image in images])
    answers = network.run(pictures)[-1].argmax(axis=1)
    assert np.mean(answers == [int(image.label) for image in images]) > 0.98
    assert_answers_as_predict_does(network, pictures[0])
