import io
import shutil

import pytest

import classifier
from classifier.core.errors import DatasetError
from classifier.data.importing import create_empty
from classifier.data.sources.opening import open_uploads
from classifier.data.store import bursts
from classifier.data.store.editing import Editor
from tests.builders import copy_of, encoded, noise
from tests.test_cli import cli


def add(dataset, label, names, **other_files):
    files = {name: encoded(noise(name)) for name in names} | other_files
    with open_uploads((name, io.BytesIO(content)) for name, content in files.items()) as source:
        return Editor(dataset).add_images(source, label)


def sizes(dataset):
    return {name: len(dataset.snapshot.by_class[name]) for name in dataset.classes}


def test_edits_persist_undo_in_order_and_leave_the_source_alone(shapes, shapes_folder):
    source_before = {path: path.read_bytes() for path in shapes_folder.rglob("*.png")}
    editor, crosses = classifier.edit(shapes), shapes.snapshot.by_class["cross"]
    steps = [
        (lambda: editor.relabel(crosses[:5], " DISC "), {"cross": 45, "disc": 55, "frame": 50}),
        (lambda: editor.exclude(crosses[5:15]), {"cross": 35, "disc": 55, "frame": 50}),
        (lambda: editor.restore(crosses[5:7]), {"cross": 37, "disc": 55, "frame": 50}),
        (lambda: editor.rename_class("cross", "Cross"), {"Cross": 37, "disc": 55, "frame": 50}),
        (lambda: editor.rename_class("frame", "disc"), {"Cross": 37, "disc": 105}),
        (lambda: add(shapes, "猫", ["1.png", "2.png"]), {"Cross": 37, "disc": 105, "猫": 2}),
        (lambda: editor.remove_class("disc"), {"Cross": 37, "猫": 2}),
        (lambda: editor.resplit(seed=3), {"Cross": 37, "猫": 2}),
    ]
    states = []
    for step, expected in steps:
        states.append(shapes.contents)
        step()
        assert sizes(classifier.load_dataset(shapes.id)) == expected
        assert (
            shapes.counts["validation"].keys() == shapes.counts["train"].keys() == expected.keys()
        )
    for state in reversed(states):
        editor.undo()
        assert shapes.contents == state
    with pytest.raises(DatasetError, match="no edit to undo"):
        editor.undo()
    assert {path: path.read_bytes() for path in shapes_folder.rglob("*.png")} == source_before


def test_undo_refuses_a_stale_version_and_redo_lasts_until_the_next_edit(shapes):
    editor, states = Editor(shapes), [shapes.contents]
    editor.exclude(shapes.images("train")[:1])
    seen = shapes.version
    states.append(shapes.contents)
    add(shapes, "disc", ["new.png"])
    states.append(shapes.contents)
    with pytest.raises(DatasetError, match="edited somewhere else"):
        editor.undo(seen)
    for step, state in [(editor.undo, 1), (editor.undo, 0), (editor.redo, 1), (editor.redo, 2)]:
        step(shapes.version)
        assert shapes.contents == states[state]
    assert shapes.pack.read(shapes.contents.images[-1]) == encoded(noise("new.png"))
    editor.undo()
    editor.undo()
    editor.add_class("other")  # As many edits as when it was seen, but not the same one.
    with pytest.raises(DatasetError, match="edited somewhere else"):
        editor.undo(seen)
    with pytest.raises(DatasetError, match="no undone edit"):
        editor.redo()


def test_moving_an_excluded_image_restores_it_to_its_split(shapes):
    image = shapes.images("validation")[0]
    Editor(shapes).exclude([image])
    Editor(shapes).relabel([image], "frame")
    moved = shapes.contents.images[image.id]
    assert (moved.label, moved.excluded, moved.split) == ("frame", False, "validation")


def test_taught_images_always_train_and_teaching_again_relabels(shapes):
    def teach(label, files):
        with open_uploads((name, io.BytesIO(content)) for name, content in files.items()) as source:
            assert Editor(shapes).teach(source, label) == []

    before = shapes.contents.images
    photos = {f"{n}.png": encoded(noise(n)) for n in range(12)}
    for name, content in photos.items():
        teach("disc", {name: content})
    teach("frame", photos)
    assert [i.split for i in shapes.contents.images[:150]] == [i.split for i in before]
    held_out = shapes.images("test")[0]
    teach("frame", {"again.png": shapes.pack.read(held_out)})
    for seed in range(3):
        images = shapes.contents.images
        taught = [(i.label, i.split) for i in (images[held_out.id], *images[150:])]
        assert taught == [("frame", "train")] * 13
        Editor(shapes).resplit(seed=seed)


def test_the_source_is_imported_afresh_once_its_dataset_was_edited(shapes, shapes_folder):
    Editor(shapes).remove_class("disc")
    assert len(classifier.load_dataset(shapes_folder).classes) == 3


def test_a_dataset_built_by_hand(workspace):
    dataset = create_empty(workspace, "mine")
    Editor(dataset).add_class("apples")
    assert (dataset.snapshot.all_classes, dataset.classes) == (["apples"], [])
    add(dataset, "apples", [f"a{n}.png" for n in range(10)])
    with pytest.raises(DatasetError, match="at least two classes"):
        classifier.train(dataset)
    shutil.rmtree(dataset.pack.cache)
    skipped = add(dataset, "pears", ["p1.png", "p2.png", "a0.png"], bad=b"")
    assert {file.path: file.reason[:25] for file in skipped} == {
        "a0.png": "It is already in 'apples'",
        "bad": "The file is empty. Copy o",
    }
    assert dataset.counts["validation"] == {"apples": 2, "pears": 1}
    assert dataset.contents.skipped == skipped
    add(dataset, "pears", [], bad=encoded(noise("bad")))
    assert [file.path for file in dataset.contents.skipped] == ["a0.png"]
    for image in dataset.snapshot.images:
        assert dataset.pack.read(image) == encoded(noise(image.path))


def test_a_run_keeps_its_images_and_labels_through_later_edits(trained, workspace):
    run = copy_of(trained, workspace)
    dataset, examples = run.dataset(), run.examples
    editor = Editor(dataset)
    editor.exclude(dataset.images("validation"))
    editor.rename_class("cross", "disc")
    editor.resplit(validation_share=0.5)
    with pytest.warns(UserWarning, match="has changed since this run began.* train again"):
        run = classifier.resume(classifier.load_run(run.id), 1)
    assert (run.examples, run.classes) == (examples, ["cross", "disc", "frame"])
    assert run.history.curve("validation", whole=True)[-1].images == 24
    assert run.validation_accuracy >= trained.validation_accuracy


def test_the_continue_command_says_once_that_the_dataset_has_changed(trained, workspace):
    run = copy_of(trained, workspace)
    dataset = run.dataset()
    Editor(dataset).exclude(dataset.images("train")[:1])
    result = cli("continue", run.id, "--epochs", 1)
    assert (result.returncode, result.stderr.count("has changed since")) == (0, 1)
    assert f"cnn-workbench train {dataset.id} --preset cnn" in result.stderr


def test_a_tiny_burst_does_not_become_all_of_validation(workspace):
    dataset = create_empty(workspace, "camera")
    classifier.edit(dataset).add_class("wave")
    for numbers in (range(60), range(60, 63)):
        bursts.add(dataset, "wave", [encoded(noise(number)) for number in numbers])
    assert (dataset.counts["validation"], dataset.snapshot.split_facts.broken_classes) == (
        {"wave": 13},
        ["wave"],
    )
    with pytest.raises(DatasetError, match="renamed or removed"):
        bursts.add(dataset, "gone", [encoded(noise(0))])
