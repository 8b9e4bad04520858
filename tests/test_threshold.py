"""A two-class threshold in a user's words."""

from types import SimpleNamespace

import numpy as np
import pytest

from classifier.evaluation import threshold
from classifier.inference.exams import Exam
from classifier.runs.records import Example

DEFECTS = [0.005, 0.105, 0.305, *[0.905] * 197]
GOOD = [0.705, *[0.205] * 3, *[0.055] * 6, *[0.002] * 40]
"""The probability of 'defect' that each picture was given."""


@pytest.mark.parametrize("classes", [["defect", "good"], ["good", "defect"]])
@pytest.mark.parametrize(
    ("limit", "missed", "false_alarms", "words"),
    [
        (5, 3, 0, "misses 2 in 100 'defect' pictures, and raises 0 false alarms in 100 'good'"),
        (1, 2, 1, "misses 1 in 100 'defect' pictures, and raises 2 false alarms"),
        (0.5, 1, 4, "misses 0.5 in 100 'defect' pictures, and raises 8 false alarms"),
        (0, 1, 4, "misses 0.5 in 100"),
    ],
)
def test_the_fewest_false_alarms_within_a_limit(
    classes, limit, missed, false_alarms, words, monkeypatch
):
    names = ["defect"] * len(DEFECTS) + ["good"] * len(GOOD)
    defect = np.float32(DEFECTS + GOOD)
    probabilities = np.column_stack([defect if c == "defect" else 1 - defect for c in classes])
    examples = [Example("", "", classes.index(name), False) for name in names]
    exams = {"validation": Exam("validation", "", examples, probabilities, None)}
    monkeypatch.setattr(threshold, "own_exam", lambda run, split: exams[split])
    chosen = threshold.choose(SimpleNamespace(classes=classes), "defect", limit)
    assert (chosen.missed, chosen.false_alarms) == (missed, false_alarms)
    assert chosen.misses_at_most(limit) == (limit > 0)
    assert words in chosen.sentence
