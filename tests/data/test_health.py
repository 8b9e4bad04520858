import io
import json
import zipfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

import classifier
from classifier.data.checks import duplicates
from classifier.data.checks.comparison import match
from classifier.data.checks.quality import is_blank
from classifier.data.layout.names import SPLITS
from classifier.data.sources.opening import open_uploads
from classifier.data.sources.samples import SAMPLES
from classifier.data.store import bursts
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


def fix(dataset, kind):
    [finding] = [finding for finding in classifier.check(dataset) if finding.kind == kind]
    assert finding.title.startswith(f"{len(finding.to_exclude):,} ")
    classifier.edit(dataset).exclude(finding.to_exclude)
    assert kind not in exclusions(dataset)


def turned_copies(picture):
    return [
        picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        picture.transpose(Image.Transpose.ROTATE_90),
        picture.rotate(37, Image.Resampling.BILINEAR),
        picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM).rotate(200),
    ]


def test_mirrored_and_turned_copies_are_leaks(tmp_path):
    copies = {f"train/a/copy{n}.png": turned_copies(photo(60 + 2 * n))[n] for n in range(4)}
    assert exclusions(dataset_with(tmp_path, copies)) == {"leaks": set(copies)}


def test_turned_copies_stay_on_one_side_and_are_not_excluded_where_they_are_normal(tmp_path):
    augmented = {
        f"train/c/{n}-{k}.png": copy
        for n in range(100, 110)
        for k, copy in enumerate(turned_copies(photo(n)))
    }
    dataset = dataset_with(tmp_path, augmented)
    assert exclusions(dataset) == {"few-pictures": set()}
    assert len({image.picture for image in dataset.snapshot.by_class["c"]}) == 10
    for seed in range(3):
        classifier.edit(dataset).resplit(seed=seed)
        assert set(sides_by(dataset, lambda path: path.split("-")[0]).values()) == {1}


def test_a_mirrored_picture_can_be_of_another_class(tmp_path):
    mirrored = {f"train/b/{n}-mirrored.png": turned_copies(photo(n))[0] for n in (0, 2, 60)}
    assert classifier.check(dataset_with(tmp_path, mirrored)) == []


def test_a_copy_is_confirmed_against_the_kept_picture_and_not_chained(tmp_path):
    def fading(step):
        picture = np.array(photo(100))
        picture[60:80, 90:110] = 100 + 7 * step
        return Image.fromarray(picture)

    dataset = dataset_with(tmp_path, {f"train/a/fade{n}.png": fading(n) for n in range(6)})
    [finding] = classifier.check(dataset)
    for kept, *copies in finding.groups:
        assert {abs(int(copy.path[-5]) - int(kept.path[-5])) for copy in copies} == {1}


def shot(scene, number, defect=False):
    """Of a fixed camera, whose shots differ only by the sensor's noise."""
    random = np.random.default_rng([scene, number])
    picture = np.array(photo(scene, (480, 360)), float)
    if defect:
        x, y = random.integers(50, 300, 2)
        picture[y : y + 12, x : x + 12] += 40 if picture[y, x].mean() < 128 else -40
    picture += random.normal(0, 2, picture.shape[:2])[..., None]
    return encoded(Image.fromarray(picture.clip(0, 255).astype(np.uint8)), "JPEG", quality=90)


def test_shots_of_a_fixed_camera_are_no_copies(tmp_path):
    shots = {f"{'ab'[n % 2]}/{n}.jpg": shot(0, n, defect=n % 2) for n in range(60)}
    assert classifier.check(classifier.load_dataset(write(tmp_path / "part", shots))) == []


def test_shots_of_a_round_part_are_no_turned_copies(tmp_path):
    random, shots = np.random.default_rng(0), {}
    for n in range(60):
        x, y = random.integers(36, 45, 2)
        picture = Image.new("L", (240, 240), 60)
        ImageDraw.Draw(picture).ellipse((x, y, x + 160, y + 160), 190)
        noisy = np.array(picture) + random.normal(0, 1, (240, 240))
        shots[f"{'ab'[n % 2]}/{n}.png"] = encoded(Image.fromarray(noisy.astype(np.uint8)))
    dataset = classifier.load_dataset(write(tmp_path / "part", shots))
    assert not any(image.augmented for image in dataset.snapshot.images)


