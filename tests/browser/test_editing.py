"""Finding and fixing a dataset's faults, in Chromium."""

import re

from playwright.sync_api import expect

import classifier
from benchmarks.harness import choose, enter, field, open_tab, press, settle
from classifier.data.importing import create_empty
from tests.builders import copy_of, encoded, in_folders, noise, wait_for, write
from tests.data.test_health import dataset_with, photo


def pictures(*names):
    return [
        {"name": n, "mimeType": "image/png", "buffer": encoded(noise(n, (40, 40)))} for n in names
    ]


def test_fix_a_leak_then_relabel_exclude_restore_and_undo(page, tmp_path):
    dataset = dataset_with(tmp_path, {"train/a/leak.jpg": photo(60)})
    page.goto("/explore")
    open_tab(page, "Health check")
    expect(page.locator(".st-key-finding_leaks figure")).to_have_count(2)
    press(page, "Exclude 1 image")
    expect(page.get_by_text("No faults found")).to_be_visible()

    open_tab(page, "Gallery")
    tiles = page.locator(".wb-pick")
    tiles.nth(0).click()
    tiles.nth(2).click(modifiers=["Shift"])
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.get_by_test_id("stPaginationNext").click()
    settle(page)
    expect(page.get_by_text("3 selected")).to_be_visible()
    choose(page, "Move to a class", "b")
    expect(page.get_by_role("button", name="Undo: Moved 3 images to 'b'")).to_be_visible()
    assert dataset.counts["test"] == {"a": 2, "b": 8}
    press(page, "Undo")
    wait_for(lambda: dataset.counts["test"] == {"a": 5, "b": 5})

    settle(page)
    choose(page, "Show", "Excluded")
    expect(tiles).to_have_count(1)
    tiles.click()
    expect(page.get_by_text("1 selected")).to_be_visible()
    press(page, "Restore")
    expect(page.get_by_text("1 finding in the health check")).to_be_visible()
    page.get_by_text("Select all").click()
    expect(page.locator('.wb-pick[aria-pressed="true"]:disabled')).to_have_count(24)


def test_build_a_dataset_by_hand(page):
    page.goto("/explore")
    open_tab(page, "Build by hand")
    press(page, "Start an empty dataset")
    for name in ("apples", "pears"):
        enter(page, "New class", name)
        expect(page.get_by_text(f"Drop pictures or a zip into {name}")).to_be_visible()
        settle(page)
        page.locator("input[type=file]").set_input_files(
            pictures(*(f"{name}{n}.png" for n in range(5)))
        )
        expect(page.get_by_role("button", name=f"Undo: Added 5 images to '{name}'")).to_be_visible()
        settle(page)
    expect(page.locator(".wb-totals")).to_contain_text("2 classes8 training2 validation")

    held = []
    page.route("**/upload_file/**", lambda route: held.append(route))
    empty = {"name": "empty.png", "mimeType": "image/png", "buffer": b""}
    page.locator("input[type=file]").set_input_files([*pictures("slow.png"), empty])
    expect(page.get_by_test_id("stFileChipIconSpinner")).to_have_count(2)
    page.get_by_role("combobox", name="Class").click(force=True)
    page.get_by_text("Gallery").click(force=True)
    expect(page.get_by_role("option")).to_have_count(0)
    page.unroute("**/upload_file/**")  # This lets the held uploads go on.
    open_tab(page, "Skipped files")
    expect(page.get_by_role("button", name="Undo: Added 1 image to 'pears'")).to_be_visible()
    expect(page.get_by_role("tabpanel").get_by_text("The file is empty")).to_be_visible()
    press(page, "Train on this dataset")
    expect(page.get_by_role("button", name="Start training")).to_be_enabled()


