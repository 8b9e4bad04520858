import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import classifier
from classifier.core.errors import DatasetError
from classifier.data.layout.choices import Choices
from classifier.data.layout.listing import Listing, Skipped
from classifier.data.readings.question import AmbiguousLayoutError
from classifier.data.readings.reader import Reader
from tests.builders import encoded, in_folders, noise, write

PETS = {"cat": 2, "dog": 2}


def pets(*parents):
    return in_folders(*(f"{parent}/{name}".lstrip("/") for parent in parents for name in PETS))


def readings_of(paths, **choices):
    return Reader(Listing(paths)).readings(Choices(**choices))


def layout_of(paths, **choices):
    [reading] = readings_of(paths, **choices)
    return reading.layout


@pytest.mark.parametrize(
    ("paths", "splits"),
    [
        (pets(""), ["train"]),
        (pets("a/b/c"), ["train"]),
        (pets("train"), ["train"]),
        (pets("test"), ["train"]),
        (pets("train", "val"), ["train", "validation"]),
        (pets("x/Training", "x/valid", "x/Testing"), ["train", "validation", "test"]),
        (pets("training/training", "validation/validation"), ["train", "validation"]),
        (pets("seg_train/seg_train", "seg_test/seg_test"), ["train", "test"]),
        (pets("rps", "rps-test-set"), ["train", "test"]),
        (pets("training_set/training_set", "test_set/test_set"), ["train", "test"]),
        (pets("TrainData", "TestData"), ["train", "test"]),
        (pets("my training photos", "final test"), ["train", "test"]),
        (pets("train/images", "test/images"), ["train", "test"]),
        (
            [
                f"{s}/{pet}/{year}/1.png"
                for s in ("train", "test")
                for pet in PETS
                for year in (1, 2)
            ],
            ["train", "test"],
        ),
        (pets("Trainingsdaten", "Testdaten"), ["train", "test"]),
        (
            [f"{s}_{pet}_{n}.jpg" for s in ("train", "test") for pet in PETS for n in range(2)],
            ["train", "test"],
        ),
        (in_folders("cat/train", "cat/test", "dog/train", "dog/test"), ["train", "test"]),
        (in_folders("cat_train", "cat_test", "Train dog", "test-dog"), ["train", "test"]),
        (
            in_folders("train/cat_train", "train/dog_train", "val/cat_val", "val/dog_val"),
            ["train", "validation"],
        ),
        (["cat/a/1.png", "cat/b/c/1.png", "dog/1.png", "dog/d/1.png"], ["train"]),
        (in_folders("cat/day1", "cat/day2", "dog/day1", "dog/day2", count=1), ["train"]),
        (in_folders("part1/cat", "part1/dog", "part2/cat", "part2/dog", count=1), ["train"]),
        (["cat.0.jpg", "cat.1.jpg", "dog.0.jpg", "dog.1.jpg"], ["train"]),
        (["x/cat (1).jpg", "x/cat_2.jpg", "x/dog1.jpg", "x/7_dog.jpg"], ["train"]),
    ],
)
def test_classes_and_splits(paths, splits):
    layout = layout_of(paths)
    assert (layout.problem, layout.unlabelled, layout.skipped) == (None, [], [])
    assert layout.counts() == dict.fromkeys(splits, PETS)


@pytest.mark.parametrize(
    "classes",
    [
        ["test tubes", "training shoes"],
        ["boots", "test tubes", "training shoes"],
        ["shoes", "training shoes"],
        ["car", "plane", "train"],
        ["car", "train"],
        ["freight train", "passenger train"],
        ["blood test", "urine test"],
        ["with_mask", "without_mask"],
        ["person1", "person2", "person3"],
        ["invalid", "unclear", "valid"],
        ["license plates", "readme"],
        [str(number) for number in range(11)],
        ["![x](y)", "<b>x<b>", "=1+1", "a\"b'c", "CON", "猫"],
    ],
)
@pytest.mark.parametrize("parents", [[""], ["train/", "test/"]])
def test_these_are_classes_in_natural_order(classes, parents):
    layout = layout_of(in_folders(*(parent + name for parent in parents for name in classes)))
    assert (layout.classes, layout.problem) == (classes, None)
    assert len(layout.counts()) == len(parents)


