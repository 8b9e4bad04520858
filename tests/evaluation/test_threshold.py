"""A two-class threshold in a user's words."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

from classifier.evaluation import threshold
from classifier.evaluation.metrics import Evaluation
from classifier.inference.scoring import ScoredImages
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
    splits = {"validation": ScoredImages("validation", "", examples, probabilities, None)}
    monkeypatch.setattr(threshold, "score_split", lambda run, split: splits[split])
    chosen = threshold.choose(SimpleNamespace(classes=classes), "defect", limit)
    assert (chosen.missed, chosen.false_alarms) == (missed, false_alarms)
    assert chosen.misses_at_most(limit) == (limit > 0)
    assert words in chosen.sentence


@pytest.mark.parametrize("positive", [0, 1])
def test_the_curves_are_scikit_learn_s_also_with_ties(positive):
    random = np.random.default_rng(0)
    second = random.random(200, np.float32).round(1)
    labels = (random.random(200) < second).astype(int)
    probabilities = np.column_stack([1 - second, second])
    examples = [Example("", "", label, False) for label in labels.tolist()]
    result = Evaluation(ScoredImages("test", "", examples, probabilities, None), ["a", "b"], 0.5)
    curves, given = (
        result.curves_for("ab"[positive]),
        (labels == positive, probabilities[:, positive]),
    )
    false_alarms, recall, _ = metrics.roc_curve(*given, drop_intermediate=False)
    assert curves.false_alarms == pytest.approx(false_alarms)
    assert curves.recall == pytest.approx(recall)
    assert curves.precision == pytest.approx(metrics.precision_recall_curve(*given)[0][::-1])
    assert curves.roc_auc == pytest.approx(metrics.roc_auc_score(*given))
    assert curves.average_precision == pytest.approx(metrics.average_precision_score(*given))
