"""Would more pictures help?"""

import numpy as np
import pytest

from classifier.evaluation.learning_curve import measure
from classifier.models.ridge import unit_length


def curve_of(distances, each=60, copies=1, seed=0):
    """A cloud of points for each class, at its distance from the origin."""
    labels = np.repeat(np.arange(len(distances)), each)
    rows = np.random.default_rng(seed).normal(size=(len(labels), 100))
    rows[np.arange(len(labels)), labels] += np.array(distances)[labels]
    scenes = np.repeat(np.arange(len(labels)), copies)
    return measure(unit_length(rows)[scenes], [f"c{n}" for n in labels[scenes]], scenes.astype(str))


@pytest.mark.parametrize(
    ("distance", "verdict", "start"),
    [(2.5, "yes", "Yes: going from 72 to 144"), (12, "no", "Hardly"), (0, "guessing", "It is not")],
)
def test_the_answer_follows_the_curve(distance, verdict, start):
    curve = curve_of([distance] * 3)
    assert curve.verdict == verdict
    assert curve.answer.startswith(start)
    assert all(low <= value <= high and low < high for value, low, high in curve.scores)


def test_the_classes_that_are_confused_need_pictures():
    assert {each.name for each in curve_of([9, 1.5, 9, 1.5]).neediest} == {"c1", "c3"}


def test_copies_neither_raise_the_score_nor_narrow_the_band():
    value, low, high = curve_of([0, 0], each=20, copies=10).scores[-1]
    assert value < 0.65
    assert high - low > 0.15


def test_a_class_of_one_scene_or_one_image_is_still_measured():
    rows = np.eye(3, dtype=np.float32)[[0] * 10 + [1] * 10 + [2]]
    names = ["a"] * 10 + ["b"] * 10 + ["c"]
    curve = measure(rows, names, names)
    assert curve.is_optimistic
    assert [(each.name, round(each.missed, 6)) for each in curve.neediest] == [("c", 1)]