@pytest.mark.parametrize("flat", ["test", "validation", "test/test", "test/unknown", "seg_pred"])
@pytest.mark.parametrize("train", ["train", "train/train"])
def test_a_flat_folder_is_unlabelled(train, flat):
    layout = layout_of(pets(train) + in_folders(flat))
    assert (layout.counts(), layout.unlabelled) == ({"train": PETS}, in_folders(flat))


@pytest.mark.parametrize("flat", ["unsorted", "pred", "Unlabeled images"])
def test_a_folder_to_classify_beside_the_classes_is_unlabelled(flat):
    layout = layout_of(pets("") + in_folders(flat))
    assert (layout.counts(), len(layout.unlabelled)) == ({"train": PETS}, 2)


@pytest.mark.parametrize("beside", ["figures", "docs/img"])
def test_a_projects_other_pictures_are_listed_not_learnt(beside):
    layout = layout_of(pets("project/data") + in_folders(f"project/{beside}"))
    assert (layout.counts(), len(layout.skipped)) == ({"train": PETS}, 2)


def test_file_names_label_a_flat_training_folder():
    named = [f"train/{pet}.{n}.jpg" for pet in PETS for n in range(2)]
    layout = layout_of(named + in_folders("test1"))
    assert (layout.labels_from, layout.counts()) == ("file-names", {"train": PETS})
    assert len(layout.unlabelled) == 2


def test_labels_match_by_name_where_a_split_lacks_a_class():
    layout = layout_of(pets("train") + in_folders("test/Dog", count=5))
    assert layout.counts() == {"train": PETS, "test": {"dog": 5}}


def test_masks_beside_images_are_listed_not_learnt():
    layout = layout_of(pets("train/images", "train/annotations"))
    assert layout.counts() == {"train": PETS}
    assert [file.path for file in layout.skipped] == pets("train/annotations")


def test_a_cover_picture_does_not_hide_the_dataset():
    layout = layout_of(["cover.png", *pets("pets")])
    assert (layout.counts(), layout.unlabelled) == ({"train": PETS}, ["cover.png"])


def test_choices():
    paths = pets("monday", "tuesday")
    assert layout_of(paths, labels_from="inner-folders").classes == ["cat", "dog"]
    assert layout_of(paths, labels_from="folders").classes == ["monday", "tuesday"]
    assert layout_of(paths, use={"monday": "ignored"}).counts() == {"train": PETS}
    moved = layout_of(pets("train", "val"), use={"val": "test"})
    assert moved.counts() == {"train": PETS, "test": PETS}
    edited = layout_of(in_folders("a", "b", "c", "d"), renames={"a": "b", "d": None})
    assert (edited.counts(), len(edited.skipped)) == ({"train": {"b": 4, "c": 2}}, 2)
    with pytest.raises(DatasetError, match=r"no folder.* called 'mondy'"):
        layout_of(paths, use={"mondy": "test"})


def with_copies(ending):
    return pets("") + [path.replace(".png", ending) for path in pets("")]


TWICE = {"cat": 4, "dog": 4}


