"""Another tab pulls things away, and a person clicks everything twice."""

import pytest
from playwright.sync_api import expect

import classifier
from benchmarks.harness import choose, enter, open_tab, press, settle
from classifier.data.store.dataset import list_datasets
from classifier.jobs import queue
from tests.builders import copy_of

TABS = {
    "Explore": ("Record", "Gallery", "Health check", "Sizes and colours"),
    "Train": ("Past runs", "Training"),
    "Evaluate": ("Mistakes", "Wrong labels", "Map", "Compare", "Scores"),
    "Predict": ("Look inside", "Photos"),
    "Export": (),
}


def assert_no_crash(page):
    assert "Something went wrong" not in page.locator("body").inner_text()


def visit_everything(page, pages):
    for name in pages:
        page.get_by_role("link", name=name).first.click()
        settle(page)
        assert_no_crash(page)
        for tab in TABS[name]:
            if page.get_by_role("tab", name=tab).count():
                open_tab(page, tab)
                assert_no_crash(page)


def twice(page, label):
    button = page.get_by_role("button", name=label).first
    button.wait_for()
    settle(page)
    button.dblclick(delay=20)
    settle(page)
    assert_no_crash(page)


def test_another_tab_deletes_the_dataset_and_then_the_run(page, trained, workspace):
    run = copy_of(trained, workspace)
    page.goto("/evaluate")
    open_tab(page, "Mistakes")
    run.dataset().delete()
    open_tab(page, "Map")
    expect(page.get_by_test_id("stAlert")).to_contain_text("'shapes' was deleted")
    visit_everything(page, TABS)

    queue.delete(run)
    press(page, "Export and check")
    expect(page.get_by_text("there is none yet")).to_be_visible()
    visit_everything(page, ["Train", "Predict"])


@pytest.mark.usefixtures("bases")
def test_a_double_click_does_a_thing_once(page, shapes_folder, workspace):
    page.goto("/explore")
    open_tab(page, "Folder on this computer")
    page.get_by_label("The path of a folder").fill(str(shapes_folder))
    twice(page, "Read it")
    twice(page, "Import")
    twice(page, "Train on this dataset")
    choose(page, "Preset", "fast")
    twice(page, "Start training")
    twice(page, "Try it")
    page.get_by_role("link", name="Export").click()
    twice(page, "Export and check")
    expect(page.get_by_text("Download the model")).to_be_visible()
    page.get_by_role("link", name="Explore").click()
    twice(page, "Add a dataset")
    twice(page, "Record classes")
    expect(page.get_by_role("button", name="Start the camera")).to_be_visible()
    assert [dataset.name for dataset in list_datasets(workspace)] == ["Webcam", "shapes"]
    assert len(classifier.list_runs()) == 1


def test_a_number_out_of_range_starts_nothing(page, shapes):
    page.goto("/train")
    epochs = page.locator('input[aria-label="Epochs"]')
    epochs.fill("99999")
    press(page, "Start training")
    expect(epochs).to_be_focused()
    enter(page, "Epochs", 2)
    press(page, "Start training")
    expect(page.get_by_role("button", name="Continue")).to_be_visible()
    assert [run.settings.epochs for run in classifier.list_runs()] == [2]
