import numpy as np
import pytest

from classifier.core.errors import SettingsError
from classifier.data.store.profile import Profile
from classifier.models.augmentation import augment
from classifier.models.cnn.settings import Block, CnnSettings, Dense
from classifier.models.kinds import design
from classifier.models.layers import check_memory
from classifier.models.presets import PRESETS
from classifier.models.pretrained.settings import PretrainedSettings
from ui.train.settings_form import SECTIONS


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epochs": 0}, "'epochs' can't be 0. Choose a whole number from 1 to 1,000"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"learning_rate": float("nan")}, "'learning_rate' can't be nan"),
        ({"blocks": [{}, {"padding": "full"}]}, "'blocks 2 padding'.*Choose from same, valid"),
        ({"zoom": "a lot"}, "'zoom' can't be 'a lot'. Choose a number from 0 to 0.5"),
        ({"blocks": []}, "'blocks' takes a list of 1 to 16 layers"),
        ({"dense": [7]}, "'dense' takes a list of 0 to 4 layers"),
    ],
)
def test_bad_settings_are_explained(changes, message):
    with pytest.raises(SettingsError, match=message):
        CnnSettings().changed(changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"image_size": 8, "blocks": [{}] * 4}, "Block 4 would pool a 1x1"),
        ({"image_size": 8, "blocks": [{"kernel": 9, "padding": "valid"}]}, "Block 1 gets a 8x8"),
        ({"blocks": [{"skip": True, "padding": "valid"}]}, "Block 1 has a skip connection"),
        ({"output": "sigmoid"}, "this dataset has 3"),
        ({"image_size": 512, "head": "flatten", "dense": [{"units": 4096}]}, "too many"),
        ({"image_size": 512, "blocks": [{"filters": 1024}], "batch_size": 1024}, "GB of memory"),
    ],
)
def test_impossible_networks_are_explained(changes, message):
    settings = CnnSettings().changed(changes)
    with pytest.raises(SettingsError, match=message):
        check_memory(design(settings, 3).architecture, settings.batch_size)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("sizes", [(1, 1), (7, 7, 6), (60_000, 3), (200,) * 1000], ids=sum)
@pytest.mark.parametrize("side", [1, 28, 47, 64, 100, 4000])
def test_every_preset_fits_every_dataset(preset, sizes, side):
    settings = PRESETS[preset].settings_for(Profile(sizes, side, grey=False))
    assert design(settings, len(sizes)).architecture.shape in [(len(sizes),), (1,)]


def test_every_setting_has_help_and_a_place_in_the_form():
    assert all(
        knob.help
        for group in (CnnSettings, PretrainedSettings, Block, Dense)
        for knob in group.knobs().values()
    )
    folded = [name for _, names in SECTIONS.values() for name in names]
    assert sorted(
        [*folded, "epochs", "batch_size", "learning_rate", *CnnSettings.lists()]
    ) == sorted(CnnSettings.model_fields | PretrainedSettings.model_fields)


def copies(**changes):
    """300 augmented copies of a bright spot, 10 px right of the centre."""
    image = np.full((41, 41, 1), 60, np.uint8)
    image[19:22, 29:32] = 160
    batch = np.repeat(image[None], 300, axis=0)
    changed, orientations = augment(batch, CnnSettings().changed(changes), np.random.default_rng(0))
    assert (batch == image).all()
    return changed[..., 0].astype(float), orientations


def spots(images):
    weights, axis = images - 60, np.arange(41) - 20
    total = weights.sum(axis=(1, 2))
    return weights.sum(axis=1) @ axis / total, weights.sum(axis=2) @ axis / total


def test_each_augmentation_reaches_its_stated_limit_and_no_further():
    x, y = spots(copies(rotation=30)[0])
    assert np.abs(np.degrees(np.arctan2(y, x))).max() == pytest.approx(30, abs=1)
    x, _ = spots(copies(zoom=0.2)[0])
    assert (x.min(), x.max()) == pytest.approx((8, 12), abs=0.3)
    _, y = spots(copies(shift=0.1)[0])
    assert np.abs(y).max() == pytest.approx(4.1, abs=0.2)
    background = copies(brightness=0.5)[0][:, 0, 0]
    assert (background.min(), background.max()) == pytest.approx((30, 90), abs=1)
    spot = copies(contrast=0.5)[0][:, 20, 30]
    assert (spot.min(), spot.max()) == pytest.approx((110, 210), abs=2)
    images, orientations = copies(flip="horizontal")
    assert spots(images)[0] == pytest.approx(np.where(orientations == 1, -10, 10))
    assert set(copies(flip="both")[1]) == {0, 1, 2, 3}
    assert copies(shear=0.5)[0].std(axis=0).max() > 5
    assert copies()[0].std(axis=0).max() == 0
