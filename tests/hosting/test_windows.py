"""What goes wrong on Windows. Elsewhere, its refusals are imitated."""

import builtins
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

import classifier
from classifier.core.errors import ExportError, WorkbenchError, explain
from classifier.core.images import InputSpec
from classifier.core.workspace import Workspace, unopened
from classifier.data.store.dataset import Dataset, list_datasets
from classifier.exporting.exports import cache_folder
from classifier.jobs import queue
from classifier.jobs.workers import Worker
from classifier.models import litert
from classifier.runs.records import RunInfo
from classifier.runs.run import list_runs, unopened_runs, worker_process
from tests.builders import copy_of, export_here


def refuse(*_):
    raise PermissionError(13, "Access is denied", "images.pack")


@contextmanager
def held_open(path):
    """Windows won't delete an open file, or move a folder that holds one."""

    def unless_held(action):
        def act(subject, *rest, **options):
            facts = os.lstat(subject, dir_fd=options.get("dir_fd"))
            if any(os.path.samestat(facts, each.stat()) for each in (path, *path.parents)):
                raise PermissionError(13, "Access is denied", str(subject))
            return action(subject, *rest, **options)

        return act

    with path.open("rb"), pytest.MonkeyPatch.context() as windows:
        windows.setattr(os, "rename", unless_held(os.rename))  # Wine allows the move.
        if sys.platform != "win32":
            windows.setattr(os, "unlink", unless_held(os.unlink))
        yield


def test_a_dataset_is_deleted_while_a_run_has_its_pixels(shapes, workspace, monkeypatch):
    pixels = shapes.pixels([shapes.images("train")[0].digest], InputSpec(8, "rgb", "squash"))
    before = pixels.array()
    with monkeypatch.context() as windows:
        windows.setattr(Path, "rename", refuse)
        if sys.platform != "win32":
            windows.setattr("shutil.rmtree", lambda folder, ignore_errors: None)
        shapes.delete()
        assert list_datasets(workspace) == []
        assert unopened(workspace.datasets, lambda folder: Dataset(folder, workspace)) == []
    assert (pixels.array() == before).all()
    del pixels
    assert (list_datasets(workspace), list(workspace.datasets.iterdir())) == ([], [])


def test_a_run_is_deleted_while_its_worker_is_closing(trained, workspace):
    run = copy_of(trained, workspace)
    with held_open(run.files.log):
        queue.delete(run)
        assert run.files.log.exists()
        assert (list_runs(workspace), unopened_runs(workspace)) == ([], [])
    assert (list_runs(workspace), list(workspace.runs.iterdir())) == ([], [])


@pytest.mark.slow
def test_an_export_is_replaced_once_its_open_file_is_closed(trained, tmp_path):
    export_here(trained, "keras", tmp_path)
    whole = sorted(tmp_path.rglob("*"))
    for path in filter(Path.is_file, list(tmp_path.iterdir())):
        with held_open(path), pytest.raises(PermissionError) as refusal:
            classifier.export(trained, "keras", tmp_path)
        assert f"{path.name}' is open in another program" in explain(refusal.value)
        classifier.export(trained, "keras", tmp_path)
        assert sorted(tmp_path.rglob("*")) == whole


@pytest.mark.slow
def test_a_damaged_export_is_built_again_once_its_download_ends(trained, workspace, tmp_path):
    run = copy_of(trained, workspace)
    export_here(run, "keras", tmp_path / "first")
    (model := cache_folder(run, "keras") / "model.keras").write_bytes(b"damaged")
    with held_open(model), pytest.raises(ExportError, match="still open"):
        export_here(run, "keras", tmp_path / "second")
    assert export_here(run, "keras", tmp_path / "second").check.agreement == 1


def test_a_worker_is_told_from_a_later_process_with_its_id():
    worker = Worker(tensorflow=False)
    assert worker_process(worker.id).pid == worker.id.pid
    assert worker_process(replace(worker.id, pid=os.getpid())) is None
    worker.dismiss()
    worker.wait()
    assert worker_process(worker.id) is None


def test_a_document_is_read_in_the_moment_of_its_replacement(trained, monkeypatch):
    attempts = iter([refuse, refuse, Path.read_bytes])
    expected, path = trained.info, trained.files.info
    monkeypatch.setattr(Path, "read_bytes", lambda path: next(attempts)(path))
    assert RunInfo.read(path) == expected


def test_a_file_in_use_is_not_blamed_on_the_disk():
    with pytest.raises(PermissionError) as refusal:
        refuse()
    assert explain(refusal.value).startswith("'images.pack' is open in another program")


@pytest.mark.parametrize(
    "words",
    [
        "DLL load failed while importing _pywrap_litert_interpreter_wrapper",
        "Could not find the DLL(s) 'msvcp140_1.dll'. TensorFlow requires that these DLLs",
    ],
    ids=["python", "tensorflow"],
)
def test_a_missing_runtime_is_named(words, monkeypatch):
    def import_without_the_runtime(*_):
        raise ImportError(words)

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
