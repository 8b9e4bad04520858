"""Pretrained runs, evaluating, looking inside and exporting, in Chromium."""

import zipfile

from playwright.sync_api import expect

import classifier
from benchmarks.harness import choose, open_tab, press, settle
from tests.browser.test_journey import downloaded
from tests.builders import copy_of


def test_from_a_confusion_cell_to_relabelling_and_training_again(bases, page, shapes):
    wrong = next(image for image in shapes.images("test") if image.label == "disc")
    classifier.edit(shapes).relabel([wrong], "cross")
    first = classifier.train(shapes, "fast")
    page.goto("/evaluate")
    expect(page.get_by_test_id("stMetric").first).to_contain_text("96.7%")
    assert "96.7% right on 30 images" in downloaded(page, "Download the report").read_text()
    open_tab(page, "Wrong labels")
    expect(page.locator(".wb-pick").first).to_contain_text("Label: crossLooks like: disc")

    open_tab(page, "Mistakes")
    page.get_by_role("button", name="frame, recognised").click()
    expect(page.locator(".wb-pick")).to_have_count(10)
    page.get_by_role("button", name="cross taken for disc: 1").click()
    expect(page.locator(".wb-pick")).to_have_count(1)
    settle(page)
    page.get_by_alt_text(wrong.path).click()
    expect(page.get_by_text("1 selected")).to_be_visible()
    choose(page, "Move to a class", "disc")
    expect(page.get_by_text("Now: disc")).to_be_visible()
    press(page, "Train again")
    expect(page.get_by_test_id("stMetric").filter(has_text="Test")).to_contain_text("100.0%")
    assert classifier.list_runs()[0].settings == first.settings

    press(page, "Evaluate")
    open_tab(page, "Compare")
    expect(page.get_by_text("scored on different images or labels")).to_be_visible()
    expect(page.locator(".legend .traces")).to_have_count(2)
    open_tab(page, "Map")
    expect(page.get_by_text("These 150 images")).to_be_visible()
    page.get_by_label("A map of the images").press("ArrowRight")
    page.wait_for_function("document.querySelector('.ln-card img').naturalWidth == 64")


def test_download_a_model_and_a_project_and_open_it_again(page, trained, workspace, tmp_path):
    copy_of(trained, workspace)
    page.goto("/export?format=tflite")
    press(page, "Export and check")
    expect(page.get_by_text("tried on 24 validation images")).to_be_visible()
    model = downloaded(page, "Download the model").read_bytes()
    assert "Conv2D" in downloaded(page, "Download train.py").read_text()
    project = downloaded(page, "Download the project")
    assert "dataset/images.pack" in zipfile.ZipFile(project).namelist()

    page.get_by_role("link", name="Explore").click()
    press(page, "Add a dataset")
    for content, expected in ((model, "is a model export"), (project.read_bytes(), "Gallery")):
        open_tab(page, "Open a project")
        upload = {"name": "p.cnnproject", "mimeType": "application/zip", "buffer": content}
        page.locator("input[type=file]").last.set_input_files(upload)
        expect(page.get_by_text(expected)).to_be_visible()
    assert [run.test_accuracy for run in classifier.list_runs()] == [trained.test_accuracy] * 2
