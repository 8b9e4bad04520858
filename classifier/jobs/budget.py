"""Fit an own CNN's image size, width and epochs to the time that someone wants to wait."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from math import isfinite, log

from classifier.core.errors import SettingsError
from classifier.data.store.dataset import Dataset
from classifier.data.store.profile import profile_of
from classifier.jobs.estimates import corrected_estimate
from classifier.models.cnn.recipes import shift_for
from classifier.models.cnn.settings import CnnSettings
from classifier.models.kinds import design
from classifier.models.layers import check_memory
from classifier.models.settings import Settings

MAX_MINUTES = 600

_WIDTHS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4)
_SIZES = (24, 32, 48, 64, 96, 128, 160)
_NETWORK_SHARE = 0.5
"""Given four times as long, the network costs twice as much and trains for twice the epochs."""
_LEAST_TRAINING_SHARE = 0.25
"""Of the budget, even if starting and saving would take all of it."""


def check(settings: Settings, minutes: float, given: Collection[str] = ()) -> CnnSettings:
    """`given` names the settings that the user set beside the budget."""
    if not isinstance(settings, CnnSettings):
        raise SettingsError(
            "A time budget is for an own CNN: a head on a base takes as long as the base needs "
            "to see the images. Leave it out, or use the preset 'cnn'."
        )
    if not (isfinite(minutes) and 0 < minutes <= MAX_MINUTES):
        raise SettingsError(f"A run can't take {minutes:g} minutes. Choose up to {MAX_MINUTES}.")
    if clash := {"epochs", "image_size"}.intersection(given):
        raise SettingsError(f"A time budget picks '{min(clash)}' itself. Leave one of them out.")
    return settings


def fit_to(dataset: Dataset, settings: Settings, minutes: float) -> Settings:
    """The settings, changed so that a run takes about this long on this computer."""
    own = check(settings, minutes)

    def epoch_and_budget(each: CnnSettings) -> tuple[float, float]:
        estimate = corrected_estimate(dataset, design(each, len(dataset.classes)))
        budget = max(60 * minutes - estimate.other, _LEAST_TRAINING_SHARE * 60 * minutes)
        return estimate.epochs / each.epochs, budget

    epoch, budget = epoch_and_budget(own)
    wanted = epoch * (budget / (epoch * own.epochs)) ** _NETWORK_SHARE

    def misfit(each: CnnSettings) -> float:
        """It prefers the wanted cost, and then a change that size and width share evenly."""
        width = log(each.blocks[-1].filters / own.blocks[-1].filters)
        size = log(each.image_size / own.image_size)
        return abs(log(epoch_and_budget(each)[0] / wanted)) + 0.25 * (width**2 + 2 * size**2)

    chosen = min(_variants(dataset, own), key=misfit, default=own)
    epoch, budget = epoch_and_budget(chosen)
    epochs = min(max(round(budget / epoch), 1), CnnSettings.knobs()["epochs"].high)
    if budget >= 0.75 * epoch:
        shift = max(chosen.shift, shift_for(epochs)) if chosen.shift else 0
        return chosen.changed({"epochs": epochs, "shift": shift})
    share = max(round(chosen.training_share * budget / epoch, 3), 0.001)
    return chosen.changed({"epochs": 1, "training_share": share})


def _variants(dataset: Dataset, settings: CnnSettings) -> Iterator[CnnSettings]:
    """Those that can be built, and never enlarge the pictures."""
    side = profile_of(dataset).side
    for size in sorted({settings.image_size, *(size for size in _SIZES if size <= side)}):
        for width in _WIDTHS:
            with suppress(SettingsError):
                variant = settings.widened(width).changed({"image_size": size})
                model = design(variant, len(dataset.classes))
                check_memory(model.architecture, variant.batch_size)
                yield variant
