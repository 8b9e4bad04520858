"""What a person has chosen stays chosen."""

import re

from playwright.sync_api import expect

import classifier
from benchmarks.harness import choose, enter, field, open_tab, press, settle
from tests.builders import copy_of, encoded, noise, wait_for, write


def go(page, name):
    page.get_by_role("link", name=name).first.click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    settle(page)


def test_a_refresh_keeps_the_form_and_back_goes_to_the_last_page(page, shapes):
    page.goto("/explore")
    open_tab(page, "Gallery")
    go(page, "Train")
    choose(page, "Preset", "tiny")
    enter(page, "Epochs", 7)
    open_tab(page, "Past runs")
    expect(page).to_have_url(re.compile("epochs.*7"))
    page.reload()
    expect(field(page, "Epochs")).to_have_value("7")
    expect(page.get_by_text("at 32 px")).to_be_visible()
    settle(page)
    page.go_back()
    expect(page.get_by_role("heading", name="Explore")).to_be_visible()


def test_the_open_tab_stays_open_when_another_appears_before_it(page, shapes, tmp_path):
    classifier.load_dataset(write(tmp_path / "unsorted", ["1.png", "2.png"]))
    page.goto(f"/explore?dataset={shapes.id}&tab=gallery")
    choose(page, "Dataset", "unsorted")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Gallery")
    expect(page.get_by_text("Select all 2 images")).to_be_visible()


def test_predict_keeps_its_uploads_through_a_visit_to_train(page, trained, workspace):
    copy_of(trained, workspace)
    page.goto("/predict")
    photo = {"name": "mine.png", "mimeType": "image/png", "buffer": encoded(noise(1))}
    page.locator("input[type=file]").set_input_files(photo)
    card = page.locator(".wb-card", has_text="mine.png")
    expect(card).to_be_visible()
    go(page, "Train")
    go(page, "Predict")
    open_tab(page, "Camera")
    expect(page.get_by_text("Drop one image")).to_be_hidden()
    open_tab(page, "Photos")
    expect(card).to_be_visible()
    press(page, "Clear")
    expect(card).to_have_count(0)


def test_a_click_straight_after_typing_keeps_each_block_s_own_value(page, shapes):
    page.goto("/train?preset=tiny")
    page.get_by_role("button", name="Block 1").press("Enter")
    filters = field(page, "Filters").locator("visible=true")
    filters.fill("24")
    page.get_by_role("button", name="Block 2").click()
    filters.fill("48")
    page.get_by_role("button", name="Copy").locator("visible=true").click()
    press(page, "Start training")
    [run] = wait_for(classifier.list_runs)
    assert [block.filters for block in run.settings.blocks] == [24, 48, 48]