def test_thin_strokes_in_thumbnails_are_no_turned_copies(tmp_path):
    random, strokes = np.random.default_rng(0), {}
    for n in range(40):
        angle, length = 0.05 + n / 60, random.uniform(76, 84)
        x, y = length * np.cos(angle), length * np.sin(angle)
        picture = Image.new("L", (224, 224))
        ImageDraw.Draw(picture).line((112 - x, 112 - y, 112 + x, 112 + y), 255, 18 + n % 7)
        strokes[f"one/{n}.png"] = encoded(picture.reduce(8))
    dataset = classifier.load_dataset(write(tmp_path / "strokes", strokes))
    assert len({image.picture for image in dataset.snapshot.images}) == 40


def test_a_small_defect_is_seen_even_between_two_shots(tmp_path):
    good, bad = (Image.open(io.BytesIO(shot(100, n, defect=n))) for n in (0, 1))
    dataset = dataset_with(tmp_path, {"train/a/good.png": good, "train/b/bad.png": bad})
    assert classifier.check(dataset) == []


def test_two_bursts_of_a_still_scene_are_no_leak(tmp_path):
    dataset = dataset_with(tmp_path, {})
    classifier.edit(dataset).add_class("still")
    for start in (0, 15):
        bursts.add(dataset, "still", [shot(100, n) for n in range(start, start + 15)])
    assert dataset.counts["validation"]["still"] >= 15
    assert classifier.check(dataset) == []


