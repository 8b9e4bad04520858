"""What goes wrong on Windows. Elsewhere, its refusals are imitated."""

import builtins
import subprocess
import sys
from pathlib import Path

import pytest

from classifier.core.errors import WorkbenchError, explain
from classifier.core.images import InputSpec
from classifier.core.workspace import Workspace, unopened
from classifier.data.store.dataset import Dataset, list_datasets
from classifier.models import litert
from classifier.runs.records import RunInfo
from tests.builders import copy_of, export_here


def refuse(*_):
    raise PermissionError(13, "Access is denied", "images.pack")


def test_a_dataset_is_deleted_while_a_run_has_its_pixels(shapes, workspace, monkeypatch):
    pixels = shapes.pixels([shapes.images("train")[0].digest], InputSpec(8, "rgb", "squash"))
    before = pixels.array()
    with monkeypatch.context() as windows:
        if sys.platform != "win32":
            windows.setattr(Path, "rename", refuse)
            windows.setattr("shutil.rmtree", lambda folder, ignore_errors: None)
        shapes.delete()
        assert list_datasets(workspace) == []
        assert unopened(workspace.datasets, lambda folder: Dataset(folder, workspace)) == []
    assert (pixels.array() == before).all()
    del pixels
    assert (list_datasets(workspace), list(workspace.datasets.iterdir())) == ([], [])


def test_a_document_is_read_in_the_moment_of_its_replacement(trained, monkeypatch):
    attempts = iter([refuse, refuse, Path.read_bytes])
    expected, path = trained.info, trained.files.info
    monkeypatch.setattr(Path, "read_bytes", lambda path: next(attempts)(path))
    assert RunInfo.read(path) == expected


def test_a_file_in_use_is_not_blamed_on_the_disk():
    with pytest.raises(PermissionError) as refusal:
        refuse()
    assert explain(refusal.value).startswith("'images.pack' is open in another program")


def test_a_missing_runtime_is_named(monkeypatch):
    def import_without_the_runtime(*_):
        raise ImportError("DLL load failed while importing _pywrap_litert_interpreter_wrapper")

    with pytest.raises(WorkbenchError, match=r"Visual C\+\+"), monkeypatch.context() as windows:  # noqa: PT012
        windows.setattr(builtins, "__import__", import_without_the_runtime)
        litert.Network(b"")


@pytest.mark.slow
def test_a_saved_model_is_exported_from_a_folder_with_any_name(trained, tmp_path):
    run = copy_of(trained, Workspace(tmp_path / "Zoë 猫"))
    assert export_here(run, "savedmodel", tmp_path / "out").check.agreement == 1


def test_predicting_prints_nothing_of_its_own(trained, workspace, shapes_folder):
    run = copy_of(trained, workspace)
    program = "import sys, classifier; classifier.predict(*sys.argv[1:]); sys.exit('the end')"
    words = [sys.executable, "-c", program, run.id, shapes_folder / "test"]
    assert subprocess.run(words, capture_output=True, text=True).stderr == "the end\n"
