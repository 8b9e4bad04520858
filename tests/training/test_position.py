"""The `fast` preset can tell where a thing is, and ignores that where it doesn't matter."""

import shutil

import numpy as np
import pytest
from PIL import Image

import classifier
from classifier.core.threads import no_progress
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import LARGE, SPATIAL
from tests.builders import encoded, shape, train_here, write


def scene(side, random):
    """Any thing on any background, so that only its place tells the class."""
    background = Image.fromarray(random.integers(60, 200, (5, 5, 3), np.uint8))
    picture = background.resize((160, 160), Image.Resampling.BICUBIC)
    along = random.integers(5, 30) + (80 if side in ("right", "down") else 0)
    place = along, random.integers(10, 110)
    thing = shape(random.choice(["cross", "disc", "frame"]), random).resize((45, 45))
    picture.paste(thing, place if side in ("left", "right") else place[::-1])
    return picture


@pytest.mark.parametrize("sides", [("left", "right"), ("up", "down")])
def test_fast_tells_which_side_a_thing_is_on(sides, bases, tmp_path):
    random = np.random.default_rng(0)
    files = {
        f"{split}/{side}/{number}.png": encoded(scene(side, random))
        for split in ("train", "test")
        for side in sides
        for number in range(25)
    }
    run = train_here(classifier.load_dataset(write(tmp_path / "sides", files)), "fast")
    assert run.test_accuracy >= 0.95


def test_where_position_tells_nothing_the_answers_are_those_of_the_plain_base(on_base):
    plain, spatial = (np.load(on_base[base.name].files.scores) for base in (LARGE, SPATIAL))
    assert spatial["test"] == pytest.approx(plain["test"], abs=1e-3)


def test_weights_that_another_base_has_are_not_downloaded(fetched_bases, workspace, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    plain = BaseFiles(workspace, LARGE)
    plain.folder.mkdir()
    shutil.copy(fetched_bases / LARGE.name / plain.weights.name, plain.weights)
    assert BaseFiles(workspace, SPATIAL).fetch(no_progress).samefile(plain.weights)
