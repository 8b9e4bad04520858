import numpy as np
import pytest

from classifier.core.threads import no_progress
from classifier.data.checks.fingerprints import Search
from classifier.data.checks.quality import Quality
from classifier.data.store.records import ImageRecord

IMAGE = ImageRecord(0, "", "", 0, 0, 32, 32, "RGB", Quality(True, 255, 255, 1))


def candidates_of(fingerprints):
    search = Search([IMAGE] * len(fingerprints), list(fingerprints))
    return search.candidates(range(len(fingerprints)), no_progress)


@pytest.mark.slow
def test_a_mirrored_copy_is_proposed_in_a_set_of_any_size():
    for size in (*range(2, 40), 1000, 1001):
        fingerprints = np.random.default_rng(size).integers(0, 256, (size, 32, 32, 3), np.uint8)
        fingerprints[-1] = fingerprints[0, ::-1]
        assert candidates_of(fingerprints).turned[0, size - 1].mirrored


@pytest.mark.parametrize("size", [10, 1100])
def test_identical_fingerprints_are_a_crowd(size):
    fingerprint = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    assert candidates_of([fingerprint] * size).spacing.max() < 0.001


def test_the_search_is_repeatable():
    random = np.random.default_rng(0)
    scene = random.integers(0, 200, (32, 32, 3))
    shots = (scene + random.integers(0, 56, (3000, 32, 32, 3))).astype(np.uint8)
    first, second = (candidates_of(shots).upright for _ in range(2))
    assert first == second != {}
