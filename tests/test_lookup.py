"""What a name or a path means, and mistakes in calling the package."""

import io
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import classifier
from benchmarks.harness import COMMAND, ROOT
from classifier import cli
from classifier.core.threads import no_progress
from classifier.data.importing import StagedImport
from classifier.data.layout.choices import Choices
from classifier.data.sources import opening
from classifier.data.store.dataset import list_datasets
from classifier.data.store.records import SplitPlan
from classifier.models import presets
from classifier.runs.examples import choose_examples
from tests.builders import copy_of, in_folders, write


def save(data, file):
    command = [*COMMAND, "save", data, file, "--json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


def test_a_name_means_the_edited_dataset_until_its_folder_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("pets", in_folders("cat", "dog"))
    classifier.edit(classifier.load_dataset("pets")).rename_class("cat", "lynx")
    assert classifier.load_dataset("pets").classes == ["dog", "lynx"]
    assert classifier.load_dataset("./pets").classes == ["cat", "dog"]
    write("pets", in_folders("bird"))
    assert classifier.load_dataset("pets").classes == ["bird", "cat", "dog"]


@pytest.mark.parametrize("uploaded", [False, True])
def test_a_dataset_that_the_app_imported_is_the_one_that_python_loads(
    uploaded, workspace, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    folder = write(Path("photos"), in_folders("cat", "dog"))
    uploads = [(path.as_posix(), io.BytesIO(path.read_bytes())) for path in folder.glob("*/*")]
    with opening.open_uploads(uploads) if uploaded else opening.open_path(folder) as source:
        staged = StagedImport(workspace, source, no_progress)
    dataset = staged.commit("photos", Choices(), SplitPlan())
    classifier.edit(dataset).rename_class("cat", "lynx")
    assert classifier.load_dataset("photos").classes == ["dog", "lynx"]


def test_the_command_asks_once_and_remembers_the_answer(tmp_path, capsys):
    folder = str(write(tmp_path / "pets", in_folders("mon/cat", "mon/dog", "tue/cat", "tue/dog")))
    with pytest.raises(SystemExit, match=r"train: cat 4, dog 4\)\n +--labels-from inner-folders"):
        cli.main(["check", folder, "--json"])
    outer, inner = json.loads(capsys.readouterr().out)["readings"]
    assert (outer["classes"], inner["classes"]) == (["mon", "tue"], ["cat", "dog"])
    cli.main(["check", folder, *inner["flags"]])
    assert classifier.load_dataset(folder).name == "pets"
    assert classifier.load_dataset(folder, validation_share=0.5).classes == ["cat", "dog"]
    assert classifier.load_dataset(folder, **outer["choices"]).classes == ["mon", "tue"]


def test_simultaneous_imports_make_one_dataset(shapes_folder, workspace):
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(classifier.load_dataset, [shapes_folder] * 4))
    assert {dataset.name for dataset in (*loaded, *list_datasets(workspace))} == {"shapes"}


def test_saving_never_imports_afresh(trained, workspace, shapes_folder, tmp_path):
    run = copy_of(trained, workspace)
    classifier.edit(run.dataset()).resplit(seed=1)
    assert save(shapes_folder, tmp_path / "new" / "p") == {"dataset": "shapes", "runs": [run.name]}
    run.dataset().rename("fashion-mnist")  # Also a sample's name.
    assert save("fashion-mnist", tmp_path / "p")["runs"] == [run.name]


def test_a_test_image_that_copies_a_validation_image_has_leaked(tmp_path):
    folder = write(tmp_path / "data", in_folders("train/a", "train/b", "val/a", "val/b"))
    shutil.copytree(folder / "val", folder / "test")
    dataset = classifier.load_dataset(folder)
    splits = choose_examples(dataset, presets.resolve("tiny", dataset, {})).splits
    leaked = {split: sum(example.leaked for example in splits[split]) for split in splits}
    assert leaked == {"train": 0, "validation": 0, "test": 4}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run, folder: classifier.inspect(folder, labels_from="names"), "file-names"),
        (lambda run, folder: classifier.load_dataset(folder, validation_share="20%"), "as 0.2"),
        (lambda run, folder: classifier.load_dataset("shapes", labels_from="table"), "already"),
        (lambda run, folder: classifier.evaluate(run, folder, split="test"), "not both"),
        (lambda run, folder: classifier.resume("nothing", 1), "nothing"),
        (lambda run, folder: run.dataset().images("val"), "validation"),
    ],
)
def test_a_mistaken_call_is_explained(trained, workspace, shapes_folder, call, message):
    with pytest.raises(classifier.WorkbenchError, match=message):
        call(copy_of(trained, workspace), shapes_folder)


def test_a_workspace_takes_a_typed_path(tmp_path):
    assert classifier.list_runs(workspace=classifier.Workspace(str(tmp_path))) == []
