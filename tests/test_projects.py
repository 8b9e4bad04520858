import json
import subprocess
import zipfile

import numpy as np
import pytest

import classifier
from benchmarks.harness import COMMAND
from classifier.core.errors import DatasetError, StorageError, WorkbenchError
from classifier.data.importing import create_empty
from classifier.data.store import bursts
from classifier.data.store.dataset import list_datasets
from classifier.exporting.web import looks
from tests.builders import copy_of, encoded, noise


@pytest.fixture
def project(trained, tmp_path):
    classifier.save_project(trained.dataset(), tmp_path / "shapes.cnnproject")
    return tmp_path / "shapes.cnnproject"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in change(files).items():
            archive.writestr(name, content)
    return path


def test_a_project_opens_whole_elsewhere(on_base, workspace, shapes_folder, tmp_path, monkeypatch):
    first = copy_of(on_base["mobilenet-v3-small"], workspace)
    classifier.edit(first.dataset()).rename_class("disc", "ball")
    second = classifier.train(first.dataset(), "fast", base="mobilenet-v3-small", name="second")
    subprocess.check_call([*COMMAND, "save", "shapes", tmp_path / "p.cnnproject"])

    monkeypatch.setenv("CNN_WORKBENCH_HOME", str(tmp_path / "elsewhere"))
    monkeypatch.delenv("CNN_WORKBENCH_BASES")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(DatasetError, match="is a project file"):
        classifier.load_dataset(tmp_path / "p.cnnproject")
    printed = json.loads(
        subprocess.check_output([*COMMAND, "open", tmp_path / "p.cnnproject", "--json"])
    )
    assert printed == {"dataset": "shapes", "runs": ["second", first.name]}
    run, photo = classifier.load_run("second"), shapes_folder / "test" / "disc" / "0.png"
    assert classifier.predict(run, photo) == classifier.predict(second, photo)
    assert (run.history, run.dataset().contents) == (second.history, second.dataset().contents)
    assert classifier.resume(run, 2).outcome.epochs == second.outcome.epochs + 2
    classifier.edit(run.dataset()).undo()
    assert run.dataset().classes == ["cross", "disc", "frame"]


def test_a_class_s_emoji_travels_with_its_project(trained, workspace, tmp_path):
    run = copy_of(trained, workspace)
    looks.set_emoji(run, "disc", "🔵")
    classifier.save_project(run.dataset(), tmp_path / "p.cnnproject")
    classifier.open_project(tmp_path / "p.cnnproject")
    assert [looks.read(each).of("disc").emoji for each in classifier.list_runs()] == ["🔵"] * 2


def test_runs_on_one_base_store_it_once(bases, shapes, tmp_path):
    runs = [classifier.train(shapes, "fast", base="mobilenet-v3-small", seed=n) for n in (1, 2)]
    classifier.save_project(shapes, tmp_path / "p.cnnproject")
    assert (
        sum(".tflite" in name for name in zipfile.ZipFile(tmp_path / "p.cnnproject").namelist())
        == 1
    )
    assert classifier.open_project(tmp_path / "p.cnnproject").name == "shapes (2)"
    assert {run.files.body(0).read_bytes() for run in classifier.list_runs()} == {
        runs[0].files.body(0).read_bytes()
    }


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def replacing(name, old, new):
    return lambda path: rewritten(
        path, lambda files: files | {name: files[name].replace(old, new, 1)}
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged or cut short"),
        (flip_a_byte, "damaged or cut short"),
        (replacing("project.json", b'"format":1', b'"format":2'), "newer CNN Workbench"),
        (replacing("dataset/contents.json", b'"format":1', b'"format":2'), "newer CNN Workbench"),
        (replacing("project.json", b'"dataset/images.pack":', b'"../../images.pack":'), "damaged"),
        (replacing("dataset/contents.json", b'"digest":"', b'"digest":"../'), "damaged"),
        (
            lambda path: rewritten(path, lambda _: {"labels.txt": "a", "model.tflite": ""}),
            "a model export",
        ),
        (lambda path: path.write_bytes(b"\x1c\0\0\0TFL3"), "a model export"),
        (lambda path: path.write_text("hello"), "not a project file"),
    ],
)
def test_a_bad_file_says_which_fault_and_leaves_nothing(spoil, message, project, workspace):
    spoil(project)
    with pytest.raises(DatasetError, match=message):
        classifier.open_project(project)
    assert (
        list_datasets(workspace),
        classifier.list_runs(),
        [*(workspace.root / "scratch").iterdir()],
    ) == ([], [], [])


def test_a_pickle_in_a_project_is_never_loaded(project, shapes_folder, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.savez(tmp_path / "trap.npz", np.array([Trap()]))
    trap = (tmp_path / "trap.npz").read_bytes()
    classifier.open_project(
        rewritten(project, lambda files: files | {n: trap for n in files if n.endswith(".npz")})
    )
    with pytest.raises(WorkbenchError, match="damaged"):
        classifier.predict(classifier.list_runs()[0], shapes_folder / "test")
    assert not (tmp_path / "sprung").exists()


def test_saving_never_replaces_another_kind_of_file(trained, project, tmp_path):
    classifier.save_project(trained.dataset(), project)
    (photo := tmp_path / "photo.jpg").write_bytes(b"mine")
    with pytest.raises(StorageError, match="not a project file"):
        classifier.save_project(trained.dataset(), photo)
    assert photo.read_bytes() == b"mine"


def test_deleted_frames_stay_out_of_a_project(workspace, tmp_path):
    dataset, frames = create_empty(workspace, "camera"), [encoded(noise(n)) for n in range(5)]
    classifier.edit(dataset).add_class("wave")
    bursts.add(dataset, "wave", frames[:4])
    classifier.edit(dataset).exclude(dataset.contents.images[1:2])
    bursts.add(dataset, "wave", frames[4:])
    classifier.edit(dataset).undo()
    classifier.save_project(dataset, tmp_path / "p")
    assert [frame in (tmp_path / "p").read_bytes() for frame in frames] == [
        True,
        False,
        True,
        True,
        False,
    ]
    opened = classifier.open_project(tmp_path / "p")
    classifier.edit(opened).undo()
    assert [opened.pack.read(image) for image in opened.contents.images] == [
        frames[0],
        *frames[2:4],
    ]
