"""The product as a person uses it, in Chromium."""

import csv
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

import classifier
from benchmarks.harness import choose, enter, field, open_tab, press, settle
from classifier.data.store.dataset import list_datasets
from tests.builders import copy_of, in_folders, wait_for, write

CHART = "document.querySelector('.js-plotly-plot')"


def points(page):
    return page.evaluate(f"{CHART}?.data?.[0].x.length ?? 0")


def wait_for_growth(page, by=2):
    page.wait_for_function(f"{CHART}?.data?.[0].x.length >= {points(page) + by}")


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_text(link).click()
    return Path(download.value.path())


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def start_a_long_run(page):
    enter(page, "Epochs", 1000)
    settle(page)
    press(page, "Start training")
    wait_for_growth(page)


def test_upload_explore_train_refresh_and_predict(page, shapes_folder, tmp_path):
    folder = write(shutil.copytree(shapes_folder, tmp_path / "shapes"), {"train/disc/bad.jpg": b""})
    page.goto("/")
    expect(page.get_by_role("heading", name="Or download a public dataset")).to_be_visible()
    settle(page)
    page.get_by_test_id("stFileUploaderDropzoneInput").first.set_input_files(
        shutil.make_archive(folder, "zip", folder)
    )
    expect(page.locator(".wb-totals")).to_have_text("3 classes120 training30 test1 skipped")
    press(page, "Import")
    expect(page.locator(".wb-totals")).to_contain_text("96 training24 validation30 test")
    open_tab(page, "Skipped files")
    expect(page.get_by_role("row", name="bad.jpg")).to_contain_text("empty")
    open_tab(page, "Gallery")
    choose(page, "Show", "Test")
    expect(page.get_by_text("30 images")).to_be_visible()
    page.wait_for_function("document.querySelector('figure img')?.naturalWidth == 64")

    press(page, "Train on this dataset")
    start_a_long_run(page)
    before = points(page)
    page.reload()
    page.wait_for_function(f"{CHART}?.data?.[0].x.length > {before}")
    expect(field(page, "Epochs")).to_have_value("1000")
    [run] = classifier.list_runs()
    wait_for(lambda: run.history.epochs >= 10)
    press(page, "Stop")
    expect(page.get_by_text("keeping the best model")).to_be_visible()
    assert len(rows_of(downloaded(page, "Download CSV"))) == len(run.history.points)
    picture = np.asarray(Image.open(downloaded(page, "Download PNG")).convert("RGB"))
    assert (picture == (0xE6, 0x9F, 0)).all(axis=2).sum() > 100  # The validation curve.

    press(page, "Try it")
    expect(page.locator(".wb-prediction").first).to_be_visible()
    examples = run.examples.splits["validation"]
    uploads = [
        {"name": f"{n}.png", "mimeType": "image/png", "buffer": (folder / e.path).read_bytes()}
        for n, e in enumerate(examples)
    ]
    page.locator("input[type=file]").set_input_files(uploads)
    expect(page.get_by_text("24 images", exact=True)).to_be_visible()
    settle(page)
    evaluated = np.load(run.files.scores)["validation"].argmax(axis=1)
    labels = {row["path"]: row["label"] for row in rows_of(downloaded(page, "Download CSV"))}
    assert labels == {f"{n}.png": run.classes[label] for n, label in enumerate(evaluated)}
    expect(
        page.locator(".wb-card", has_text="0.png").first.locator(".wb-headline")
    ).to_contain_text(labels["0.png"])


def test_zoom_hover_and_a_hidden_curve_survive_updates_and_a_run_survives_a_restart(
    page, server, shapes
):
    page.goto("/train")
    start_a_long_run(page)
    page.locator(".legend .traces", has_text="Validation").locator(".legendtoggle").click()
    page.wait_for_function(f"{CHART}.data[2].visible == 'legendonly'", polling=5)
    page.evaluate(f"{CHART}.style.paddingRight = '1px'")  # A resize draws the same data again.
    box = page.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 8, box["y"] + box["height"] - 2, steps=5)
    page.wait_for_timeout(1200)  # Updates arrive in mid-drag.
    page.mouse.up()
    page.wait_for_function(f"{CHART}.layout.xaxis.range[1] < 200")
    zoom = page.evaluate(f"{CHART}.layout.xaxis.range")
    dot = page.locator(".subplot.x2y2 .point").first.bounding_box()
    page.mouse.move(dot["x"] + 3, dot["y"] + 3)
    expect(page.locator(".hovertext")).to_contain_text("Training loss")
    wait_for_growth(page, by=4)
    assert page.evaluate(f"[{CHART}.layout.xaxis.range, {CHART}.data[2].visible]") == [
        zoom,
        "legendonly",
    ]
    expect(page.locator(".hovertext")).to_contain_text("Training loss", timeout=1000)

    server.process.kill()
    server.process.wait()
    before = points(page)
    server.start()
    page.reload()
    page.wait_for_function(f"{CHART}?.data?.[0].x.length > {before}")
    assert [run.state for run in classifier.list_runs()] == ["running"]


