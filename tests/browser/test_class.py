"""A teacher and two students, each in a browser of their own."""

import re

import pytest
from playwright.sync_api import expect

import classifier
from benchmarks import harness
from benchmarks.harness import choose, enter, field, open_tab, press, settle
from classifier.classroom.room import Room
from classifier.core import quotas
from classifier.data.store.dataset import list_datasets
from tests.browser.conftest import TIMEOUT
from tests.browser.test_editing import pictures
from tests.builders import wait_for


@pytest.fixture
def visit(browser, bases, workspace):
    with harness.Server(workspace.root, harness.SHARING) as server:
        pages = []

        def visit(path):
            pages.append(page := browser.new_page(base_url=server.url))
            page.set_default_timeout(TIMEOUT)
            page.goto(path)
            return page

        yield visit
        for page in pages:
            page.close()


def go(page, name):
    page.get_by_role("link", name=name).first.click()
    settle(page)


def test_a_lesson_from_handing_out_to_ending_with_students_kept_apart(visit, shapes, workspace):
    secrets = Room(workspace).secrets
    teacher = visit(f"/teach/{secrets.teacher}")
    expect(teacher.get_by_text(f"/join/{secrets.code}")).to_be_visible()
    expect(teacher.get_by_alt_text("QR code")).to_be_visible()
    open_tab(teacher, "Hand out")
    press(teacher, "Hand out")
    go(teacher, "Train")
    choose(teacher, "Preset", "fast")
    enter(teacher, "Epochs", 17)
    press(teacher, "Link for the class")
    link = teacher.get_by_test_id("stCode").inner_text()

    ann = visit(link.replace("localhost", "127.0.0.1"))
    expect(field(ann, "Epochs")).to_have_value("17")
    assert secrets.code not in ann.url
    assert "cnn_workbench" not in ann.evaluate("document.cookie")
    press(ann, "Start training")
    expect(ann.get_by_role("button", name="Try it")).to_be_visible()
    expect(ann.get_by_text("Test accuracy")).to_have_count(0)
    ann.reload()
    press(ann, "Evaluate")
    report, anns_page = ann.get_by_text("Download the report").get_attribute("href"), ann.url
    go(ann, "Class")
    enter(ann, "Your name, for the leaderboard", "<b>first</b>")
    expect(ann.get_by_text("You submitted")).to_be_visible()
    go(ann, "Explore")
    expect(ann.get_by_role("tab", name="Record")).to_have_count(0)
    press(ann, "Add a dataset")
    expect(ann.get_by_role("tab", name="Folder on this computer")).to_have_count(0)
    open_tab(ann, "Build by hand")
    press(ann, "Start an empty dataset")
    enter(ann, "New class", "private")
    ann.locator("input[type=file]").set_input_files(pictures("me.png"))
    picture, anns_dataset = ann.get_by_alt_text("me.png").get_attribute("src"), ann.url

    [home] = workspace.guests()
    [run] = classifier.list_runs(workspace=home)
    ben = visit(f"/join/{secrets.code.lower()}")
    example = f"walk/examples/{run.examples.all[0].digest}.png"
    of_run = ("curves.csv", "snapshots", "walk/patches?step=1&channel=0", example)
    for address in (picture, report, *(f"api/runs/{run.id}/{path}" for path in of_run)):
        statuses = [page.request.get(f"/{address}").status for page in (ann, ben, teacher)]
        assert statuses == [200, 404, 404]
    posted = {"data": ann.request.get(f"/{picture}").body(), "headers": {"X-Workbench": "1"}}
    for path in ("overview", "close-up?step=1&channel=0", "heatmap?label=0"):
        address = f"/api/runs/{run.id}/walk/{path}"
        assert [page.request.post(address, **posted).status for page in (ann, ben)] == [200, 400]
    [held_out] = list_datasets(workspace.held_out)
    handout = classifier.load_dataset(run.info.dataset_id, workspace=home)
    for dataset in (shapes, held_out, handout):
        address = f"/api/datasets/{dataset.id}/{shapes.images('test')[0].digest}.jpg"
        assert ben.request.get(address).status == 404
    ben.goto(anns_page)
    expect(ben.get_by_text("there is none yet")).to_be_visible()
    ben.goto(anns_dataset)
    expect(ben.get_by_text("Your teacher handed this out")).to_be_visible()
    assert "private" not in ben.locator("body").inner_text()

    go(teacher, "Class")
    open_tab(teacher, "Leaderboard")
    expect(teacher.get_by_role("row", name="<b>first</b>")).to_contain_text("100.0%")
    go(ann, "Class")
    press(ann, "Delete my data")
    press(ann, "Delete it all for good")
    expect(ann.get_by_text("submissions are deleted")).to_be_visible()
    wait_for(lambda: not run.folder.exists())
    assert ann.request.get(f"/{picture}").status == 404

    open_tab(teacher, "Limits and ending")
    teacher.get_by_text("I want to delete it all").click()
    press(teacher, "End the class")
    wait_for(lambda: not workspace.guests())
    go(ben, "Train")
    expect(ben.get_by_text(re.compile("This class has ended"))).to_be_visible()
    assert (ben.request.get("/").status, workspace.guests()) == (403, [])
    assert [dataset.name for dataset in list_datasets(workspace)] == ["shapes"]


def test_the_count_of_students_refreshes_and_a_refused_upload_says_why(visit, workspace):
    secrets = Room(workspace).secrets
    quotas.Quotas(upload_mb=1).write(quotas.quotas_file(workspace))
    teacher = visit(f"/teach/{secrets.teacher}")
    expect(teacher.get_by_text("0 students so far")).to_be_visible()
    ann = visit(f"/join/{secrets.code}")
    expect(teacher.get_by_text("1 student so far")).to_be_visible()
    archive = {"name": "big.zip", "mimeType": "application/zip", "buffer": bytes(2 * 2**20)}
    ann.get_by_test_id("stFileUploaderDropzoneInput").first.set_input_files(archive)
    reason = ann.get_by_role("alert").filter(has_text="or smaller")
    assert reason.bounding_box()["width"] > 100  # Streamlit shrinks it to one pixel.
