"""A person clicks everything twice, and mistypes."""

import pytest
from playwright.sync_api import expect

import classifier
from benchmarks.harness import choose, enter, field, open_tab, press, settle
from classifier.data.store.dataset import list_datasets


def twice(page, label):
    button = page.get_by_role("button", name=label).first
    button.wait_for()
    settle(page)
    button.dblclick(delay=20)
    settle(page)
    assert "Something went wrong" not in page.locator("body").inner_text()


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
    page.get_by_text("A phone or Raspberry Pi").click()
    expect(page.get_by_text("TFLite, quantised")).to_be_visible()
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
    epochs = field(page, "Epochs")
    epochs.fill("99999")
    press(page, "Start training")
    expect(epochs).to_be_focused()
    enter(page, "Epochs", 2)
    press(page, "Start training")
    expect(page.get_by_role("button", name="Continue")).to_be_visible()
    assert [run.settings.epochs for run in classifier.list_runs()] == [2]