def test_a_first_model_from_an_empty_predict_page(page):
    page.goto("/predict")
    press(page, "Train one on the sample")
    press(page, "Try it")
    expect(page.locator(".wb-prediction")).to_have_count(12)
    [run] = classifier.list_runs()
    assert (run.info.preset, run.test_accuracy >= 0.85) == ("tiny", True)


@pytest.mark.parametrize("name", ["explore", "train", "predict"])
def test_a_cold_deep_link(page, server, trained, workspace, name):
    server.stop()
    server.start()
    copy_of(trained, workspace)
    page.goto(f"/{name}")
    expect(page.get_by_role("heading", name=name.title())).to_be_visible()
    expect(page.locator(".wb-card, .js-plotly-plot").first).to_be_visible()
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
    expect(page.get_by_role("dialog")).to_have_count(0)  # Streamlit's "Page not found".


def test_the_form_drives_the_diagram_and_a_past_run_can_be_reused(page, trained, workspace):
    run = copy_of(trained, workspace)
    page.goto("/train")
    choose(page, "Preset", "classic-monkeys")
    settle(page)
    page.locator("summary", has_text="Images").click()
    expect(page.get_by_text("1,390,739 parameters")).to_be_visible()
    enter(page, "Image size", 12)
    expect(page.get_by_text("Block 3 gets a 1x1 picture").first).to_be_visible()
    expect(page.get_by_role("button", name="Start training")).to_be_disabled()

    open_tab(page, "Past runs")
    press(page, "Copy settings")
    expect(field(page, "Image size")).to_have_value("24")
    open_tab(page, "Network")
    press(page, "Block 1")
    enter(page, "Filters", 5)
    expect(page.locator(".wb-stage", has_text="Block 1")).to_contain_text("12 \u00d7 12 \u00d7 5")
    press(page, "Start training")
    press(page, "Continue")
    enter(page, "More epochs", 2)
    new = classifier.list_runs()[0]
    wait_for(lambda: new.outcome and new.outcome.epochs == 14)
    assert new.settings == run.settings.changed({"blocks": [{"filters": 5}, {"filters": 24}]})

    expect(page.get_by_test_id("stMetric").filter(has_text="Epochs")).to_contain_text("14")
    press(page, "Manage")
    enter(page, "Name", "five filters")
    expect(page.locator(".wb-headline")).to_have_text("five filters")
    press(page, "Manage")
    page.get_by_text("I want to delete").click()
    press(page, "Delete run")
    expect(page.locator(".wb-headline")).to_have_text(run.name)


def test_a_folder_upload_and_names_that_stay_text(page, tmp_path, workspace):
    names = ["![x](y)", "<img src=x>", "**b** :smile: www.a.org -> $x$", "猫"]
    folder = write(tmp_path / "odd", in_folders(*names))
    page.goto("/explore")
    open_tab(page, "Upload a folder")
    page.locator("input[webkitdirectory]").set_input_files(folder)
    page.get_by_text("Rename or leave out classes").click()
    labels = page.get_by_test_id("stExpander").last.get_by_test_id("stTextInput").locator("label")
    expect(labels).to_have_count(4)
    assert {text.replace("\u2060", "") for text in labels.all_text_contents()} == set(names)
    assert labels.locator("a, img, strong").count() == 0
    press(page, "Import")
    expect(page.get_by_role("tab", name="Gallery")).to_be_visible()
    settle(page)
    assert set(page.locator(".wb-card b").all_text_contents()) == set(names)
    assert [dataset.name for dataset in list_datasets(workspace)] == ["odd"]


def test_a_local_folder_and_errors_without_tracebacks(page, shapes_folder, workspace):
    page.goto("/explore")
    open_tab(page, "Folder on this computer")
    enter(page, "The path of a folder or an archive", shapes_folder / "nowhere")
    expect(page.get_by_test_id("stAlert")).to_contain_text("There is no file or folder")
    enter(page, "The path of a folder or an archive", shapes_folder)
    press(page, "Import")
    expect(page.get_by_role("tab", name="Gallery")).to_be_visible()
    [dataset] = list_datasets(workspace)
    (dataset.folder / "contents.json").write_text("{")
    page.reload()
    expect(page.get_by_test_id("stAlert")).to_contain_text("is damaged")
    assert "Traceback" not in page.content()
    press(page, "Manage")
    page.get_by_text("I want to delete").click()
    press(page, "Delete dataset")
    expect(page.get_by_role("button", name="Use the sample")).to_be_visible()


def test_the_server_never_loads_tensorflow(page, server, trained, workspace):
    copy_of(trained, workspace)
    for name in ("train", "predict"):
        page.goto(f"/{name}")
        expect(page.locator(".wb-card, .js-plotly-plot").first).to_be_visible()
    libraries = " ".join(m.path for m in psutil.Process(server.process.pid).memory_maps())
    assert "ai_edge_litert" in libraries
    assert "libtensorflow" not in libraries
