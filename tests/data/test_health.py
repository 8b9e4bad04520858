import io
import zipfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import classifier
from classifier.data.sources.opening import open_uploads
from tests.builders import QUICK, encoded, write


def photo(seed, size=(200, 150)):
    """Soft colour with sharp shapes on it, as in a photo."""
    random = np.random.default_rng(seed)
    colours = random.integers(0, 256, (6, 8, 3), dtype=np.uint8)
    picture = Image.fromarray(colours).resize((200, 150), Image.Resampling.BICUBIC)
    for x, y, r, *colour in random.integers(
        (0, 0, 5, 0, 0, 0), (200, 150, 30, 256, 256, 256), (9, 6)
    ):
        ImageDraw.Draw(picture).ellipse((x - r, y - r, x + r, y + r), tuple(colour))
    return picture.resize(size)


def dataset_with(tmp_path, extra, **options):
    pictures = {f"train/{'ab'[n % 2]}/{n}.png": photo(n) for n in range(60)}
    pictures |= {f"test/{'ab'[n % 2]}/{n}.png": photo(n) for n in range(60, 70)}
    files = {
        path: encoded(picture, "JPEG", quality=40) if path.endswith("jpg") else encoded(picture)
        for path, picture in (pictures | extra).items()
    }
    return classifier.load_dataset(write(tmp_path / "data", files), **options)


def exclusions(dataset):
    return {f.kind: {image.path for image in f.to_exclude} for f in classifier.check(dataset)}


def test_a_clean_dataset_is_quiet(tmp_path):
    assert classifier.check(dataset_with(tmp_path, {})) == []


