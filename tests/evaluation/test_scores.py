"""Under default settings, no score flatters."""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image

import classifier
from benchmarks.harness import COMMAND
from classifier.evaluation.advice import read_curves
from classifier.evaluation.comparison import differences
from classifier.inference.calibration import calibrate
from classifier.inference.predictor import Predictor
from classifier.jobs import queue
from classifier.runs.scores import Score
from tests.builders import QUICK, copy_of, encoded, export_here, noise, shape, train_here, write


@pytest.mark.parametrize(
    ("images", "right", "brief"),
    [
        ([100, 100], [90, 92], "91.0%"),
        ([1, 1], [0, 0], "0.0% (only 2 images, no better than guessing, 2 classes never found)"),
        ([100, 100], [54, 52], "53.0% (not clearly better than guessing)"),
        ([50, 50, 50], [50, 50, 0], "66.7% (1 class never found)"),
        ([300, 100], [297, 71], "85.0% balanced"),
        ([98, 2], [97, 2], "99.5% balanced (only 2 images of one class)"),
        ([980, 100], [980, 0], "50.0% balanced (no better than guessing, 1 class never found)"),
        ([60, 60, 0], [58, 56, 0], "95.0% (1 class not scored)"),
    ],
)
def test_a_score_says_what_is_wrong_with_it(images, right, brief):
    score = Score(list("abc")[: len(images)], images, right)
    assert score.brief() == brief
    assert score.deserves_praise == (not score.warnings) == ("(" not in brief)


def test_the_balanced_interval_holds_the_truth_as_often_as_it_claims():
    random, images, recalls = np.random.default_rng(0), [200, 15, 6], [0.95, 0.7, 0.5]
    intervals = [
        Score(list("abc"), images, random.binomial(images, recalls).tolist()).balanced_interval
        for _ in range(1000)
    ]
    assert 0.93 <= np.mean([low <= np.mean(recalls) <= high for low, high in intervals]) <= 0.98


def test_validation_undoes_a_lean_towards_the_large_class():
    random, labels = np.random.default_rng(0), np.repeat([0, 1], [2000, 100])
    logits = np.column_stack([0 * labels, random.normal(2 * labels - 1) - 3]).astype("f")
    assert calibrate(logits, labels).offsets == (0, 0)
    assert calibrate(logits, labels, np.array([8000, 400])).offsets == pytest.approx(
        (0, 3), abs=0.2
    )


def faint_stripes(random, is_striped):
    """Grey clouds. One class also has stripes, of a strength that varies."""
    clouds = Image.fromarray(random.integers(60, 200, (4, 4), np.uint8)).resize((24, 24))
    stripes = is_striped * random.uniform(6, 16) * np.sin(np.arange(24) * 1.5)
    pixels = np.asarray(clouds) + stripes + random.normal(0, 12, (24, 24))
    return encoded(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))


@pytest.fixture
def rare(tmp_path):
    random = np.random.default_rng(0)
    sizes = {"train/plain": 390, "train/striped": 10, "test/plain": 60, "test/striped": 60}
    files = {
        f"{folder}/{number}.png": faint_stripes(random, "striped" in folder)
        for folder, size in sizes.items()
        for number in range(size)
    }
    return classifier.load_dataset(write(tmp_path / "rare", files))


def test_a_rare_class_is_found_by_default_and_in_the_export(rare, tmp_path):
    run = train_here(rare, "tiny", epochs=8)
    result = classifier.evaluate(run)
    assert min(score.recall for score in result.per_class.values()) > 0.25
    assert export_here(run, "keras", tmp_path / "export").check.largest_gap < 1e-4


@pytest.mark.slow
def test_a_run_that_ignores_a_rare_class_is_exposed_and_not_praised(rare):
    run = train_here(rare, "tiny", epochs=2, class_weights="equal")
    [printed] = json.loads(subprocess.check_output([*COMMAND, "runs", "--json"]))
    assert printed["validation_accuracy"] == printed["baseline"] == 78 / 80
    assert printed["balanced_accuracy"] == 0.5
    assert printed["interval"][0] < 78 / 80 < printed["interval"][1]
    assert "No image of 'striped' was recognised." in printed["warnings"]
    assert "healthy" not in [advice.kind for advice in read_curves(run)]
    for command in (["runs"], ["evaluate", run.id, "--split", "validation"]):
        assert "no better than guessing" in subprocess.check_output([*COMMAND, *command], text=True)


@pytest.mark.slow
def test_a_threshold_and_a_continuation_are_never_hidden(tmp_path):
    random = np.random.default_rng(0)
    files = {
        f"{k}/{n}.png": encoded(shape(k, random)) for k in ("cross", "disc") for n in range(20)
    }
    first = train_here(classifier.load_dataset(write(tmp_path / "two", files)), **QUICK)
    first.set_threshold(0.01)
    assert "threshold 1%" in first.scores["validation"].brief()
    predictions = classifier.predict(first, tmp_path / "two")
    explained = [bool(Predictor.of(first).threshold_reason(each)) for each in predictions]
    assert explained == [0.01 < each.probabilities["disc"] < 0.5 for each in predictions]
    assert any(explained)

    again = train_here(queue.train_again(first))
    assert again.threshold == 0.01
    again.set_threshold(0.5)
    queue.resume(again, 3)
    assert differences([first, train_here(again)]) == {
        "Epochs": [12, "15 (continued from 12 planned)"],
        "Threshold": ["1%", "50%"],
    }


def test_an_own_cnn_judges_strangers_with_a_base_once_there_is_one(
    trained, workspace, shapes_folder, tmp_path, request
):
    run = copy_of(trained, workspace)
    strangers = {f"{n}.png": encoded(noise(n, (4, 4)).resize((64, 48))) for n in range(20)}
    write(tmp_path / "strangers", strangers)
    assert Predictor.of(run).has_weak_unfamiliar_check
    request.getfixturevalue("bases")
    assert not Predictor.of(run).has_weak_unfamiliar_check
    run.dataset().delete()  # The check is stored with the run.
    assert all(each.unfamiliar for each in classifier.predict(run, tmp_path / "strangers"))
    assert np.mean([p.unfamiliar for p in classifier.predict(run, shapes_folder / "test")]) <= 0.2


def test_a_guest_s_model_file_is_never_run(trained, workspace, shapes_folder, tmp_path):
    run = copy_of(trained, workspace)
    run.files.body(0).write_bytes(b"anything that a guest likes")
    classifier.save_project(run.dataset(), tmp_path / "p.cnnproject")
    classifier.open_project(tmp_path / "p.cnnproject", workspace=workspace.guest("ann"))
    [opened] = classifier.list_runs(workspace=workspace.guest("ann"))
    assert not opened.files.body(0).exists()
    photos = shapes_folder / "test"
    assert classifier.predict(opened, photos) == classifier.predict(trained, photos)
