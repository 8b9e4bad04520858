"""Real training, in real workers."""

import csv
import io
import shutil

import numpy as np
import pytest

import classifier
from classifier.core.errors import RunError
from classifier.jobs import admission, queue
from classifier.jobs.workers import LocalLauncher
from classifier.models import presets
from classifier.runs.events import History
from classifier.runs.run import worker_process
from tests.builders import QUICK, copy_of, train_here, wait_for, write_shapes

ENDLESS = QUICK | {"epochs": 1000, "image_size": 64, "schedule": "constant"}


def epochs_of(run, split="validation"):
    return run.history.curve(split, whole=True)


def submit(dataset, **changes):
    return queue.submit(dataset, presets.resolve("cnn", dataset, changes), "cnn")


@pytest.fixture(autouse=True)
def _end_workers(workspace):
    yield
    for run in queue.active_runs(workspace):
        queue.delete(run)


def test_a_run_learns_and_keeps_its_best_epoch(trained):
    assert (trained.state, trained.outcome.epochs) == ("finished", 12)
    assert trained.test_accuracy > 0.8
    assert [(p.epoch, p.images) for p in epochs_of(trained)] == [(n, 24) for n in range(1, 13)]
    best = max(epochs_of(trained), key=lambda point: (point.accuracy, -point.loss))
    assert (trained.manifest.epoch, trained.validation_accuracy) == (best.epoch, best.accuracy)
    assert trained.history.curve("train")[0].epoch < 1


def test_predicting_a_validation_file_repeats_the_evaluation(trained, shapes_folder):
    examples = trained.examples.splits["validation"]
    predictions = classifier.predict(trained, *(shapes_folder / e.path for e in examples))
    probabilities = np.array([list(p.probabilities.values()) for p in predictions], np.float32)
    assert np.array_equal(probabilities, np.load(trained.files.scores)["validation"])
    # Training's own figure matches these unchanged files, so validation was not augmented.
    loss = -np.log(probabilities[range(24), [example.label for example in examples]]).mean()
    assert epochs_of(trained)[int(trained.manifest.epoch) - 1].loss == pytest.approx(loss, rel=0.05)


def test_a_seed_repeats_a_run_whatever_the_test_images_are(trained, shapes_folder, tmp_path):
    folder = shutil.copytree(shapes_folder, tmp_path / "swapped")
    for old, new in (("disc", "spare"), ("cross", "disc"), ("spare", "cross")):
        (folder / "test" / old).rename(folder / "test" / new)
    again = classifier.train(folder, **QUICK)
    assert again.files.body(0).read_bytes() == trained.files.body(0).read_bytes()
    assert epochs_of(again) == epochs_of(trained)
    assert again.test_accuracy < 0.5


def test_a_continued_run_still_learns(shapes):
    run = classifier.train(shapes, **QUICK | {"epochs": 1, "seed": 5})
    before = epochs_of(run)
    classifier.resume(run, 10)
    after = epochs_of(run)
    assert (after[:1], len(after), run.outcome.epochs) == (before, 11, 11)
    assert after[-1].loss < 0.7 * before[0].loss
    assert run.manifest.epoch > 1


def test_stop_keeps_the_best_model_and_the_queue_moves_on(shapes, workspace, monkeypatch):
    monkeypatch.setattr("classifier.jobs.workers.usable_cores", lambda: 2)
    first = submit(shapes, **ENDLESS)
    second = submit(shapes, **ENDLESS | {"target_accuracy": 0.6, "training_share": 0.5})
    queue.advance(workspace, LocalLauncher())
    assert (first.state, second.state) == ("running", "queued")
    assert queue.activity(second, second.history)[0].startswith(
        "Waiting in the queue: 1 ahead, about"
    )
    wait_for(lambda: first.history.epochs >= 3)
    queue.stop(first)
    wait_for(lambda: first.state == "stopped")
    assert first.validation_accuracy == pytest.approx(
        max(p.accuracy for p in epochs_of(first)), abs=0.05
    )

    queue.advance(workspace, LocalLauncher())
    wait_for(lambda: second.state == "finished")
    *earlier, last = epochs_of(second)
    assert last.accuracy >= 0.6 > max((point.accuracy for point in earlier), default=0)
    assert {point.images for point in epochs_of(second, "train")} == {48}


def test_early_stopping_waits_for_its_patience(shapes):
    changes = {
        "early_stopping": True,
        "patience": 2,
        "monitor": "loss",
        "image_size": 24,
        "keep": "last",
    }
    run = train_here(shapes, **ENDLESS | changes)
    losses = [point.loss for point in epochs_of(run)]
    assert run.manifest.epoch == np.argmin(losses) + 1 == len(losses) - 2
    assert "Ended early" in run.outcome.message


def test_a_killed_worker_shows_as_such_and_the_run_continues(shapes, workspace):
    run = submit(shapes, **ENDLESS)
    queue.advance(workspace, LocalLauncher())
    wait_for(lambda: run.history.epochs >= 3)
    worker_process(run.job.worker).kill()
    wait_for(lambda: run.state == "interrupted")
    assert "Continue the run" in run.outcome.message
    classifier.resume(run, 2)
    assert run.state == "finished"
    assert [point.epoch for point in epochs_of(run)] == list(range(1, run.outcome.epochs + 1))
    assert run.outcome.epochs >= 3


def test_a_diverged_loss_says_what_to_try(shapes):
    changes = {"learning_rate": 10, "optimizer": "sgd", "blocks": [{"batch_norm": False}]}
    with pytest.raises(RunError, match="learning rate ten times smaller"):
        classifier.train(shapes, "classic-monkeys", image_size=32, **changes)
    [run] = classifier.list_runs()
    assert run.state == "diverged"
    with pytest.raises(RunError, match="lower learning rate"):
        classifier.resume(run, 1)


def test_the_queue_is_bounded_and_a_waiting_run_can_be_stopped(shapes):
    runs = [submit(shapes) for _ in range(admission.MAX_WAITING)]
    with pytest.raises(RunError, match="already waiting"):
        submit(shapes)
    queue.stop(runs[0])
    assert (runs[0].state, submit(shapes).name) == ("stopped", "cnn (9)")


def test_deleting_a_run_ends_its_worker(shapes, workspace):
    run = submit(shapes, **ENDLESS)
    queue.advance(workspace, LocalLauncher())
    worker = run.job.worker
    queue.delete(run)
    assert (worker_process(worker), classifier.list_runs()) == (None, [])


def test_a_run_predicts_after_its_dataset_is_deleted(trained, workspace, shapes_folder):
    run = copy_of(trained, workspace)
    run.dataset().delete()
    run.rename("mine")
    assert len(classifier.predict("mine", shapes_folder / "test")) == 30
    with pytest.raises(RunError, match="was deleted"):
        classifier.resume(run, 1)


@pytest.mark.slow
def test_the_default_learns_classes_that_are_mirror_images(tmp_path):
    run = train_here(
        classifier.load_dataset(
            write_shapes(tmp_path / "arrows", ("left", "right"), train=30, test=30)
        )
    )
    assert run.settings.flip == "horizontal"
    assert run.test_accuracy >= 0.95


def test_the_log_survives_a_torn_line_and_exports_as_csv(trained, tmp_path):
    log = tmp_path / "events.jsonl"
    log.write_bytes(trained.files.events.read_bytes() + b'\n{"event": "poi')
    rows = list(csv.DictReader(io.StringIO(History.read(log).to_csv().decode("utf-8-sig"))))
    assert [float(row["loss"]) for row in rows] == [point.loss for point in trained.history.points]
