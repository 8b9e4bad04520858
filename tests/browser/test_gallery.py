"""Looking through a dataset's pictures, in Chromium."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import enter, open_tab, press, settle
from tests.data.test_health import dataset_with, photo


def test_an_edit_keeps_the_page_and_see_all_keeps_the_groups(page, tmp_path):
    dataset_with(tmp_path, {f"train/a/small{n}.jpg": photo(n, (100, 75)) for n in (0, 2, 4)})
    page.goto("/explore?tab=gallery")
    tiles = page.locator(".wb-pick")
    expect(tiles).to_have_count(24)
    first = tiles.first.get_attribute("value")
    page.get_by_test_id("stPaginationNext").click()
    expect(tiles.first).not_to_have_attribute("value", first)
    first = tiles.first.get_attribute("value")
    tiles.last.click()
    expect(page.get_by_text("1 selected")).to_be_visible()
    press(page, "Exclude")  # The 73 images had four pages, and now have three.
    expect(page.get_by_text("Select all 72 images")).to_be_visible()
    settle(page)
    expect(tiles.first).to_have_attribute("value", first)

    enter(page, "File name", "no such file")
    open_tab(page, "Health check")
    press(page, "See all")
    page.get_by_text("Select all 3 images to exclude").click()
    expect(page.locator(".wb-groups > .wb-grid")).to_have_count(3)
    expect(page.locator('.wb-pick[aria-pressed="true"]')).to_contain_text(["To exclude"] * 3)
    expect(page.locator('.wb-pick[aria-pressed="false"]')).to_contain_text(["To keep"] * 3)


@pytest.mark.parametrize("screen", [{"viewport": {"width": 390, "height": 780}, "has_touch": True}])
def test_a_picture_is_enlarged_by_touch_mouse_and_keyboard(page, tmp_path):
    dataset_with(tmp_path, {"test/a/0.jpg": photo(99, (1000, 750))})
    page.goto("/explore?tab=gallery")
    enlarge, picture = page.get_by_role("button", name="Enlarge").first, page.locator("dialog img")
    enlarge.tap()
    expect(picture).to_have_js_property("naturalWidth", 1000)
    page.get_by_role("button", name="Close").tap()
    expect(picture).to_have_count(0)

    enlarge.press("Enter")
    page.keyboard.press("ArrowRight")
    expect(page.locator("dialog")).to_contain_text("test/a/60.png")
    page.keyboard.press("Escape")
    expect(enlarge).to_be_focused()

    enlarge.click()
    page.mouse.click(3, 3)
    expect(picture).to_have_count(0)
    expect(page.locator('.wb-pick[aria-pressed="true"]')).to_have_count(0)
