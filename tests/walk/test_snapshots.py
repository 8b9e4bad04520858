"""The snapshots from which a run's learning is replayed."""

from types import SimpleNamespace

import numpy as np
import pytest

import classifier
from classifier.core.arrays import read_arrays
from classifier.jobs import queue
from classifier.runs import snapshots
from classifier.training import snapshot_taker
from tests.builders import QUICK, copy_of, train_here

pytestmark = pytest.mark.slow


def test_they_run_from_the_untrained_network_to_the_last_epoch(trained):
    found, _ = snapshots.read(trained.files.snapshots)
    epochs = [snapshot.epoch for snapshot in found]
    assert epochs == sorted(set(epochs))
    assert set(range(13)) <= set(epochs)

    by_epoch, validation = (
        dict(zip(epochs, found, strict=True)),
        trained.examples.splits["validation"],
    )
    for point in trained.history.curve("validation", whole=True):
        snapshot = by_epoch[point.epoch]
        pairs = zip(snapshot.images, snapshot.guesses, strict=True)
        right = [validation[image].label == guesses[0] for image, guesses in pairs]
        assert np.mean(right) == pytest.approx(point.accuracy)
    kernel = read_arrays(trained.files.weights)[0][0]
    kept = np.array(by_epoch[trained.manifest.epoch].filters) / 1000
    np.testing.assert_allclose(kept, np.moveaxis(kernel, -1, 0), atol=6e-4)


def test_they_change_no_weight(shapes, monkeypatch):
    runs = []
    for share in (0, 1e9):
        monkeypatch.setattr(snapshot_taker, "_TIME_SHARE", share)
        runs.append(train_here(shapes, **QUICK | {"epochs": 2}))
    few, many = (len(snapshots.read(run.files.snapshots)[0]) for run in runs)
    assert few < many
    np.testing.assert_equal(*(read_arrays(run.files.weights)[0] for run in runs))


def test_they_go_on_when_a_run_continues_and_travel_in_a_project(trained, workspace, tmp_path):
    run = copy_of(trained, workspace)
    before, offset = snapshots.read(run.files.snapshots)
    with run.files.snapshots.open("ab") as log:
        log.write(b'\n{"epoch": 12.5, "ima')  # The worker was killed.
    assert snapshots.read(run.files.snapshots, offset) == ([], offset)
    queue.resume(run, 1)
    later, _ = snapshots.read(train_here(run).files.snapshots, offset)
    assert later[-1].epoch == 13

    classifier.save_project(run.dataset(), tmp_path / "a.cnnproject")
    other = classifier.Workspace(tmp_path / "other")
    classifier.open_project(tmp_path / "a.cnnproject", workspace=other)
    [opened] = classifier.list_runs(workspace=other)
    assert snapshots.read(opened.files.snapshots)[0] == before + later


def test_a_very_long_run_of_a_large_network_stays_under_the_limit(tmp_path):
    random, path, last = np.random.default_rng(0), tmp_path / "snapshots.jsonl", 10**7
    logits = 9 * random.normal(size=(128, 1000))
    learner = SimpleNamespace(
        validation=SimpleNamespace(take=list),
        logits=lambda sample: logits,
        first_kernel=random.normal(size=(11, 11, 3, 96)),
    )
    taker = snapshot_taker.SnapshotTaker(learner, path, np.arange(128), 1, range(1, last + 1))
    for step in np.unique(np.geomspace(1, last, 800).round().astype(int)):
        taker.offer(int(step), logits)
    taker.flush()
    assert snapshots.read(path)[0][-1].epoch == last
    assert path.stat().st_size < 5_000_000
