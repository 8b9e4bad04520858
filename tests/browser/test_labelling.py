"""Labelling with help, in Chromium."""

from collections import Counter

import pytest
from playwright.sync_api import expect

from benchmarks.harness import press, settle
from benchmarks.labelling import Person
from classifier.labelling import screens
from tests.evaluation.test_labelling import accept_rightly, kind_of, unsorted

pytestmark = pytest.mark.usefixtures("bases")


def labels(dataset):
    return Counter(image.label for image in dataset.snapshot.images if image.label)


def test_unsorted_photos_are_labelled_from_the_keyboard(page, tmp_path):
    dataset = unsorted(tmp_path, 36)
    page.goto("/explore")
    tiles, name = page.locator(".lb-pick"), "<b>x</b>"
    expect(page.get_by_label("New class")).to_be_focused()
    first = tiles.count()
    page.keyboard.type(f"{name}\n")
    for key in ("ArrowRight", "e", "s"):
        page.keyboard.press(key)
    expect(page.locator("dialog")).to_contain_text("Skipped")
    page.keyboard.press("Escape")
    assert not labels(dataset)
    page.get_by_role("button", name="Accept").dblclick()
    expect(page.get_by_role("button", name=f"Labelled {first - 1} images")).to_be_visible()
    expect(page.locator('.lb[aria-busy="false"] .lb-classes')).to_contain_text(name)
    assert labels(dataset) == {name: first - 1}
    page.keyboard.press("z")
    expect(page.get_by_text("36 pictures to go")).to_be_visible()

    page.reload()
    Person(page, {i.path: kind_of(i.path) for i in dataset.snapshot.images}).label_everything()
    assert all(image.label == kind_of(image.path) for image in dataset.snapshot.images)


@pytest.mark.parametrize("screen", [{"viewport": {"width": 390, "height": 780}, "has_touch": True}])
def test_a_tap_fixes_a_picture_and_skipped_ones_come_back(page, tmp_path):
    dataset = unsorted(tmp_path, 36)
    discs = [image for image in dataset.snapshot.images if kind_of(image.path) == "disc"][:4]
    accept_rightly(dataset, (image for image in dataset.snapshot.images if image not in discs))
    page.goto("/explore")
    tiles, classes = page.locator(".lb-pick"), page.locator(".lb-classes button")
    expect(tiles).to_have_count(4)
    expect(page.get_by_label("The class of this screen")).to_have_value("disc")
    tiles.nth(0).tap()
    expect(tiles.nth(0)).not_to_contain_text("disc")
    classes.nth(screens.classes_in_order(dataset).index("cross")).tap()
    tiles.nth(1).tap()
    page.get_by_role("button", name="Skip").tap()
    tiles.nth(2).tap()
    page.get_by_label("New class").fill("ring")
    page.get_by_role("button", name="Accept 3").tap()
    press(page, "Show them again")
    expect(tiles).to_have_count(1)
    assert labels(dataset) == {"cross": 13, "disc": 9, "frame": 12, "ring": 1}


def test_a_lasso_on_the_map_picks_a_screen(page, tmp_path):
    dataset = unsorted(tmp_path, 36)
    page.goto("/explore")
    press(page, "Map")
    expect(page.locator(".ln-legend")).to_be_visible()
    settle(page)
    box = page.locator(".lb-lasso canvas").bounding_box()
    left, middle = box["x"], box["x"] + box["width"] / 2
    top, bottom = box["y"] + 2, box["y"] + box["height"] - 2
    page.mouse.move(middle, top)
    page.mouse.down()
    for corner in ((middle, bottom), (left, bottom), (left, top)):
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    expect(page.get_by_text("From the map")).to_be_visible()
    picked = page.locator(".lb-pick").count()
    assert 0 < picked < 36
    page.get_by_label("New class").fill("west")
    press(page, "Accept")
    expect(page.locator(".ln-legend")).to_contain_text("west")
    assert labels(dataset) == {"west": picked}
    press(page, "Back to suggestions")
    expect(page.get_by_text(f"{36 - picked} pictures to go")).to_be_visible()
