"""Labelling unsorted pictures with help."""

import numpy as np
import pytest
from PIL import Image

import classifier
from classifier.core.threads import no_progress
from classifier.jobs import queue
from classifier.labelling import screens
from classifier.labelling.suggestions import Suggester
from classifier.models import presets
from tests.builders import encoded, shape, write
from tests.test_cli import as_json

KINDS = ("cross", "disc", "frame")


def heap(folder, size=90):
    """Shapes whose file names say nothing. `kind_of` knows what they are."""
    random = np.random.default_rng(0)
    return {f"{folder}IMG_{n:03}.png": encoded(shape(KINDS[n % 3], random)) for n in range(size)}


def kind_of(path):
    return KINDS[int(path[-7:-4]) % 3]


def unsorted(tmp_path, size=90):
    return classifier.load_dataset(write(tmp_path / "heap", heap("", size)))


def screens_of(dataset):
    return screens.Screens(Suggester(dataset, "fast", no_progress))


def accept_rightly(dataset, images):
    screens.accept(dataset, {image.id: kind_of(image.path) for image in images})


def test_a_heap_is_labelled_with_few_fixes_and_split_soundly(bases, tmp_path):
    dataset = unsorted(tmp_path)
    helper, shown, fixes = screens_of(dataset), [], 0
    while screen := helper.next():
        assert not any(image.label for image in screen.images)
        if screen.kind == "suggestions":
            confidences = [screen.suggestions[image.id].confidence for image in screen.images]
            assert confidences == sorted(confidences, reverse=True)
            fixes += sum(kind_of(image.path) != screen.label for image in screen.images)
        accept_rightly(dataset, screen.images)
        shown.append(screen)
    assert (shown[0].kind, shown[0].label, shown[-1].kind) == ("group", None, "suggestions")
    assert fixes <= 2
    assert dataset.counts["train"] == dict.fromkeys(KINDS, 24)
    assert dataset.counts["validation"] == dict.fromkeys(KINDS, 6)

    classifier.edit(dataset).undo()
    assert screens_of(dataset).next().images == shown[-1].images
    assert helper.next(skipped={image.id for image in shown[-1].images}) is None


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_few_pictures_of_one_class_are_all_shown(bases, tmp_path, size):
    dataset = unsorted(tmp_path, size)
    helper = screens_of(dataset)
    while screen := helper.next():
        screens.accept(dataset, {image.id: "thing" for image in screen.images})
    assert len(dataset.snapshot.by_class["thing"]) == size


def test_accepting_is_one_edit_and_overwrites_no_label(tmp_path):
    dataset = unsorted(tmp_path, 6)
    screens.accept(dataset, {0: "zebra", 1: "sea lion", 2: "Sea_Lion"})
    screens.accept(dataset, {0: "ant", 3: "ant", 4: "ZEBRA"})
    labels = [image.label for image in dataset.snapshot.images]
    assert labels == ["zebra", "sea lion", "sea lion", "ant", "zebra", None]
    assert screens.classes_in_order(dataset) == ["zebra", "sea lion", "ant"]
    classifier.edit(dataset).undo()
    assert screens.classes_in_order(dataset) == ["zebra", "sea lion"]


def test_the_split_does_not_depend_on_the_order_of_labelling_until_there_is_a_run(tmp_path):
    random, files = np.random.default_rng(0), {}
    for clip in range(10):
        scene = Image.fromarray(random.integers(0, 256, (3, 4, 3), np.uint8)).resize((200, 120))
        for frame in range(10):
            view = scene.crop((4 * frame, 0, 4 * frame + 120, 120))
            files[f"IMG_{10 * clip + frame:03}.png"] = encoded(view)
    dataset = classifier.load_dataset(write(tmp_path / "clips", files))
    for frame in range(10):  # Each screen has one frame of every clip.
        screens.accept(dataset, {n: "ab"[n // 50] for n in range(frame, 99, 10)})
    images = dataset.snapshot.images[:99]
    assert all(len({i.split for i in images[n : n + 10]}) == 1 for n in range(0, 99, 10))
    assert set(dataset.counts["validation"]) == {"a", "b"}

    # Moving a whole clip to another class leaves a split that would not be made afresh.
    classifier.edit(dataset).relabel([i for i in images[:50] if i.split == "validation"], "b")
    before = [image.split for image in dataset.snapshot.images[:99]]
    queue.submit(dataset, presets.resolve("tiny", dataset, {}), "tiny")
    screens.accept(dataset, {99: "b"})
    assert [image.split for image in dataset.snapshot.images] == [*before, before[-1]]


def test_suggest_learns_from_a_few_examples_and_stores_nothing(bases, tmp_path):
    random = np.random.default_rng(1)
    examples = {f"{k}/{n}.png": encoded(shape(k, random)) for k in KINDS for n in range(4)}
    folder = write(tmp_path / "few", examples | heap("unsorted/", 30))
    found = as_json("suggest", folder)
    assert len(found) == 30
    assert sum(each["label"] == kind_of(each["path"]) for each in found) >= 28
    confidences = [each["confidence"] for each in found]
    assert confidences == sorted(confidences, reverse=True)
    assert 1 / 3 < confidences[-1] < confidences[0] < 1
    dataset = classifier.load_dataset(folder)
    assert len(dataset.images(None)) == 30
    assert [each.path for each in classifier.suggest(dataset)] == [each["path"] for each in found]


def test_suggest_says_what_it_lacks(tmp_path, shapes):
    assert classifier.suggest(shapes) == []
    with pytest.raises(classifier.WorkbenchError, match="two or more classes"):
        classifier.suggest(unsorted(tmp_path, 4))
    with pytest.raises(classifier.WorkbenchError, match="'cnn' has none"):
        classifier.suggest(shapes, "cnn")