def test_correct_an_ambiguous_import(page, tmp_path):
    folder = write(tmp_path / "pets", in_folders("mon/cat", "mon/dog", "tue/cat", "tue/dog"))
    page.goto("/explore")
    open_tab(page, "Folder on this computer")
    enter(page, "The path of a folder or an archive", folder)
    expect(page.get_by_test_id("stAlert")).to_contain_text("more than one place")
    expect(page.get_by_role("button", name="Import")).to_be_disabled()
    page.reload()
    page.get_by_role("button", name="Read it this way").last.click()
    expect(page.locator(".wb-card b")).to_have_text(["cat", "dog"])
    press(page, "Import")
    expect(page.get_by_text("Keep subfolders together")).to_be_visible()
    assert classifier.load_dataset("pets").classes == ["cat", "dog"]


def test_add_a_mispredicted_upload_to_a_class(page, trained, workspace):
    dataset = copy_of(trained, workspace).dataset()
    page.goto(f"/predict?dataset={create_empty(workspace, 'other').id}")
    page.locator("input[type=file]").set_input_files(pictures("other.png", "mine.png"))
    press(page, "Wrong? Teach it")
    page.locator(".wb-pick").filter(has=page.get_by_alt_text("mine.png")).click()
    press(page, "Add to the dataset")
    expect(page.get_by_text("Choose their real class first")).to_be_in_viewport()
    choose(page, "Their real class", "frame")
    press(page, "Add to the dataset")
    expect(page.get_by_text("Added 1 image to frame")).to_be_visible()
    expect(page.get_by_text("Their real class")).to_be_hidden()

    def taught():
        return [(i.path, i.label, i.split) for i in dataset.contents.images[150:]]

    assert taught() == [("mine.png", "frame", "train")]

    open_tab(page, "Camera")
    expect(page.get_by_text("Drop one image")).to_be_hidden()
    open_tab(page, "Photos")
    expect(page.locator(".st-key-photos")).to_contain_text("mine.png")
    press(page, "Wrong? Teach it")
    choose(page, "Their real class", "disc")
    page.locator(".wb-pick").filter(has=page.get_by_alt_text("mine.png")).click()
    press(page, "Add to the dataset")
    expect(page.get_by_text("Added 1 image to disc")).to_be_visible()
    assert taught() == [("mine.png", "disc", "train")]
    page.get_by_role("link", name="Train").click()
    expect(page).to_have_url(re.compile(f"dataset={dataset.id}"))


def test_what_the_review_shows_is_what_is_imported(page, tmp_path):
    page.goto("/explore")
    open_tab(page, "Folder on this computer")
    enter(page, "The path of a folder or an archive", write(tmp_path / "abc", in_folders(*"abc")))
    page.get_by_text("Rename or leave out classes").click()
    choose(page, "Leave out", "c")
    expect(page.locator(".wb-card b")).to_have_text(["a", "b"])
    page.keyboard.press("Escape")
    choose(page, "Classes come from", "File names")
    expect(page.get_by_test_id("stAlert")).to_be_visible()
    choose(page, "Classes come from", "Folder names")
    expect(page.locator(".wb-card b")).to_have_text(["a", "b", "c"])
    press(page, "Import")
    expect(page.get_by_role("tab", name="Gallery")).to_be_visible()
    assert classifier.load_dataset("abc").classes == ["a", "b", "c"]


def test_the_class_editor_follows_a_rename_and_survives_a_refusal(page, shapes):
    page.goto("/explore")
    page.get_by_text("Add images, or change the classes").click()
    settle(page)
    choose(page, "Class", "frame")
    expect(field(page, "New name")).to_have_value("frame")
    enter(page, "New name", "square")
    expect(page.get_by_text("Drop pictures or a zip into square")).to_be_visible()
    press(page, "Add the class")
    expect(page.get_by_test_id("stAlert")).to_contain_text("needs a name")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".wb-totals")).to_contain_text("30 validation")
    press(page, "Undo")
    expect(page.locator(".wb-totals")).to_contain_text("24 validation")
    press(page, "Redo")
    expect(page.locator(".wb-totals")).to_contain_text("30 validation")
