"""SigLIP with its real weights: the preset `best`, and classes that are only typed."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import classifier
from classifier.cli.terminal import ask_to_download
from classifier.core.errors import ExportError, PretrainedBaseError, SettingsError
from classifier.core.threads import no_progress
from classifier.core.workspace import Workspace
from classifier.inference import heatmaps, untrained
from classifier.inference.predictor import Predictor
from classifier.inference.walk.network import network_named
from classifier.jobs.worker_tasks import prepare_bases
from classifier.models.pretrained.bases import base_files, captions
from classifier.models.pretrained.bases.catalog import SIGLIP, SMALL, SPATIAL
from classifier.models.softmax import softmax
from scripts import make_reference
from tests.builders import encoded, export_here, shape, train_here, write, write_shapes

REFERENCE = json.loads((Path(__file__).parents[1] / "reference-features.json").read_text())
NAMES = {"cross": "letter X", "disc": "filled circle", "frame": "square outline"}


@pytest.fixture
def siglip(fetched_bases, request, monkeypatch):
    """Kept apart from the other bases, which are copied for each session."""
    home = Workspace(request.config.cache.mkdir("siglip"))
    with base_files.BaseFiles(home, SIGLIP).lock():
        if base_files.missing(home, [SPATIAL]):
            shutil.copytree(fetched_bases / SPATIAL.name, home.bases / SPATIAL.name)
    prepare_bases(home, [SIGLIP], no_progress)
    monkeypatch.setenv("CNN_WORKBENCH_BASES", str(home.bases))


def cosine(ours, expected):
    ours = ours[:: make_reference.EVERY]
    return ours @ expected / np.linalg.norm(ours) / np.linalg.norm(expected)


def test_both_towers_compute_what_the_publishers_code_does(siglip, workspace):
    expected = REFERENCE[SIGLIP.name]
    picture = base_files.BaseFiles(workspace, SIGLIP).embedding(make_reference.picture(224))
    captions.fetch_vocabulary(workspace)
    caption = captions.embedding(workspace, make_reference.CAPTION)
    assert np.linalg.norm(picture) == pytest.approx(1, abs=1e-4)
    assert cosine(picture, expected["features"]) > 0.99  # The rest is lost to 8 bits.
    assert cosine(caption, expected["caption"]) > 0.99


def test_best_learns_and_exports_what_it_can(siglip, tmp_path):
    folder = write_shapes(tmp_path / "few", train=3, test=2)
    run = train_here(classifier.load_dataset(folder), "best")
    assert run.test_accuracy == 1
    paths = [folder / example.path for example in run.examples.splits["test"]]
    predicted = [[*p.probabilities.values()] for p in classifier.predict(run, *paths)]
    assert predicted == pytest.approx(np.load(run.files.scores)["test"], abs=1e-5)
    predictor = Predictor.of(run)
    heat = heatmaps.heatmap(predictor.model, predictor.pixels_of(paths[0].read_bytes()), 0)
    assert heat.max() > heat.min()

    check = export_here(run, "tflite-quantised", tmp_path / "out").check
    assert (check.bits, check.agreement) == (8, 1)
    assert check.bytes < check.float_bytes / 3
    with pytest.raises(ExportError, match="too large for a web page"):
        classifier.export(run, "html", tmp_path / "page")


def test_names_alone_predict_and_suggest(siglip, workspace, tmp_path):
    random = np.random.default_rng(0)
    files = {f"{n}.png": encoded(shape(kind, random)) for n, kind in enumerate([*NAMES] * 4)}
    expected = dict(zip(files, [*NAMES.values()] * 4, strict=True))
    folder, typed = write(tmp_path / "heap", files), ", ".join(NAMES.values())
    suggested = classifier.suggest(folder, classes=typed)
    assert {each.path: each.label for each in suggested} == expected

    predictions = classifier.predict(f"classes: {typed}", *(folder / f"{n}.png" for n in range(3)))
    assert [each.label for each in predictions] == [*NAMES.values()]
    network = network_named(workspace, f"classes: {typed}")
    logits = network.trace(network.predictor.pixels_of(files["0.png"]))[-1]
    assert softmax(logits) == pytest.approx([*predictions[0].probabilities.values()], abs=1e-3)


@pytest.mark.parametrize(
    "typed", ["cat, red dog", " cat;red  dog; ", "cat\nred dog\n", "cat,Cat,,red dog"]
)
def test_classes_as_people_type_them(typed):
    assert untrained.split_classes(typed) == ["cat", "red dog"]


def test_mistakes_in_typed_classes_are_found_before_any_download(workspace, tmp_path):
    with pytest.raises(SettingsError, match="commas"):
        classifier.predict("classes: cat dog", tmp_path)
    with pytest.raises(SettingsError, match="preset 'best'"):
        classifier.suggest(tmp_path, "fast", classes="cat, dog")
    assert not list(workspace.bases.glob("*/*"))


@pytest.mark.parametrize(("answer", "goes_on"), [("y\n", True), ("\n", False)])
def test_a_terminal_asks_about_a_large_download_alone(answer, goes_on, monkeypatch, capsys):
    keyboard = io.StringIO(answer)
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    ask_to_download([SMALL])
    assert capsys.readouterr().err == ""
    if goes_on:
        ask_to_download([SIGLIP])
    else:
        with pytest.raises(PretrainedBaseError, match="Nothing was downloaded"):
            ask_to_download([SIGLIP])
    assert "813 MB" in capsys.readouterr().err
