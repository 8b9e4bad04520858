import json
import shutil

import numpy as np
import pytest

import classifier
from classifier.core import images
from classifier.core.errors import StorageError
from classifier.core.images import InputSpec
from classifier.data.sources import reading
from classifier.data.sources.samples import SAMPLES
from classifier.data.store.dataset import list_datasets
from tests.builders import encoded, in_folders, noise, write

SPEC = InputSpec(16, "rgb", "squash")


def validation_paths(dataset):
    return {image.path for image in dataset.images("validation")}


def test_the_split_is_stratified_and_seeded(shapes):
    assert shapes.counts["validation"] == {"cross": 8, "disc": 8, "frame": 8}
    first, test = validation_paths(shapes), shapes.images("test")
    classifier.edit(shapes).resplit(seed=1)
    assert validation_paths(shapes) != first
    classifier.edit(shapes).resplit(seed=0)
    assert validation_paths(shapes) == first
    classifier.edit(shapes).resplit(validation_share=0.5)
    assert (shapes.counts["validation"]["disc"], shapes.images("test")) == (20, test)


@pytest.mark.slow
def test_processes_import_what_one_thread_does(tmp_path, monkeypatch):
    files = {path: encoded(noise(path)) for path in in_folders("a", "b", count=40)}
    files |= {"a/empty.png": b"", "b/page.jpg": b"<html>"}
    alone = classifier.load_dataset(write(tmp_path / "alone", files))
    monkeypatch.setattr(reading, "MIN_FILES_FOR_PROCESSES", 1)
    monkeypatch.setattr(reading, "usable_cores", lambda: 2)
    shared = classifier.load_dataset(write(tmp_path / "shared", files))
    assert (len(shared.contents.images), len(shared.contents.skipped)) == (80, 2)
    assert shared.contents == alone.contents
    assert shared.pack.path.read_bytes() == alone.pack.path.read_bytes()


def test_a_given_validation_folder_is_used_or_held_out(tmp_path):
    folder = write(tmp_path / "d", in_folders("train/a", "train/b", "val/a", "val/b", count=5))
    given_paths = set(in_folders("val/a", "val/b", count=5))
    assert validation_paths(classifier.load_dataset(folder)) == given_paths
    held_out = classifier.load_dataset(folder, hold_out=True)
    assert {image.path for image in held_out.images("test")} == given_paths
    assert held_out.counts["validation"] == {"a": 1, "b": 1}


def test_a_dataset_outlives_its_source_and_is_imported_once(tmp_path, workspace):
    folder = write(tmp_path / "pets", in_folders("cat", "dog"))
    dataset = classifier.load_dataset(folder)
    assert classifier.load_dataset(folder).id == dataset.id
    changed = classifier.load_dataset(write(folder, ["cat/new.png"]))
    assert (changed.name, len(changed.contents.images)) == ("pets (2)", 5)

    shutil.rmtree(folder)
    dataset.rename("../CON")
    reopened = classifier.load_dataset("../CON")
    first = reopened.contents.images[0]
    assert reopened.pack.read(first) == encoded(noise(first.path))
    reopened.delete()
    assert [other.id for other in list_datasets(workspace)] == [changed.id]


def test_an_interrupted_import_leaves_nothing(shapes_folder, workspace):
    def interrupt(task, done, total):
        if done == 50:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        classifier.load_dataset(shapes_folder, progress=interrupt)
    assert [path for path in workspace.root.rglob("*") if path.is_file()] == []


def test_newer_and_damaged_files_are_explained(shapes):
    path = shapes.folder / "contents.json"
    path.write_text(json.dumps({"format": 99}))
    with pytest.raises(StorageError, match="newer CNN Workbench"):
        shapes.images("train")
    path.write_text("{")
    with pytest.raises(StorageError, match="damaged"):
        shapes.images("train")


def test_pixels_are_decoded_once_and_a_damaged_cache_is_rebuilt(shapes):
    records = shapes.contents.images
    digests = [image.digest for image in records]
    expected = [images.to_pixels(images.decode(shapes.pack.read(i)).picture, SPEC) for i in records]

    def decodes_for(wanted):
        calls = []
        pixels = shapes.pixels(digests[wanted], SPEC, lambda *report: calls.append(report))
        assert np.array_equal(pixels.array(), expected[wanted])
        return len(calls)

    assert [decodes_for(part) for part in (slice(100, 150), slice(None), slice(None))] == [
        50,
        100,
        0,
    ]
    [cache] = shapes.folder.glob("cache/*-16-*.rows")
    cache.write_bytes(cache.read_bytes()[::-1])
    assert decodes_for(slice(None)) == 150
    cache.write_bytes(b"short")
    assert decodes_for(slice(None)) == 150
    shutil.rmtree(cache.parent)
    assert decodes_for(slice(None)) == 150


def test_a_large_photo_is_not_decoded_again_after_import(tmp_path):
    photo = encoded(noise(1, (1600, 1200)), "JPEG")
    files = dict.fromkeys(in_folders("a", "b")) | {"a/photo.jpg": photo}
    dataset = classifier.load_dataset(write(tmp_path / "d", files))
    [record] = [image for image in dataset.contents.images if image.width == 1600]
    dataset.pack.path.unlink()
    cached = dataset.pixels([record.digest], SPEC).array()[0]
    assert np.array_equal(cached, images.to_pixels(images.decode(photo).picture, SPEC))


@pytest.mark.slow
def test_the_bundled_sample():
    assert SAMPLES["fashion-mnist"].path.stat().st_size <= 5_000_000
    sample = classifier.load_dataset("fashion-mnist")
    sizes = [len(sample.images(split)) for split in ("train", "validation", "test", None)]
    assert (len(sample.classes), sizes) == (10, [4800, 1200, 1000, 20])
    assert "Zalando" in sample.about.credit
