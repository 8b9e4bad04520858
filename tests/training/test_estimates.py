"""The expected duration, and fitting a run to a time budget. No test here reads a clock."""

from itertools import pairwise

import pytest

import classifier
from classifier.core.errors import SettingsError
from classifier.jobs import budget
from classifier.jobs.estimates import corrected_estimate, expected_seconds
from classifier.models import presets
from classifier.models.kinds import design
from classifier.runs import events
from tests.builders import copy_of


@pytest.fixture(autouse=True)
def _reference_computer(monkeypatch):
    monkeypatch.setattr("classifier.core.hardware.core_speed", lambda: 1.0)
    monkeypatch.setattr("classifier.core.hardware.usable_cores", lambda: 2)


def test_the_estimate_takes_on_the_speed_of_an_earlier_run(trained, workspace):
    run = copy_of(trained, workspace)
    events.append(run.files.events, events.Pace(12, images_per_second=48, seconds_left=0))
    run.outcome.model_copy(update={"seconds": 24}).write(run.files.outcome)
    longer = design(run.settings.changed({"epochs": 30}), len(run.classes))
    assert corrected_estimate(run.dataset(), longer).epochs == pytest.approx(30 * 96 / 48)


@pytest.mark.slow
def test_more_time_buys_a_larger_network_and_more_epochs():
    sample = classifier.load_dataset("fashion-mnist")
    settings, budgets = presets.resolve("cnn", sample, {}), (0.2, 1, 5, 60)
    models = [design(budget.fit_to(sample, settings, minutes), 10) for minutes in budgets]
    seconds = [expected_seconds(sample, model) for model in models]
    assert seconds == pytest.approx([60 * minutes for minutes in budgets], rel=0.15)
    for less, more in pairwise(models):
        assert less.architecture.multiplications < more.architecture.multiplications
        assert less.settings.epochs < more.settings.epochs
    assert {model.input.size for model in models} <= {24, 28}


@pytest.mark.parametrize(
    ("preset", "minutes", "message"), [("fast", 1, "for an own CNN"), ("cnn", 0, "can't take 0")]
)
def test_a_budget_that_can_t_be_used_is_refused(preset, minutes, message, shapes):
    with pytest.raises(SettingsError, match=message):
        classifier.train(shapes, preset, minutes=minutes)
