"""Figures, advice, wrong labels, the heatmap and the unfamiliar mark, on real runs."""

import io
import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.utils import compute_sample_weight

import classifier
from benchmarks.harness import COMMAND
from classifier.core.errors import DatasetError, RunError
from classifier.core.threads import no_progress
from classifier.evaluation import comparison, label_check, report
from classifier.evaluation.advice import read_curves
from classifier.evaluation.image_map import image_map
from classifier.inference import heatmaps
from classifier.inference.calibration import calibrate
from classifier.inference.predictions import write_predictions
from classifier.inference.predictor import Predictor
from classifier.jobs import queue
from classifier.models import litert, ridge
from classifier.models.cnn.keras_model import KerasGraph, to_body
from classifier.models.pretrained.head import Head
from classifier.models.softmax import softmax
from tests.builders import (
    QUICK,
    copy_of,
    encoded,
    in_folders,
    noise,
    train_here,
    write,
    write_shapes,
)


@pytest.fixture(scope="module")
def poor(tmp_path_factory):
    """Two classes, and too little training to get them all right."""
    root = tmp_path_factory.mktemp("poor")
    folder = write_shapes(root / "arrows", ("left", "right"), train=130, test=40)
    dataset = classifier.load_dataset(folder, workspace=classifier.Workspace(root / "home"))
    return folder, train_here(
        dataset, **QUICK | {"epochs": 2, "learning_rate": 2e-4, "flip": "none"}
    )


@pytest.mark.parametrize("threshold", [0.5, 0.48])
@pytest.mark.slow
def test_figures_agree_with_scikit_learn_on_the_predictions(poor, workspace, threshold):
    folder, run = poor[0], copy_of(poor[1], workspace)
    run.set_threshold(threshold)
    predictions = classifier.predict(run, folder / "test")
    real, said = [Path(p.path).parent.name for p in predictions], [p.label for p in predictions]
    second = [p.probabilities["right"] for p in predictions]
    assert said == [run.classes[p > threshold] for p in second]

    result = classifier.evaluate(run)
    assert 0 < len(result.mistakes) == sum(map(str.__ne__, real, said))
    assert (result.accuracy, result.baseline) == (metrics.accuracy_score(real, said), 0.5)
    assert run.test_accuracy == result.accuracy
    wilson = binomtest(80 - len(result.mistakes), 80).proportion_ci(method="wilson")
    assert result.interval == pytest.approx(tuple(wilson))
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(real, said))
    assert result.confusion.tolist() == metrics.confusion_matrix(real, said).tolist()
    assert len(result.cell(0, 1)) == result.confusion[0, 1]
    theirs = metrics.classification_report(real, said, output_dict=True, zero_division=0)
    for name, score in result.per_class.items():
        assert [*vars(score).values()] == pytest.approx([*theirs[name].values()])
    assert result.curves.roc_auc == pytest.approx(metrics.roc_auc_score(real, second))
    printed = json.loads(subprocess.check_output([*COMMAND, "evaluate", run.id, "--json"]))
    assert printed.items() >= result.summary().items()


def test_a_further_test_set_is_matched_by_name(trained, workspace, tmp_path):
    run = copy_of(trained, workspace)
    folder = write_shapes(tmp_path / "more", ("frame", "left"), train=6, test=0)
    (folder / "train" / "frame").rename(folder / "train" / "Frame")
    result = classifier.evaluate(run, folder)
    assert (result.images, result.scored.left_out, result.confusion[2].sum()) == (6, 6, 6)
    assert classifier.evaluate(run, folder / "train" / "Frame").per_class["frame"].images == 6
    with pytest.raises(DatasetError, match="none of the model's classes"):
        classifier.evaluate(run, write(tmp_path / "other", in_folders("a", "b")))
    with pytest.raises(RunError, match="takes two classes"):
        run.set_threshold(0.3)


def test_copies_in_a_further_test_set_are_counted(trained, workspace, shapes_folder, tmp_path):
    run = copy_of(trained, workspace)
    for split, examples in run.examples.splits.items():
        picture = Image.open(shapes_folder / examples[0].path).resize((200, 150))
        write(
            tmp_path / "copies",
            {f"{run.classes[examples[0].label]}/{split}.jpg": encoded(picture, "JPEG")},
        )
    assert classifier.evaluate(run, tmp_path / "copies").leaked == 2  # Not the test image's.


