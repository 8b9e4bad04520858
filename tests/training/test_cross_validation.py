"""A head on a small dataset learns from every image, and is scored on none that it has seen."""

from dataclasses import replace

import numpy as np
import pytest

import classifier
from classifier.data.splitting import folds
from classifier.inference.familiar import Familiar
from classifier.jobs import queue, sweep
from classifier.runs.scores import Score, wilson_interval
from tests.builders import encoded, export_here, shape, train_here, write, write_shapes


@pytest.fixture
def few(tmp_path):
    return classifier.load_dataset(write_shapes(tmp_path / "few", train=5, test=3))


def test_every_image_trains_and_every_image_is_scored(bases, few):
    run = train_here(few, "fast")
    assert (len(run.examples.splits["train"]), len(run.examples.all)) == (15, 24)
    assert (run.scores["validation"].total, run.summary()["cross_validated"]) == (15, True)
    assert not run.scores["test"].is_cross_validated
    assert "repeated cross-validation" in classifier.evaluate(run, split="validation").describe()[1]
    queue.resume(run, 2)
    curve = train_here(run).history.curve("validation", whole=True)
    assert curve[-1].accuracy == pytest.approx(run.validation_accuracy)
    assert curve[-2].loss < 0.1  # The folds' heads went on too, and did not start again.


def test_labels_that_are_learnt_by_heart_earn_no_score(bases, tmp_path):
    """Both classes are the same shape, and each picture is there twice."""
    random, files = np.random.default_rng(0), {}
    for number in range(30):
        picture = shape("cross", random)
        files[f"{'ab'[number % 2]}/{number}.png"] = encoded(picture)
        files[f"{'ab'[number % 2]}/{number + 100}.png"] = encoded(picture.resize((128, 96)))
    folder = write(tmp_path / "noise", files)
    run = train_here(classifier.load_dataset(folder), "fast", base="mobilenet-v3-small")
    predictions = classifier.predict(run, folder / "a")
    assert {prediction.label for prediction in predictions} == {"a"}
    assert run.validation_accuracy < 0.7
    assert classifier.evaluate(run).accuracy == run.validation_accuracy
    check = export_here(run, "keras", tmp_path / "out").check
    assert max(check.app_accuracy, check.accuracy) < 0.8


def test_the_unfamiliar_limit_ignores_an_image_and_its_look_alikes():
    rows = np.random.default_rng(0).normal(size=(40, 64)).astype(np.float32)
    twice = np.repeat(rows[:20], 2, axis=0)
    familiar = Familiar.fit(twice, np.arange(40), twice, [64], [n // 2 for n in range(40)])
    assert np.mean([familiar.judge(row)[0] for row in rows[20:]]) < 0.2


@pytest.mark.parametrize(("group_size", "counted"), [(1, 100), (4, 25), (100, 10)])
def test_the_interval_allows_for_shared_folds_and_look_alikes(group_size, counted):
    score = Score(["a", "b"], images=[100, 100], right=[80, 80])
    widened = score.cross_validated([number // group_size for number in range(200)])
    assert widened.interval == pytest.approx(wilson_interval(0.8 * counted, counted))
    assert widened.balanced_interval[0] < score.balanced_interval[0]


def test_recordings_stay_whole_and_one_is_too_few(few):
    images = few.images("train") + few.images("validation")
    paired = [replace(i, burst=f"{i.label}{int(i.path[-5]) // 2}") for i in images]
    groups, labels = np.array(folds.groups_of(paired)), np.array([ord(i.label[0]) for i in images])
    dealt = folds.deal(groups, labels, np.random.default_rng(0))
    assert len({(image.burst, fold) for image, fold in zip(paired, dealt, strict=True)}) == 9
    assert len(set(dealt)) == folds.FOLDS
    assert folds.groups_of([replace(image, burst=image.label) for image in images]) == []


def test_runs_that_are_tried_together_share_their_validation_images(few):
    head, own = sweep.submit(few, sweep.of_presets(few, ["fast", "tiny"], {}))
    assert head.examples.splits == own.examples.splits
