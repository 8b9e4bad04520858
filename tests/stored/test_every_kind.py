"""A workspace and a project file with every kind of run, as the first release stored them.

A third of their images have 16 bits. Never make the `every-kind` files again. They hold none of the
publisher's weights: the bases' LiteRT files are empty, and the fine-tuned weights, of which only
the biases were trained, are stored as differences from the base's.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import classifier
from classifier.core.arrays import read_arrays, write_arrays
from classifier.core.threads import no_progress
from classifier.inference.walk.network import network_named
from classifier.inference.walk.overview import overview
from classifier.jobs import queue
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import SMALL
from tests.builders import export_here, train_here, write

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "every-kind.json").read_text())


def put_back_the_base(run):
    from classifier.models.pretrained.networks.keras_base import build

    if run.files.weights.exists():
        published = build(BaseFiles(run.workspace, SMALL), no_progress).tail(1).get_weights()
        for path in (run.files.weights, run.folder / "tuning.npz"):
            arrays, named = read_arrays(path)
            with_head = [*published, 0, 0]
            restored = [a + with_head[n % len(with_head)] for n, a in enumerate(arrays)]
            write_arrays(path, restored, **named)
    run.model.rebuild(run.files, run.workspace, no_progress)


def open_stored(file, name, workspace, request):
    if file.endswith(".zip"):
        shutil.unpack_archive(HERE / file, workspace.root)
    else:
        classifier.open_project(HERE / file)
    if (run := classifier.load_run(name)).model.bases:
        request.getfixturevalue("bases")
        put_back_the_base(run)
    return run


@pytest.mark.parametrize("file", ["every-kind.zip", "every-kind.cnnproject"])
@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_and_predicts_the_same(file, name, workspace, tmp_path, request):
    run, expected = open_stored(file, name, workspace, request), EXPECTED[name]
    assert (run.outcome.epochs, run.test_accuracy) == (
        expected["epochs"],
        expected["test_accuracy"],
    )
    dataset = run.dataset()
    write(tmp_path, {image.path: dataset.pack.read(image) for image in dataset.images("test")})
    for path, (label, probability, _) in expected["predictions"].items():
        [prediction] = classifier.predict(run, tmp_path / path)
        assert prediction.label == label
        assert prediction.probabilities["ring"] == pytest.approx(probability, abs=1e-4)
    network = network_named(workspace, run.id)
    pixels = network.predictor.pixels_of((tmp_path / path).read_bytes())
    walked = {row["name"]: row["probability"] for row in overview(network, pixels, {})["classes"]}
    assert walked["ring"] == pytest.approx(probability, abs=1e-3)


@pytest.mark.parametrize("name", EXPECTED)
def test_it_exports_and_continues(name, workspace, tmp_path, request):
    run = open_stored("every-kind.cnnproject", name, workspace, request)
    assert export_here(run, "keras", tmp_path / "export").check.largest_gap < 1e-4
    before = run.history.curve("validation", whole=True)[-1]
    queue.resume(run, 1)
    after = train_here(run).history.curve("validation", whole=True)[-1]
    assert (after.epoch, run.threshold) == (before.epoch + 1, 0.3 if name == "sigmoid" else 0.5)
    assert after.loss < 1.1 * before.loss  # It went on from its weights.


def test_a_key_that_is_not_known_hides_no_run(workspace):
    shutil.unpack_archive(HERE / "every-kind.zip", workspace.root)
    (run := classifier.load_run("own")).rename("mine")
    stored = json.loads(run.files.info.read_bytes())
    stored["colour"] = stored["model"]["settings"]["blocks"][0]["dilation"] = 2
    run.files.info.write_text(json.dumps(stored))
    assert classifier.load_run("mine").model == run.model


def test_a_run_is_rebuilt_from_its_own_layers_and_not_from_its_settings(workspace):
    shutil.unpack_archive(HERE / "every-kind.zip", workspace.root)
    run, pixels = classifier.load_run("own"), np.full((16, 16, 3), 99, np.uint8)
    before = run.model.load(run.files).forward(pixels).logits
    changed = run.model.model_copy(update={"settings": run.settings.changed({"blocks": [{}]})})
    changed.rebuild(run.files, workspace, no_progress)
    assert changed.load(run.files).forward(pixels).logits == pytest.approx(before, abs=1e-5)