@pytest.mark.parametrize(
    ("paths", "some_answers"),
    [
        (pets("monday", "tuesday"), [{"train": TWICE}, {"train": {"monday": 4, "tuesday": 4}}]),
        (pets("train/grade1", "train/grade2"), [{"train": {"grade1": 4, "grade2": 4}}]),
        (in_folders("86/0", "86/1", "87/0", "87/1", "88/0"), [{"train": {"0": 6, "1": 4}}]),
        (pets("ann", "bo") + in_folders("ann/owl"), [{"train": TWICE | {"owl": 2}}]),
        (
            in_folders("pets/cat", "pets/dog", "birds/owl", "birds/hen"),
            [{"train": PETS | {"hen": 2, "owl": 2}}, {"train": {"birds": 4, "pets": 4}}],
        ),
        (
            [f"{a}/{b}" for a in ("zoo", "farm") for b in pets("young", "old")],
            [{"train": {"old": 8, "young": 8}}, {"train": {"cat": 8, "dog": 8}}],
        ),
        (
            pets("a/train", "a/test", "b/train", "b/test"),
            [{"train": TWICE, "test": TWICE}, {"train": PETS, "test": PETS}],
        ),
        (pets("") + in_folders("test"), [{"train": PETS}, {"train": PETS | {"test": 2}}]),
        (pets("") + in_folders("images"), [{"train": PETS}, {"train": PETS | {"images": 2}}]),
        (pets("") + in_folders("cat_masks"), [{"train": PETS}]),
        (
            pets("train", "extra"),
            [{"train": PETS}, {"train": TWICE}, {"train": PETS, "test": PETS}],
        ),
        ([*pets(""), "more/cat/8.png", "more/dog/9.png"], [{"train": {"cat": 3, "dog": 3}}]),
        (pets("train", "train_augmented"), [{"train": PETS}, {"train": TWICE}]),
        (pets("pets") + in_folders("results", count=1), [{"train": PETS}]),
        (pets("") + in_folders("boxes/train", "boxes/val"), [{"train": PETS}]),
        (with_copies("_flipped.png"), [{"train": PETS}, {"train": TWICE}]),
        (with_copies(".jpg"), [{"train": PETS}, {"train": TWICE}]),
        (
            [f"person{p}/{side}_{n}.png" for p in (1, 2) for side in ("l", "r") for n in (1, 2)],
            [{"train": {"person1": 4, "person2": 4}}, {"train": {"l": 4, "r": 4}}],
        ),
        (in_folders("batch1", "batch2"), [{}, {"train": {"batch1": 2, "batch2": 2}}]),
        ([f"{n % 2}_{n}.jpg" for n in range(6)], [{}, {"train": {"0": 3, "1": 3}}]),
        ([f"img_{n}_{['cat', 'dog'][n % 2]}.jpg" for n in range(8)], [{"train": TWICE}]),
    ],
)
def test_a_doubt_is_one_question_whose_answers_each_settle_it(paths, some_answers):
    readings = readings_of(paths)
    assert len(readings) > 1
    offered = [layout_of(paths, **reading.choices).counts() for reading in readings]
    assert offered == [reading.layout.counts() for reading in readings]
    assert [answer for answer in some_answers if answer not in offered] == []


@pytest.mark.parametrize("mask", ["{}_mask", "{}_mask_1", "gt_{}", "{}mask", "masks/{}"])
def test_masks_among_the_images_are_listed_not_learnt(mask):
    masks = [f"{pet}/{mask.format(n)}.png" for pet in PETS for n in range(2)]
    layout = layout_of(pets("") + masks)
    assert (layout.counts(), [file.path for file in layout.skipped]) == ({"train": PETS}, masks)


def test_masks_in_a_folder_of_an_ordinary_name_are_asked_about(tmp_path):
    files = {}
    for number, pet in enumerate([*PETS, *PETS]):
        mask = Image.new("L", (500, 400))
        ImageDraw.Draw(mask).ellipse((40 * number, 50, 400, 350), 255)
        files[f"{pet}/{number}.png"] = encoded(noise(number).resize((500, 400)))
        files[f"processed/{number}.png"] = encoded(mask)
    with pytest.raises(AmbiguousLayoutError, match="'processed' pair with other files") as asked:
        classifier.load_dataset(write(tmp_path / "paired", files))
    classes = [reading.layout.classes for reading in asked.value.readings]
    assert classes == [["cat", "dog"], ["cat", "dog", "processed"]]

    drawings = {path.replace("processed/", "discs/a"): content for path, content in files.items()}
    assert classifier.inspect(write(tmp_path / "own", drawings)).classes == ["cat", "discs", "dog"]


def test_the_parts_of_a_download_are_one_tree():
    first, second = (f"pets-20250301T101500Z-00{n}/pets" for n in (1, 2))
    paths = in_folders(f"{first}/train/cat", f"{second}/train/dog") + pets(f"{second}/test")
    assert layout_of(paths).counts() == {"train": PETS, "test": PETS}


