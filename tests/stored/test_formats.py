"""What was stored in format 1 must keep opening. Never make the `format-1` files again."""

import shutil
from pathlib import Path

import pytest

import classifier
from classifier.jobs import queue
from tests.builders import export_here, train_here


@pytest.mark.parametrize("name", ["format-1.zip", "format-1.cnnproject"])
def test_format_1_opens_predicts_exports_continues_and_undoes(name, workspace, tmp_path):
    if (stored := Path(__file__).with_name(name)).suffix == ".zip":
        shutil.unpack_archive(stored, workspace.root)
    else:
        classifier.open_project(stored)
    dataset, run = classifier.load_dataset("shapes"), classifier.load_run("stored")
    assert (dataset.classes, run.state, run.outcome.epochs) == (["disc", "ring"], "finished", 10)
    (photo := tmp_path / "photo.png").write_bytes(dataset.pack.read(dataset.images("test")[0]))
    [prediction] = classifier.predict(run, photo)
    assert prediction.probabilities == pytest.approx({"disc": 0.967, "ring": 0.033}, abs=1e-3)
    assert prediction.nearest[0].path == "train/disc/0.png"
    assert classifier.evaluate(run).accuracy == run.test_accuracy
    assert export_here(run, "tflite", tmp_path / "export").check.agreement == 1
    queue.resume(run, 1)
    assert train_here(run).outcome.epochs == 11
    classifier.edit(dataset).undo()
    assert dataset.classes == ["disc", "frame"]
