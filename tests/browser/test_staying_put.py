"""What a person has chosen stays chosen."""

import re

from playwright.sync_api import expect

import classifier
from benchmarks.harness import choose, enter, open_tab, press, settle
from tests.builders import copy_of, write_shapes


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
    expect(page.locator('input[aria-label="Epochs"]')).to_have_value("7")
    expect(page.get_by_text("at 32 px")).to_be_visible()
    settle(page)
    page.go_back()
    expect(page.get_by_role("heading", name="Explore")).to_be_visible()


def test_another_dataset_can_be_scored_on_and_saved(page, trained, workspace, tmp_path):
    copy_of(trained, workspace)
    classifier.load_dataset(write_shapes(tmp_path / "more", train=3, test=0))
    page.goto("/evaluate")
    choose(page, "Scored on", "Dataset: more")
    open_tab(page, "Compare")
    open_tab(page, "Scores")
    expect(page.get_by_text("Accuracy on 9")).to_be_visible()

    go(page, "Export")
    choose(page, "Dataset", "more")
    settle(page)
    with page.expect_download() as download:
        page.get_by_text("Download the project").click()
    assert download.value.suggested_filename == "more.cnnproject"


def test_export_waits_for_the_chosen_run_and_offers_no_other(page, trained, workspace):
    copy_of(trained, workspace)
    page.goto("/train")
    enter(page, "Epochs", 1000)
    press(page, "Start training")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    for name in ("Export", "Evaluate"):
        page.get_by_role("link", name=name).first.click()
        expect(page.get_by_role("heading", name=name)).to_be_visible()
        expect(page.get_by_text("This model is training").first).to_be_visible()
        expect(page.get_by_role("button", name="Export and check")).to_have_count(0)