@pytest.mark.parametrize(
    ("files", "classes", "unlabelled", "missing"),
    [
        (["IMG_1.jpg", "IMG_2.jpg", "DSC_1.jpg", "DSC_2.jpg"], [], 4, "label"),
        (in_folders("Photos"), [], 2, "label"),
        (in_folders("data"), [], 2, "label"),
        (in_folders("cat"), ["cat"], 0, "cat"),
        ([*pets(""), "bird/1.png"], ["bird", "cat", "dog"], 0, None),
        (dict.fromkeys(pets("")) | {"bird/.DS_Store": b"x"}, ["bird", "cat", "dog"], 0, None),
        (dict.fromkeys(pets("train")) | {"train/bird/1.jpg": b""}, ["bird", "cat", "dog"], 0, None),
    ],
)
def test_nothing_needs_classes_to_get_in(files, classes, unlabelled, missing, tmp_path):
    dataset = classifier.load_dataset(write(tmp_path / "data", files))
    assert (dataset.snapshot.all_classes, len(dataset.images(None))) == (classes, unlabelled)
    if missing:
        with pytest.raises(DatasetError, match=missing):
            dataset.check_trainable()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": b"hello"}, "no pictures in 'data', only files such as 'notes.txt'"),
        ({"a/1.dcm": b"x", "a/0.doc": b"x"}, "'a/1.dcm' .* DICOM .* Export the pictures"),
        ({"a/IM1": bytes(128) + b"DICM"}, "'a/IM1' .* DICOM"),
        ({"pets.rar": b"Rar!"}, "'pets.rar' .* Unpack it"),
        ({"images/1.png": None, "annotations.xml": b"<a/>"}, "'annotations.xml'. XML .* as CSV"),
        (dict.fromkeys(in_folders("day1", "day2")) | {"a.mat": b"x"}, "from 'a.mat'"),
        (pets("monday", "tuesday"), "--labels-from inner-folders"),
        (pets("train") + in_folders("val/cats", "val/dogs"), "match none of the training"),
    ],
)
def test_an_unusable_dataset_is_explained_and_leaves_nothing(files, message, tmp_path, workspace):
    with pytest.raises(DatasetError, match=message):
        classifier.load_dataset(write(tmp_path / "data", files))
    assert [p for p in workspace.root.rglob("*") if p.is_file() and p.suffix != ".lock"] == []


def test_too_many_classes():
    assert "1,001 classes" in layout_of(in_folders(*map(str, range(1001)))).problem


def test_clutter_is_silent_and_other_files_are_listed(tmp_path):
    clutter = ["__MACOSX/cat/._0.png", "cat/._0.png", ".DS_Store", "cat/Thumbs.db"]
    clutter += ["LICENSE", "cat/readme.txt", "README.dataset.txt"]
    files = dict.fromkeys([*pets(""), "cat/.ipynb_checkpoints/0.png", "dog/bare", "dog/a.JPG"])
    files |= dict.fromkeys(clutter, b"text") | {"cat/bad.jpg": b"", "annotations/0.xml": b"<a/>"}
    layout = classifier.inspect(write(tmp_path / "data", files))
    assert layout.counts() == {"train": {"cat": 2, "dog": 4}}
    assert {file.path for file in layout.skipped} == {"cat/bad.jpg", "annotations/0.xml"}


@pytest.mark.parametrize(
    ("name", "classes", "sizes", "unlabelled", "skipped"),
    [
        ("monkeys", 10, {"train": 1097, "validation": 272}, 0, 0),
        ("rps", 3, {"train": 2520, "test": 372}, 0, 0),
        ("catsdogs", 2, {"train": 2000, "validation": 1000}, 0, 0),
        ("casting", 2, {"train": 2000, "test": 715}, 0, 0),
        ("beans", 3, {"train": 1034, "test": 128}, 0, 1),
        ("eggs-roboflow", 4, {"train": 429, "validation": 165, "test": 68}, 0, 0),
        ("weather-csv", 5, {"train": 1048}, 449, 1),
    ],
)
def test_public_archives(shared_data, name, classes, sizes, unlabelled, skipped):
    layout = classifier.inspect(shared_data / f"{name}.zip")
    assert {split: sum(counts.values()) for split, counts in layout.counts().items()} == sizes
    found = len(layout.classes), len(layout.unlabelled), len(layout.skipped)
    assert found == (classes, unlabelled, skipped)


