"""What stays together in a split, and that edits move nothing else."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import classifier
from classifier.core.errors import DatasetError
from classifier.data.checks.quality import Quality
from classifier.data.importing import create_empty
from classifier.data.splitting import splits
from classifier.data.splitting.split_facts import describe
from classifier.data.store import bursts
from classifier.data.store.records import ImageRecord, SplitPlan
from tests.builders import encoded, noise, write

BLANK = ImageRecord(0, "", "", 0, 0, 8, 8, "RGB", Quality(True, 255, 255, 1))
PLAN = SplitPlan()


def records(*fields, start=0):
    """Images of the class 'a' that are unlike each other, but for the given fields."""
    return [
        replace(BLANK, **{"id": n, "label": "a", "scene": f"#{n}", "picture": f"#{n}"} | own)
        for n, own in enumerate(fields, start)
    ]


def in_subfolders(sizes):
    folders = [folder for folder, size in sizes.items() for _ in range(size)]
    return records(*({"path": f"{f}/{n}.png", "label": f[0]} for n, f in enumerate(folders)))


def divided(images, key):
    sides = defaultdict(set)
    for image in images:
        sides[key(image)].add(image.split)
    return {group for group, found in sides.items() if len(found) > 1}


def held_out(images):
    return Counter(image.label for image in images if image.split == "validation")


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 25), st.integers(0, 3)), min_size=2),
    st.floats(0.05, 0.5),
    st.integers(0, 9),
)
def test_every_class_is_on_both_sides_whatever_the_groups(items, share, seed):
    images = records(*({"label": c, "scene": str(s), "path": f"{c}/{f}/x"} for c, s, f in items))
    taken = held_out(splits.assign(images, SplitPlan(validation_share=share, seed=seed)))
    for label, size in Counter(image.label for image in images).items():
        assert min(1, size - 1) <= taken[label] < size


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 6), min_size=2, max_size=40), st.integers(0, 9))
def test_groups_stay_whole_when_they_can(sizes, seed):
    images = records(*({"scene": str(n)} for n, size in enumerate(sizes) for _ in range(size)))
    assert not divided(splits.assign(images, SplitPlan(seed=seed)), lambda image: image.scene)


@pytest.mark.parametrize(
    ("sizes", "keep", "validation", "broken"),
    [
        ({f"{c}/{n}": 10 for c in "ab" for n in range(6)}, None, {"a": 10, "b": 10}, 0),
        ({f"a/{n}": 10 for n in range(3)}, None, {"a": 10}, 0),
        ({"a/day": 50, "a/night": 50}, None, {"a": 20}, 2),
        ({"a/day": 50, "a/night": 50}, True, {"a": 50}, 0),
        ({"a/most": 98, "a/few": 2}, None, {"a": 20}, 1),
        ({f"a/{day}/{n}": 10 for day in "xy" for n in range(5)}, None, {"a": 20}, 0),
        ({"a/1": 10, "a/2": 40, "b/1": 40, "b/2": 10}, None, {"a": 10, "b": 10}, 0),
        ({"a/1": 30, "a/2": 35, "a/3": 35}, False, {"a": 20}, 3),
    ],
)
def test_subfolders_stay_whole_where_that_leaves_a_usable_split(sizes, keep, validation, broken):
    images = splits.assign(in_subfolders(sizes), SplitPlan(keep_subfolders=keep))
    assert (held_out(images), len(divided(images, lambda i: i.folder))) == (validation, broken)


def pan(seed, frames=10):
    view = noise(seed, (10, 6)).resize((160, 96), Image.Resampling.BICUBIC)
    return [encoded(view.crop((4 * n, 0, 4 * n + 96, 96))) for n in range(frames)]


@pytest.mark.parametrize("name", ["{label}/{clip}/{frame}.png", "{label}/frame{number}.png"])
def test_panning_clips_stay_on_one_side(name, tmp_path):
    files, clip_of = {}, {}
    for clip in range(12):
        for frame, content in enumerate(pan(clip)):
            path = name.format(label="ab"[clip // 6], clip=clip, frame=frame, number=len(files))
            files[path], clip_of[path] = content, clip
    dataset = classifier.load_dataset(write(tmp_path / "clips", files))
    assert not divided(dataset.snapshot.images, lambda image: clip_of[image.path])
    assert dataset.counts["validation"] == {"a": 10, "b": 10}
    facts = dataset.snapshot.split_facts
    assert ("12 runs of consecutive frames" in facts.kept_together, facts.warnings) == (True, [])


def test_a_class_of_one_clip_holds_out_its_end_and_says_so(tmp_path):
    files = {f"{c}/{n}.png": frame for c in "ab" for n, frame in enumerate(pan(c, 15))}
    dataset = classifier.load_dataset(write(tmp_path / "clips", files))
    held = {image.path for image in dataset.images("validation")}
    assert held == {f"{c}/{n}.png" for c in "ab" for n in (12, 13, 14)}
    assert "score will be too high" in dataset.snapshot.split_facts.warnings[0]


def test_numbered_names_and_a_fixed_camera_make_no_clip(shapes, tmp_path):
    random, bench, files = np.random.default_rng(0), np.array(noise("bench", (64, 64))), {}
    for number in range(60):
        shot, (x, y) = bench.copy(), random.integers(0, 48, 2)
        shot[y : y + 16, x : x + 16] = random.integers(0, 256, 3)
        files[f"{'ab'[number % 2]}/frame{number:03}.png"] = encoded(Image.fromarray(shot))
    for dataset in (shapes, classifier.load_dataset(write(tmp_path / "parts", files))):
        assert not any(image.clip for image in dataset.contents.images)


@pytest.mark.parametrize("batch", [1, 3, 10])
@pytest.mark.parametrize("look", [{}, {"scene": "one camera"}])
def test_a_class_built_a_little_at_a_time_gets_its_share_and_nothing_moves(batch, look):
    images = []
    while len(images) < 60:
        grown = splits.extend(images + records(*[look] * batch, start=len(images)), PLAN)
        assert grown[: len(images)] == images
        images = grown
    assert held_out(images) == {"a": 12}


def test_new_images_follow_their_copies_and_do_not_make_up_a_shortfall():
    images = splits.assign(in_subfolders({f"a/{n}": 12 for n in range(7)}), PLAN)
    assert held_out(images) == {"a": 12}
    copies = [{"scene": image.scene} for image in images[::12]]
    grown = splits.extend(images + records(*copies, start=84), PLAN)
    assert [copy.split for copy in grown[84:]] == [image.split for image in images[::12]]
    assert held_out(splits.extend(images + records(*[{}] * 5, start=84), PLAN)[84:]) == {"a": 1}


def test_bursts_recorded_one_by_one_give_validation_a_whole_one():
    images = []
    for number in range(5):
        frames = records(*[{"burst": str(number)}] * 30, start=len(images))
        images = splits.extend(images + frames, PLAN)
        assert describe(images, PLAN).broken_classes == ([] if number else ["a"])
    assert [*Counter(i.burst for i in images if i.split == "validation").values()] == [30]


def test_no_edit_moves_another_image(shapes):
    editor, before = classifier.edit(shapes), shapes.contents.images
    some = [*shapes.images("validation")[:6], *shapes.images("train")[:9]]
    editor.exclude(some)
    assert shapes.counts["validation"].total() == 18
    classifier.load_dataset(shapes.id, validation_share=0.2)
    editor.restore(some)
    editor.relabel(some, "frame")
    editor.rename_class("cross", "disc")
    editor.remove_class("disc")
    editor.restore(before)
    assert [image.split for image in shapes.contents.images] == [image.split for image in before]


def test_a_class_made_by_relabelling_is_on_both_sides(shapes):
    classifier.edit(shapes).relabel(shapes.images("validation")[:5], "new")
    assert (shapes.counts["train"]["new"], shapes.counts["validation"]["new"]) == (4, 1)


def test_a_side_that_edits_have_emptied_is_reported_and_a_new_split_fills_it(workspace):
    dataset = create_empty(workspace, "camera")
    editor = classifier.edit(dataset)
    for name in "ab":
        bursts.add(dataset, editor.add_class(name), [encoded(noise((name, n))) for n in range(10)])
    editor.exclude(dataset.images("validation"))
    assert dataset.snapshot.split_facts.mendable_classes == ["a", "b"]
    with pytest.raises(DatasetError, match=r"no image is left for validation\. Press Split again"):
        dataset.check_trainable()
    editor.resplit()
    assert dataset.counts["validation"] == {"a": 2, "b": 2}
