"""What runs are called, and when one of them has really won."""

import numpy as np
import pytest

import classifier
from classifier.evaluation.comparison import is_clear_lead, verdict
from classifier.jobs import queue
from classifier.models import presets
from classifier.runs.names import describe
from tests.builders import copy_of, write_shapes


@pytest.mark.parametrize(
    ("preset", "changes", "name"),
    [
        ("lenet", {}, "LeNet"),
        ("tiny", {"blocks": [{"filters": 64}, {"filters": 32}]}, "tiny, 64 filters"),
        ("tiny", {"blocks": [{"filters": 8}, {"filters": 64}]}, "tiny, 8 to 64 filters"),
        ("tiny", {"blocks": [{}] * 3, "epochs": 1}, "tiny, 3 blocks, 1 epoch"),
        ("fast", {"base": "mobilenet-v3-small"}, "fast, MobileNetV3-Small"),
        (
            "tiny",
            {"epochs": 7, "learning_rate": 0.01, "seed": 1},
            "tiny, 7 epochs, learning rate 0.01 and 1 more change",
        ),
    ],
)
def test_a_name_says_what_was_changed(shapes, preset, changes, name):
    assert describe(shapes, preset, presets.resolve(preset, shapes, changes)) == name


def test_a_name_has_the_dataset_only_to_tell_runs_apart(shapes, tmp_path):
    other = classifier.load_dataset(write_shapes(tmp_path / "other", train=3, test=0))
    runs = [queue.submit(d, presets.resolve("tiny", d, {}), "tiny") for d in (shapes, other)]
    assert [run.name for run in runs] == ["tiny", "tiny on other"]


@pytest.mark.parametrize(
    ("only_ahead", "only_behind", "is_clear"),
    # The exact two-sided binomial test gives p = 1, 0.063, 0.031, 0.057 and 0.035.
    [(0, 0, False), (5, 0, False), (6, 0, True), (60, 40, False), (61, 39, True)],
)
def test_a_lead_is_judged_by_the_images_on_which_runs_differ(only_ahead, only_behind, is_clear):
    ahead = np.repeat([True, False, True], [only_ahead, only_behind, 900])
    behind = np.repeat([False, True, True], [only_ahead, only_behind, 900])
    assert is_clear_lead(ahead, behind, np.ones(len(ahead))) == is_clear


def test_one_image_of_a_rare_class_is_no_clear_lead():
    ahead, behind = np.ones(102, bool), np.arange(102) >= 1
    assert not is_clear_lead(ahead, behind, np.repeat([1 / 2, 1 / 100], [2, 100]))


def test_runs_with_the_same_answers_have_no_winner(trained, workspace):
    found = verdict([trained, copy_of(trained, workspace)])
    assert len(found.leaders) == 2
    assert found.sentence.startswith("No clear winner")