def test_each_fault_is_found_and_its_fix_clears_it(tmp_path):
    dataset = dataset_with(
        tmp_path,
        {
            "train/a/exact.png": photo(0),
            "train/a/0-smaller.jpg": photo(2, (100, 75)),
            "train/b/relabelled.png": photo(4),
            "train/a/leak.jpg": photo(60, (400, 300)),
            "train/a/blank.png": Image.new("RGB", (200, 150), "grey"),
            "train/a/dark.png": photo(100).point(lambda value: value // 8),
            "train/a/blurred.png": photo(101).filter(ImageFilter.GaussianBlur(4)),
            "train/a/tiny.png": photo(102, (20, 15)),
            "train/a/banner.png": photo(103, (900, 100)),
        },
    )
    assert exclusions(dataset) == {
        "duplicates": {"train/a/exact.png"},
        "near-duplicates": {"train/a/0-smaller.jpg"},
        "conflicts": {"train/a/4.png", "train/b/relabelled.png"},
        "leaks": {"train/a/leak.jpg"},
        "blank": {"train/a/blank.png"},
        "dark": {"train/a/dark.png"},
        "blurred": {"train/a/blurred.png"},
        "tiny": {"train/a/tiny.png"},
        "oddly-shaped": {"train/a/banner.png"},
    }
    for finding in classifier.check(dataset):
        classifier.edit(dataset).exclude(finding.to_exclude)
    assert classifier.check(dataset) == []


def test_another_colour_or_a_small_mark_makes_another_picture(tmp_path):
    marked = photo(0)
    ImageDraw.Draw(marked).rectangle(
        (90, 60, 104, 74), tuple((c + 128) % 256 for c in marked.getpixel((97, 67)))
    )
    grey = photo(2).convert("L").convert("RGB")
    dataset = dataset_with(tmp_path, {"train/b/marked.png": marked, "train/b/grey.png": grey})
    assert classifier.check(dataset) == []


def test_grey_content_in_rgb_files_is_known_as_grey(tmp_path):
    dataset = dataset_with(tmp_path, {"train/a/grey.jpg": photo(99).convert("L").convert("RGB")})
    assert [i.path for i in dataset.snapshot.images if not i.quality.coloured] == [
        "train/a/grey.jpg"
    ]


def test_uneven_and_small_classes(tmp_path):
    dataset = dataset_with(tmp_path, {f"train/c/{n}.png": photo(n) for n in range(100, 105)})
    findings = {finding.kind: finding for finding in classifier.check(dataset)}
    assert findings["imbalance"].title == "'a' has 6 times the training images of 'c'"
    assert {image.label for image in findings["small-classes"].images} == {"c"}


def frames(scene, label):
    still = photo(scene, (400, 300))
    return {
        f"train/{label}/{scene}-{n}.png": still.crop((n, 0, 380 + n, 300)) for n in range(0, 16, 2)
    }


def sides_by(dataset, key):
    sides = {(key(i.path), i.split) for i in dataset.snapshot.images if i.split != "test"}
    return Counter(group for group, _ in sides)


def test_a_burst_stays_on_one_side_unless_it_is_all_that_its_class_has(tmp_path):
    bursts = {path: frame for n in range(100, 105) for path, frame in frames(n, "c").items()}
    dataset = dataset_with(tmp_path, bursts | frames(200, "d"))
    for seed in range(5):
        classifier.edit(dataset).resplit(seed=seed)
        sides = sides_by(dataset, lambda path: path.split("-")[0])
        assert [group for group, count in sides.items() if count > 1] == ["train/d/200"]
        assert dataset.counts["validation"] == {"a": 6, "b": 6, "c": 8, "d": 2}
    assert dataset.snapshot.split_facts.broken_classes == ["d"]


def test_subfolders_can_be_kept_together(tmp_path):
    patients = {f"train/c/patient {n % 5}/{n}.png": photo(n) for n in range(100, 140)}
    dataset = dataset_with(tmp_path, patients, keep_subfolders=True)
    sides = sides_by(dataset, lambda path: path.split("/")[2])
    assert (set(sides.values()), dataset.counts["validation"]) == ({1}, {"a": 6, "b": 6, "c": 8})


def test_a_run_scores_the_unleaked_images_apart(tmp_path):
    copies = {f"train/a/copy{n}.jpg": photo(n) for n in (60, 62, 64, 66)}
    run = classifier.train(dataset_with(tmp_path, copies), **QUICK)
    trained_on = {example.path for example in run.examples.splits["train"]}
    fresh = [
        e
        for e in run.examples.splits["test"]
        if f"train/a/copy{e.path[-6:-4]}.jpg" not in trained_on
    ]
    predictions = classifier.predict(run, *(tmp_path / "data" / e.path for e in fresh))
    right = [p.label == run.classes[e.label] for p, e in zip(predictions, fresh, strict=True)]
    assert run.manifest.unleaked["test"].images == len(fresh) < 10
    assert run.summary()["unleaked_test_accuracy"] == np.mean(right)


@pytest.mark.parametrize(("name", "leaks"), [("monkeys", 33), ("casting", 19)])
def test_all_byte_identical_leaks_are_found(shared_data, name, leaks):
    dataset = classifier.load_dataset(shared_data / f"{name}.zip")
    images = dataset.snapshot.images
    training = {image.digest for image in images if image.source_split == "train"}
    identical = {i for i in images if i.source_split != "train" and i.digest in training}
    [finding] = [finding for finding in classifier.check(dataset) if finding.kind == "leaks"]
    assert (len(identical), identical <= set(finding.images)) == (leaks, True)


@pytest.mark.parametrize(("name", "most"), [("catsdogs", 0.02), ("beans", 0.02), ("casting", 0.05)])
def test_real_data_is_quiet_and_planted_copies_are_found(shared_data, name, most):
    dataset = classifier.load_dataset(shared_data / f"{name}.zip")
    images = dataset.snapshot.images
    copies = Counter(image.digest for image in images)
    flagged = {i for f in classifier.check(dataset) for i in f.images if copies[i.digest] == 1}
    assert len(flagged) < most * len(images)

    originals, uploads = images[:: len(images) // 100], []
    with zipfile.ZipFile(shared_data / f"{name}.zip") as archive:
        for n, image in enumerate(originals):
            picture = Image.open(archive.open(image.path))
            scale, quality = [(0.33, 80), (0.6, 60), (1, 25), (2, 90)][n % 4]
            picture = picture.resize((round(picture.width * scale), round(picture.height * scale)))
            content = encoded(picture, ("JPEG", "WEBP", "JPEG")[n % 3], quality=quality)
            uploads.append((f"{n}.jpg", io.BytesIO(content)))
    with open_uploads(uploads) as source:
        classifier.edit(dataset).add_images(source, "planted")
    after = dataset.contents.images
    pairs = zip(originals, after[len(images) :], strict=True)
    assert np.mean([after[image.id].picture == copy.picture for image, copy in pairs]) >= 0.95
