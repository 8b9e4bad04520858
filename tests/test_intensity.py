"""Grey images of over 8 bits share one scale, from the import to the exports."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import classifier
from classifier.core import intensity
from classifier.core.images import InputSpec, decode
from classifier.core.intensity import Scale, shared_scale
from classifier.data.importing import create_empty
from classifier.data.sources.opening import open_uploads
from classifier.jobs import queue
from tests.builders import QUICK, encoded, export_here, train_here, write
from tests.test_exports import assert_example_predicts_as_the_app

TWELVE_BITS = Scale(0, 4095)


def scan(seed, peak):
    values = np.random.default_rng(seed).random((8, 8), np.float32)
    smooth = np.asarray(Image.fromarray(values).resize((48, 40), Image.Resampling.BILINEAR))
    return encoded(Image.fromarray((smooth / smooth.max() * peak).astype(np.uint16)))


def write_intensities(root, count=20, **peaks):
    """Classes that differ in nothing but their intensity."""
    peaks = peaks or {"dim": 900, "bright": 3600}
    files = {
        f"{c}/{n}.png": scan((n, peak), peak) for c, peak in peaks.items() for n in range(count)
    }
    return write(root, files)


def brightest(dataset):
    return [np.asarray(dataset.pack.picture(image)).max() for image in dataset.contents.images]


@pytest.mark.parametrize(
    ("levels", "scale"),
    [
        ([(0, 900), (10, 3600)], TWELVE_BITS),
        ([(0, 3600)] * 30 + [(0, 65535)], TWELVE_BITS),
        ([(0, 900)] * 20 + [(0, 60000)] * 20, Scale(0, 65535)),
        ([(0, 0.1), (0, 0.9)], Scale(0, 1)),
        ([(-1000, 200), (-200, 3000)], Scale(-1000, 3095)),
        ([(29000, 29500), (29200, 31000)], Scale(28500, 31500)),
        ([(0, 0)], Scale(0, 1)),
    ],
)
def test_the_shared_scale(levels, scale):
    assert shared_scale(levels) == scale


def test_hot_pixels_are_ignored_and_strips_leave_no_seams(monkeypatch):
    values = np.random.default_rng(0).integers(0, 901, (500, 330), np.uint16)
    values[[3, 250, 499], 7] = 65535
    content = encoded(Image.fromarray(values))
    whole = decode(content, scale=TWELVE_BITS).picture
    monkeypatch.setattr(intensity, "_STRIP_PIXELS", 10_000)
    assert decode(content).levels == (0, 900)
    assert decode(content, scale=TWELVE_BITS).picture == whole


def test_a_brighter_image_rescales_the_others_and_is_no_copy_of_them(workspace):
    dataset = create_empty(workspace, "scans")
    for label, peak in (("dim", 900), ("bright", 3600)):
        with open_uploads([("0.png", io.BytesIO(scan(0, peak)))]) as source:
            classifier.edit(dataset).add_images(source, label)
    assert brightest(dataset) == [56, 224]
    assert [image.quality.brightest for image in dataset.contents.images] == [56, 224]
    assert "conflicts" not in {finding.kind for finding in classifier.check(dataset)}
    classifier.edit(dataset).undo()
    assert brightest(dataset) == [224]


def test_a_dataset_stored_without_levels_gets_one_scale_and_its_runs_keep_theirs(tmp_path):
    dataset = classifier.load_dataset(write_intensities(tmp_path / "scans", count=2))
    images = [replace(image, levels=None, scale=None) for image in dataset.contents.images]
    dataset.store(dataset.contents.model_copy(update={"images": images}))
    shutil.rmtree(dataset.pack.cache)
    assert dataset.scale == TWELVE_BITS
    for scale, peak in ((None, 224), (TWELVE_BITS, 56)):
        spec = InputSpec(48, "grey", "pad", scale)
        assert dataset.pixels([images[-1].digest], spec).array().max() == peak


def test_a_model_learns_intensity_and_applies_its_scale_everywhere(tmp_path):
    folder = write_intensities(tmp_path / "scans")
    dataset = classifier.load_dataset(folder)
    assert set(brightest(dataset)) == {56, 224}
    run = train_here(dataset, **QUICK)
    assert (run.model.input.scale, run.validation_accuracy) == (TWELVE_BITS, 1)

    # By itself, this dataset would have the scale of 10 bits, and look bright.
    only_dim = write_intensities(tmp_path / "more", count=5, dim=901)
    assert classifier.evaluate(run, only_dim).accuracy == 1
    photos = [folder / "dim" / "0.png", folder / "bright" / "0.png"]
    assert [each.label for each in classifier.predict(run, *photos)] == ["dim", "bright"]

    export = export_here(run, "tflite", tmp_path / "export")
    info = json.loads((export.folder / "model-info.json").read_text())
    assert info["scale"] == {"black": 0, "white": 4095}
    assert_example_predicts_as_the_app(run, export.folder, photos)

    with open_uploads((f"{n}.png", io.BytesIO(scan(n, 60000))) for n in range(5)) as source:
        classifier.edit(dataset).add_images(source, "bright")
    queue.resume(run, 1)
    assert (dataset.scale.white, train_here(run).validation_accuracy) == (65535, 1)
