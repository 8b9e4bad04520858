"""The expected duration, and fitting a run to a time budget. No test here reads a clock."""

from itertools import pairwise

import pytest

import classifier
from classifier.core.errors import SettingsError
from classifier.data.store.profile import Profile
from classifier.jobs import budget
from classifier.jobs.estimates import corrected_estimate, expected_seconds
from classifier.models import presets
from classifier.models.kinds import design
from classifier.models.pretrained.bases.catalog import SIGLIP
from classifier.runs import events
from tests.builders import copy_of


@pytest.fixture(autouse=True)
def _reference_computer(monkeypatch):
    monkeypatch.setattr("classifier.core.hardware.core_speed", lambda: 1.0)
    monkeypatch.setattr("classifier.core.hardware.usable_cores", lambda: 2)


@pytest.mark.parametrize(
    ("preset", "profile", "measured"),
    [
        ("classic-monkeys", Profile((88,) * 10, 300, False), 0.044),
        ("classic-rps", Profile((672,) * 3, 300, False), 0.0905),
        ("cnn", Profile((88,) * 10, 300, False), 0.0113),
        ("cnn", Profile((4000,) * 10, 32, False), 0.049),
        ("tiny", Profile((480,) * 10, 28, True), 0.0021),
    ],
)
def test_the_estimate_is_within_a_factor_of_two_of_measured_steps(
    preset, profile, measured, monkeypatch
):
    """Seconds a step, as in the performance guide, on two cores with bfloat16 and this speed."""
    monkeypatch.setattr("classifier.core.hardware.core_speed", lambda: 1.5)
    monkeypatch.setattr("classifier.core.hardware.has_bfloat16", lambda: True)
    monkeypatch.setattr("classifier.models.cnn.recipes.has_bfloat16", lambda: True)
    settings = presets.PRESETS[preset].settings_for(profile)
    step = design(settings, profile.classes).epoch_seconds(100 * settings.batch_size, 0) / 100
    assert measured / 2 < step < measured * 2


@pytest.mark.parametrize(
    ("core_speed", "has_8_bit_products", "measured"), [(1.5, True, 0.057), (0.31, False, 1.1)]
)
def test_siglip_s_estimate_allows_for_a_processor_that_gains_nothing_from_8_bits(
    core_speed, has_8_bit_products, measured, monkeypatch
):
    """Seconds for one image on one core, on the two computers of the performance guide."""
    monkeypatch.setattr("classifier.core.hardware.core_speed", lambda: core_speed)
    monkeypatch.setattr("classifier.core.hardware.has_8_bit_products", lambda: has_8_bit_products)
    assert measured / 2 < SIGLIP.core_seconds < measured * 2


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