FOLDERS = st.sampled_from(
    "train Test val images masks cat Cat dog 1 2 day1 day2 cat_train dog_test pred".split()  # noqa: SIM905
)
PATHS = st.builds(
    lambda folders, name: "/".join([*folders, name]),
    st.lists(FOLDERS, max_size=4),
    st.sampled_from(["1.png", "1.jpg", "1_mask.png", "1_b.png", "2.png", "cat.1.jpg", "dog.2.jpg"]),
)
CELLS = st.sampled_from(["cat", "dog", "train", "test", "spare", "0", "1", ""])
TITLES = st.sampled_from(["label", "split", "is_valid", "kind", ""])


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(PATHS, min_size=1, max_size=20, unique=True), st.data())
@pytest.mark.slow
def test_every_reading_of_any_tree_accounts_for_each_file_once(paths, data):
    rows = st.lists(st.tuples(st.sampled_from(paths), CELLS, CELLS).map(list), min_size=1)
    table = st.builds(lambda a, b, body: [["file", a, b], *body], TITLES, TITLES, rows)
    tables = data.draw(st.dictionaries(st.sampled_from(["labels.csv", "test.txt"]), table))
    reader = Reader(Listing(paths, tables, [Skipped("broken.gif", "It is damaged.")]))
    for reading in reader.readings(Choices()):
        layout = reading.layout
        skipped = [file.path for file in layout.skipped if file.path not in tables]
        accounted = [*layout.placed, *layout.unlabelled, *skipped]
        assert sorted(accounted) == sorted([*paths, "broken.gif"])
        assert {label for label, _ in layout.placed.values()} == set(layout.classes)
        [picked] = reader.readings(Choices(**reading.choices))
        assert picked.layout.placed == layout.placed


@settings(derandomize=True, deadline=None, database=None)
@given(
    classes=st.sets(st.text("bcdfgh猫", min_size=1, max_size=6), min_size=2, max_size=6),
    wrappers=st.lists(st.sampled_from(["archive", "v2", "data set"]), max_size=3),
    train=st.sampled_from(["train", "Training", "x_train", "train/train", "train/images"]),
    test=st.sampled_from(["test", "TEST", "x_test", "test_set/test_set"]),
)
def test_wrappers_and_spellings_change_nothing(classes, wrappers, train, test):
    folders = ["/".join([*wrappers, split, name]) for split in (train, test) for name in classes]
    expected = dict.fromkeys(classes, 2)
    assert layout_of(in_folders(*folders)).counts() == {"train": expected, "test": expected}


def test_folders_that_differ_by_case_in_one_split_are_different_classes():
    layout = layout_of(in_folders("train/A", "train/a", "train/b", "test/a", "test/B"))
    assert layout.counts() == {"train": {"A": 2, "a": 2, "b": 2}, "test": {"a": 2, "b": 2}}


def test_a_class_that_is_named_like_a_split():
    assert layout_of(in_folders("valid", "invalid")).classes == ["invalid", "valid"]
    corrected = layout_of(in_folders("exam", "quiz", "test"), use={"test": "ordinary"})
    assert corrected.counts() == {"train": {"exam": 2, "quiz": 2, "test": 2}}


def test_a_second_copy_of_the_dataset_is_no_class():
    layout = layout_of(pets("", "pets"))
    assert (layout.counts(), len(layout.skipped)) == ({"train": PETS}, 4)


def test_only_training_classes_are_read_from_held_out_file_names():
    named = [f"train/{pet}.{n}.jpg" for pet in PETS for n in range(2)]
    layout = layout_of([*named, "test/unknown_1.jpg", "test/unknown_2.jpg", "test/cat.9.jpg"])
    assert (layout.counts()["test"], len(layout.unlabelled)) == ({"cat": 1}, 2)


def test_people_are_not_classes_where_some_lack_a_class():
    uneven = pets("patient1", "patient2") + in_folders("patient3/cat", "patient4/cat")
    assert layout_of(uneven).classes == ["cat", "dog"]


@pytest.mark.parametrize("both", ["train_valid", "trainval"])
def test_a_folder_of_two_splits_is_for_training_unless_they_are_beside_it(both):
    assert layout_of(pets(both, "test")).counts() == {"train": PETS, "test": PETS}
    assert layout_of(pets("train", "valid", both)).counts() == {"train": PETS, "validation": PETS}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows names that aren't text")
def test_names_that_are_not_utf8_stay_apart(tmp_path):
    folders = [os.fsdecode(name.encode("cp1251")) for name in ("кот", "пёс")]
    layout = classifier.inspect(
        write(tmp_path / "data", dict.fromkeys(in_folders(*folders), encoded(noise(0))))
    )
    assert layout.counts() == {"train": {"%EA%EE%F2": 2, "%EF%B8%F1": 2}}
