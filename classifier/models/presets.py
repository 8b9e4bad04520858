"""Named starting points. Each gives plain settings for a dataset; nothing stays automatic."""

from collections.abc import Mapping
from itertools import filterfalse
from typing import Any, get_args

from classifier.core.errors import SettingsError
from classifier.data.store.dataset import Dataset
from classifier.data.store.profile import Profile, profile_of
from classifier.models.cnn import recipes as cnn
from classifier.models.cnn import tutorials
from classifier.models.pretrained import recipes as pretrained
from classifier.models.recipe import PresetGroup
from classifier.models.settings import Settings

DEFAULT_PRESET = "cnn"

_ANY_DATASET = Profile((100, 100), side=100, grey=False)
_PHOTO_SIDE, _SMALL_SET = 64, 10_000


_EVERY_PRESET = cnn.PRESETS | pretrained.PRESETS | tutorials.PRESETS
PRESETS = {
    name: preset
    for group in get_args(PresetGroup)
    for name, preset in _EVERY_PRESET.items()
    if preset.group == group
}


def check(preset: str, changes: Mapping[str, Any]) -> Settings:
    """Catch a typing mistake before a long import. Returns the settings for a typical dataset."""
    if preset not in PRESETS:
        raise SettingsError(f"There is no preset '{preset}'. Choose from {', '.join(PRESETS)}.")
    settings = PRESETS[preset].settings_for(_ANY_DATASET)
    for name in filterfalse(settings.applies, changes):
        for other in PRESETS:
            if (theirs := PRESETS[other].settings_for(_ANY_DATASET)).applies(name):
                raise SettingsError(
                    f"'{name}' is for {theirs.kind_title}, and '{preset}' is not one. "
                    f"Leave it out, or use the preset '{other}'."
                )
    return settings.changed(changes)


def suits_fast(dataset: Dataset) -> bool:
    """A small set of photos, which a network can't learn well from scratch."""
    profile = profile_of(dataset)
    return profile.side >= _PHOTO_SIDE and profile.images <= _SMALL_SET


def resolve(preset: str, dataset: Dataset, changes: Mapping[str, Any]) -> Settings:
    """A preset's settings for a dataset, with the user's changes."""
    check(preset, changes)
    dataset.check_trainable()
    return PRESETS[preset].settings_for(profile_of(dataset)).changed(changes)