def test_what_is_normal_for_a_class_is_no_fault(tmp_path):
    sea = {
        f"train/sea/{n}.png": photo(100 + n).point(lambda value, n=n: 30 + value // (15 + n))
        for n in range(30)
    }
    dataset = dataset_with(tmp_path, sea | {"train/a/blank.png": Image.new("RGB", (200, 150))})
    assert sum(is_blank(image.quality) for image in dataset.snapshot.by_class["sea"]) > 8
    assert exclusions(dataset) == {"blank": {"train/a/blank.png"}}


def test_a_class_that_has_leaked_whole_keeps_images_in_every_split(tmp_path):
    dataset = dataset_with(tmp_path, {f"test/a/{n}.png": photo(n) for n in range(0, 60, 2)})
    fix(dataset, "leaks")
    assert [dataset.counts[split]["a"] for split in SPLITS] == [18, 3, 14]


@pytest.mark.parametrize(
    ("extra", "kinds"),
    [
        ({f"train/c/{n}.png": n for n in range(0, 60, 2)}, {"conflicts"}),
        ({f"train/c/{n}.png": 100 + n % 5 for n in range(30)}, {"few-pictures"}),
        ({"train/c/0.png": 100, "test/c/0.png": 100}, {"leaks", "imbalance", "small-classes"}),
    ],
)
def test_no_fix_is_offered_that_would_empty_or_skew_a_class(tmp_path, extra, kinds):
    dataset = dataset_with(tmp_path, {path: photo(seed) for path, seed in extra.items()})
    assert exclusions(dataset) == {kind: set() for kind in kinds}


def test_the_chained_groups_of_format_1_keep_their_split_and_lead_to_no_exclusion(tmp_path):
    dataset = dataset_with(tmp_path, {"train/a/leak.png": turned_copies(photo(60))[0]})
    splits = [image.split for image in dataset.contents.images]
    stored = json.loads((path := dataset.folder / "contents.json").read_bytes())
    for image in stored["images"]:
        del image["augmented"]
        image["picture"] = image["scene"] = stored["images"][0]["digest"]
    path.write_text(json.dumps(stored))
    assert exclusions(dataset) == {"leaks": {"train/a/leak.png"}}
    assert [image.split for image in dataset.contents.images] == splits
    fix(dataset, "leaks")


def test_adding_images_finds_their_copies_and_keeps_the_others(tmp_path):
    dataset = dataset_with(tmp_path, {"train/a/leak.jpg": photo(60)})
    with open_uploads([("new.png", io.BytesIO(encoded(turned_copies(photo(62))[2])))]) as source:
        classifier.edit(dataset).add_images(source, "a")
    assert exclusions(dataset) == {"leaks": {"train/a/leak.jpg", "new.png"}}


def test_an_added_image_is_compared_with_its_look_alikes_alone(tmp_path, monkeypatch):
    dataset = dataset_with(tmp_path, {f"train/a/copy{n}.jpg": photo(n) for n in (0, 2, 4)})
    compared = set()

    def noting_match(kept, other, *rest):
        compared.update((kept.image.path, other.image.path))
        return match(kept, other, *rest)

    monkeypatch.setattr(duplicates, "match", noting_match)
    larger = {"larger.png": photo(2, (400, 300)), "other.png": photo(100)}
    with open_uploads((name, io.BytesIO(encoded(p))) for name, p in larger.items()) as source:
        classifier.edit(dataset).add_images(source, "a")
    assert compared == {"larger.png", "train/a/2.png", "train/a/copy2.jpg"}
    assert exclusions(dataset) == {
        "near-duplicates": {"train/a/2.png", *(f"train/a/copy{n}.jpg" for n in (0, 2, 4))}
    }


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.slow
def test_a_sample_opens_with_no_findings(name):
    assert classifier.check(classifier.load_dataset(name)) == []


def test_castings_turned_copies_are_found_and_one_fix_parts_them(shared_data):
    dataset = classifier.load_dataset(shared_data / "casting.zip")
    pictures = {image.path.rpartition("/")[2]: image.picture for image in dataset.snapshot.images}
    assert pictures["cast_def_0_2305.jpeg"] == pictures["cast_def_0_9119.jpeg"]
    train, validation, test = ([i.picture for i in dataset.images(split)] for split in SPLITS)
    assert not set(train) & set(validation)
    assert np.isin(test, train + validation).mean() > 0.9
    before = dataset.counts["train"]
    fix(dataset, "leaks")
    assert all(dataset.counts["train"][name] >= 0.75 * before[name] for name in before)
    assert min(dataset.counts["test"][name] for name in before) > 50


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
    clips = {path: frame for n in range(100, 105) for path, frame in frames(n, "c").items()}
    dataset = dataset_with(tmp_path, clips | frames(200, "d"))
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
    trained_on = {e.path for split in ("train", "validation") for e in run.examples.splits[split]}
    fresh = [
        e
        for e in run.examples.splits["test"]
        if f"train/a/copy{e.path[-6:-4]}.jpg" not in trained_on
    ]
    predictions = classifier.predict(run, *(tmp_path / "data" / e.path for e in fresh))
    right = [p.label == run.classes[e.label] for p, e in zip(predictions, fresh, strict=True)]
    assert 10 - run.scores["test"].leaked == len(fresh) < 10
    assert run.summary()["unleaked_test_accuracy"] == np.mean(right)


def test_all_byte_identical_leaks_are_found(shared_data):
    dataset = classifier.load_dataset(shared_data / "monkeys.zip")
    images = dataset.snapshot.images
    training = {image.digest for image in images if image.source_split == "train"}
    identical = {i for i in images if i.source_split != "train" and i.digest in training}
    [finding] = [finding for finding in classifier.check(dataset) if finding.kind == "leaks"]
    assert (len(identical), identical <= set(finding.images)) == (33, True)


@pytest.mark.parametrize("name", ["catsdogs", "beans"])
def test_real_data_is_quiet_and_planted_copies_are_found(shared_data, name):
    dataset = classifier.load_dataset(shared_data / f"{name}.zip")
    images = dataset.snapshot.images
    copies = Counter(image.digest for image in images)
    flagged = {i for f in classifier.check(dataset) for i in f.images if copies[i.digest] == 1}
    assert len(flagged) < 0.02 * len(images)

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
