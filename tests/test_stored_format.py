"""What was stored in format 1 must keep opening. Never make `format-1.zip` again."""

import shutil
from pathlib import Path

import pytest

import classifier


def test_a_format_1_workspace_opens_predicts_continues_and_undoes(workspace, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), workspace.root)
    dataset, run = classifier.load_dataset("shapes"), classifier.load_run("stored")
    assert (dataset.classes, run.state, run.outcome.epochs) == (["disc", "ring"], "finished", 10)

    (photo := tmp_path / "photo.png").write_bytes(dataset.pack.read(dataset.images("test")[0]))
    assert classifier.predict(run, photo)[0].probabilities == pytest.approx(
        {"disc": 0.71, "ring": 0.29}, abs=1e-3
    )
    assert classifier.resume(run, 1).outcome.epochs == 11
    classifier.edit(dataset).undo()
    assert dataset.classes == ["disc", "frame"]