def test_the_report_is_self_contained_and_names_stay_text(poor, workspace):
    run = copy_of(poor[1], workspace)
    run.rename("<script>alert(1)</script>")
    result = classifier.evaluate(run)
    page = report.as_html(run, result)
    assert "<script" not in page
    assert f"{result.accuracy:.1%} right on 80 images" in page
    sources = re.findall(r'(?:src|href)="(.{11})', page)
    assert sources == ["data:image/"] * min(len(result.mistakes), 24)
    assert page.count("<polyline") == 4
    assert f"{result.curves.roc_auc:.3f}" in page
    assert f"{100 * result.calibration_error:.1f} points" in page
    run.dataset().delete()
    assert "Most confident mistakes" in report.as_html(run, classifier.evaluate(run))


def kinds(run):
    return [advice.kind for advice in read_curves(run)]


@pytest.mark.slow
def test_advice_on_runs_made_to_show_each_fault(poor, trained, tmp_path):
    assert kinds(trained) == []  # With 24 validation images, it is not praised.
    static = classifier.load_dataset(write(tmp_path / "static", in_folders("a", "b", count=130)))
    memorised = train_here(static, "tiny", epochs=15, learning_rate=0.005, shift=0.01)
    assert kinds(memorised) == ["overfitting"]
    assert read_curves(memorised)[0].remedy == "Raise Dropout, turn on Stop early, or add pictures."
    arrows = classifier.load_dataset(poor[0])
    assert kinds(train_here(arrows, "tiny", epochs=2, learning_rate=1e-6)) == ["underfitting"]
    too_high = train_here(
        arrows, "tiny", epochs=3, learning_rate=0.5, blocks=[{"batch_norm": False}]
    )
    assert kinds(too_high) == ["rate-too-high"]
    assert "Learning rate" in read_curves(too_high)[0].remedy
    assert kinds(train_here(arrows, "tiny", epochs=12)) == ["healthy"]


def test_compare_shows_only_differences_and_marks_other_images(on_base, trained):
    small, large = on_base["mobilenet-v3-small"], on_base["mobilenet-v3-large"]
    assert comparison.differences([small, large]) == {
        "Base": [small.settings.base, large.settings.base]
    }
    assert comparison.image_set_letters([small, trained], "test") == ["", ""]


def test_a_cross_validated_run_is_compared_on_the_images_that_the_other_has(on_base, trained):
    runs = [on_base["mobilenet-v3-small"], trained]
    assert comparison.image_set_letters(runs, "validation") == ["A", "B"]
    assert "24 validation images" in comparison.verdict(runs).sentence


def test_a_relabelled_test_set_gets_another_letter(trained, workspace):
    run = copy_of(trained, workspace)
    classifier.edit(run.dataset()).relabel(run.dataset().images("test")[:1], "frame")
    later = queue.submit(run.dataset(), run.settings, "cnn")
    assert comparison.image_set_letters([run, later, run], "test") == ["A", "B", "A"]


def test_out_of_fold_scores_are_those_of_real_refits():
    rows, labels = np.random.default_rng(0).normal(size=(12, 5)).astype("f"), np.arange(12) % 5 % 3
    design_matrix, others = np.column_stack([rows, np.ones(12)]), np.arange(12) != 4
    refit = Ridge(1.0, fit_intercept=False).fit(
        design_matrix[others],
        np.eye(3)[labels[others]],
        compute_sample_weight("balanced", labels)[others],
    )
    assert ridge.Ridge(rows, labels, 1.0).out_of_fold()[4] == pytest.approx(
        refit.predict(design_matrix[4:5])[0], abs=1e-4
    )


@pytest.mark.parametrize("kind", ["own", "base"])
@pytest.mark.slow
def test_flipped_labels_come_first_and_the_map_separates_classes(kind, trained, workspace, request):
    source = trained if kind == "own" else request.getfixturevalue("on_base")["mobilenet-v3-large"]
    run = copy_of(source, workspace)
    flipped = [image for image in run.dataset().snapshot.images if image.label == "disc"][:5]
    classifier.edit(run.dataset()).relabel(flipped, "cross")
    suspects = label_check.rank_labels(run, no_progress)[:5]
    assert {(s.image.id, s.likelier) for s in suspects} == {(i.id, "disc") for i in flipped}

    places = image_map(run, no_progress)
    points, labels = np.array([p[1:] for p in places]), np.array([p.example.label for p in places])
    nearest = metrics.pairwise_distances(points).argsort(axis=1)[:, 1]
    assert (labels[nearest] == labels).mean() > (0.9 if kind == "base" else 0.55)


