"""Whatever breaks, there is a clear message or a recovery, and no stored work is lost."""

import shutil
import subprocess

import numpy as np
import psutil
import pytest

import classifier
from benchmarks.harness import COMMAND, Server
from classifier.core.errors import WorkbenchError
from classifier.core.images import InputSpec
from classifier.data.store.dataset import list_datasets
from classifier.exporting import exports
from classifier.jobs import queue
from classifier.jobs.workers import LocalLauncher
from classifier.models import presets
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import SMALL
from classifier.runs.run import worker_process
from tests.builders import (
    QUICK,
    copy_of,
    encoded,
    export_here,
    has_ended,
    in_folders,
    noise,
    spare_workers,
    train_here,
    wait_for,
    write,
)


def spoil(path):
    """In place, and to the same size, which is the hardest damage to notice."""
    content = path.read_bytes()
    middle = len(content) // 2
    with path.open("r+b") as stream:
        stream.seek(middle)
        stream.write(bytes(byte ^ 1 for byte in content[middle:][:999]))


def with_no_room(*words, most_bytes):
    """To a process that may write no larger a file, the disk is full."""
    resource = pytest.importorskip("resource", reason="Windows can't limit a file's size")
    return subprocess.run(
        [*COMMAND, *map(str, words)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes)),
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("stage", "preset", "changes"),
    [
        ("Starting", "fast", {}),
        ("Extracting features", "fast", {"base": "efficientnet-b0", "zoom": 0.1}),
        ("Saving", "cnn", QUICK),
    ],
)
def test_a_worker_is_killed_before_or_after_training(stage, preset, changes, bases, shapes):
    run = queue.submit(shapes, presets.resolve(preset, shapes, changes), preset)
    queue.advance(run.workspace, LocalLauncher())
    wait_for(lambda: (now := run.history.stage) and now.task.startswith(stage), pause=0.005)
    worker_process(run.job.worker).kill()
    wait_for(lambda: run.state == "interrupted")
    assert "Continue the run" in run.outcome.message
    queue.resume(run, 10)
    assert train_here(run).test_accuracy >= 0.8


def test_an_export_s_worker_is_killed(trained, workspace):
    run, before = copy_of(trained, workspace), set(psutil.Process().children())

    def kill_it(task, done, total):
        if task.startswith("Writing"):
            [worker] = set(psutil.Process().children()) - before
            worker.kill()

    with pytest.raises(WorkbenchError, match=r"was killed.*Try again"):
        exports.make(run, "tflite", kill_it)
    assert exports.existing(run, "tflite") is None


def test_a_killed_server_leaves_no_worker(workspace):
    with Server(workspace.root) as server:
        spares = spare_workers(server)
        server.process.kill()
    wait_for(lambda: all(map(has_ended, spares)))


def test_a_killed_import_is_cleared_away_by_the_next(workspace, shapes_folder):
    with subprocess.Popen([*COMMAND, "check", "fashion-mnist"]) as importing:
        wait_for(lambda: any(workspace.root.glob("scratch/*/images.pack")), pause=0.005)
        importing.kill()
    classifier.load_dataset(shapes_folder)
    assert [dataset.name for dataset in list_datasets(workspace)] == ["shapes"]
    assert not any(workspace.root.glob("scratch/*"))


def test_a_full_disk_loses_nothing(trained, workspace, shapes_folder, tmp_path):
    run, project = copy_of(trained, workspace), tmp_path / "shapes.cnnproject"
    classifier.save_project(run.dataset(), project)

    def stored():
        photos = classifier.predict(run, shapes_folder / "test")
        return photos, run.dataset().contents, project.read_bytes(), len(list_datasets(workspace))

    before = stored()
    for words in (
        ("check", "fashion-mnist"),
        ("train", "shapes", "--validation-share", 0.4),
        ("save", "shapes", project),
        ("open", project),
        ("continue", run.id, "--epochs", 1),
    ):
        result = with_no_room(*words, most_bytes=25_000)
        assert result.returncode == 1
        assert "disk" in result.stderr.splitlines()[-1]
        assert stored() == before
    queue.resume(run, 1)
    assert train_here(run).state == "finished"


def test_a_damaged_base_is_made_again_for_a_run_and_for_its_predictions(
    fetched_bases, workspace, shapes, shapes_folder
):
    shutil.copytree(fetched_bases / SMALL.name, workspace.bases / SMALL.name)
    first = train_here(shapes, "fast", base=SMALL.name)
    for path in (BaseFiles(workspace, SMALL).body, *shapes.folder.glob("cache/*.rows")):
        spoil(path)
    second = train_here(shapes, "fast", base=SMALL.name)
    assert np.array_equal(*(np.load(run.files.scores)["test"] for run in (first, second)))
    assert classifier.predict(first, shapes_folder) == classifier.predict(second, shapes_folder)


def test_a_damaged_preview_or_export_is_made_again(trained, workspace, tmp_path):
    files = dict.fromkeys(in_folders("a", "b")) | {"a/big.png": encoded(noise(1, (1600, 1200)))}
    dataset, spec = (
        classifier.load_dataset(write(tmp_path / "d", files)),
        InputSpec(64, "rgb", "pad"),
    )
    [big] = [image for image in dataset.contents.images if image.width == 1600]
    before = dataset.pack.picture(big).tobytes(), dataset.pack.pixels(big, spec).tobytes()
    spoil(dataset.folder / "cache" / "reduced" / big.digest)
    assert (dataset.pack.picture(big).tobytes(), dataset.pack.pixels(big, spec).tobytes()) == before

    run = copy_of(trained, workspace)
    export_here(run, "tflite", tmp_path / "first")
    spoil(exports.existing(run, "tflite").folder / "model.tflite")
    assert exports.existing(run, "tflite") is None
    assert export_here(run, "tflite", tmp_path / "second").check.agreement == 1


def test_a_damaged_model_is_made_again_from_its_weights(trained, workspace, shapes_folder):
    spoil((run := copy_of(trained, workspace)).files.body(0))
    photos = shapes_folder / "test"
    assert classifier.predict(run, photos) == classifier.predict(trained, photos)


def test_a_damaged_run_is_named_and_hides_no_other(trained, workspace):
    run = copy_of(trained, workspace)
    (shutil.copytree(run.folder, workspace.runs / "0000abcd") / "run.json").write_text("{")
    listed = subprocess.run([*COMMAND, "runs"], capture_output=True, text=True, check=True)
    assert (run.id in listed.stdout, "0000abcd is damaged" in listed.stderr) == (True, True)


def test_the_source_is_moved_and_the_cache_is_deleted(shapes_folder, tmp_path):
    dataset = classifier.load_dataset(shutil.copytree(shapes_folder, tmp_path / "here"))
    (tmp_path / "here").rename(tmp_path / "there")
    shutil.rmtree(dataset.folder / "cache")
    assert train_here(dataset, **QUICK).test_accuracy > 0.8