def patched(random, marked, side=96):
    """Grey clouds, perhaps with a red and yellow chequer. Returns the picture and that spot."""
    clouds = Image.fromarray(random.integers(60, 200, (6, 6), np.uint8)).resize((side, side))
    pixels, (y, x) = np.array(clouds.convert("RGB")), random.integers(0, side - 24, 2)
    if marked:
        pixels[y : y + 24, x : x + 24] = (255, 0, 0)
        pixels[y : y + 24, x : x + 24, 1] = (np.indices((24, 24)) // 6).sum(axis=0) % 2 * 255
    return encoded(Image.fromarray(pixels)), np.array([y + 12, x + 12]) / side


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("cnn", {"epochs": 8, "image_size": 64, "precision": "float32"}),
        ("tiny", {"epochs": 25, "dense": [{"units": 16}], "output": "sigmoid"}),
        ("fast", {}),
        ("fast", {"base": "dinov2-small"}),
    ],
    ids=["average", "flatten", "mobilenet", "transformer"],
)
@pytest.mark.slow
def test_the_heatmap_finds_the_deciding_patch_and_needs_the_weights(
    preset, changes, tmp_path, request
):
    if preset == "fast":
        request.getfixturevalue("bases")
    random = np.random.default_rng(0)
    files = {
        f"{k}/{n}.png": patched(random, k == "marked")[0]
        for k in ("marked", "plain")
        for n in range(20 if preset == "fast" else 60)
    }
    run = train_here(classifier.load_dataset(write(tmp_path / "patches", files)), preset, **changes)
    predictor = Predictor.of(run)
    if preset == "fast":
        head = predictor.model.head
        scrambled = replace(
            predictor.model,
            head=Head([random.normal(size=w.shape).astype("f") for w in head.weights]),
        )
    else:
        network = run.model.architecture
        body = litert.Network(to_body(network, KerasGraph(network).model.get_weights()))
        scrambled = replace(predictor.model, bodies=[body])

    misses, changed = [], []
    for content, spot in (patched(random, marked=True) for _ in range(8)):
        pixels = predictor.pixels_of(content)
        heat, other = (heatmaps.heatmap(m, pixels, 0) for m in (predictor.model, scrambled))
        misses.append(
            np.abs(np.divide(np.unravel_index(heat.argmax(), heat.shape), len(pixels)) - spot).max()
        )
        changed.append(np.abs(heat - other).mean() / heat.mean())
    assert np.mean(np.array(misses) < 0.17) >= 7 / 8  # The patch reaches 0.125 from its centre.
    assert np.median(changed) > 0.3


@pytest.mark.parametrize("kind", ["own", "base"])
def test_strangers_are_marked_and_held_out_images_are_not(
    kind, trained, shapes_folder, tmp_path, request
):
    run = trained if kind == "own" else request.getfixturevalue("on_base")["mobilenet-v3-large"]
    strangers = write(
        tmp_path / "strangers", {f"{n}.png": encoded(noise(n, (30, 30))) for n in range(10)}
    )
    marked = classifier.predict(run, strangers)
    assert all(prediction.summary()["unfamiliar"] is True for prediction in marked)
    write_predictions(marked, table := io.BytesIO())
    assert table.getvalue().count(b",true,") == 10
    assert np.mean([p.unfamiliar for p in classifier.predict(run, shapes_folder / "test")]) <= 0.2
    example = run.examples.splits["train"][7]
    assert classifier.predict(run, shapes_folder / example.path)[0].nearest[0].path == example.path


@pytest.mark.parametrize("excess", [0.4, 3.0])
def test_calibration_undoes_a_known_distortion(excess):
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (4000, 4)).astype("f")
    labels = random.multinomial(1, softmax(logits.astype(float))).argmax(axis=1)
    assert calibrate(logits * excess, labels).temperature == pytest.approx(excess, rel=0.08)
    assert calibrate(logits[:49] * excess, labels[:49]).temperature == 1
