"""The first screen, the walk through a network and the replay, in Chromium."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import draw, press, settle
from classifier.data.store.dataset import list_datasets
from tests.builders import copy_of, encoded, noise

SEVEN = [(0.28, 0.27), (0.72, 0.27), (0.45, 0.8)]


def numbers(locator):
    return [float(text.replace("\N{MINUS SIGN}", "-")) for text in locator.all_inner_texts()]


def test_the_first_screen_reads_a_drawn_digit_with_no_rerun(page, workspace):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.goto("/")
    expect(page.locator(".wk-verdict b")).to_have_text("3")
    settle(page)
    sent.clear()
    draw(page, SEVEN)
    expect(page.locator(".wk-verdict b")).to_have_text("7")
    expect(page.locator(".wk-answer")).to_contain_text("7")

    page.get_by_label("Block 2, Convolution, Filter 3 of 24").hover()
    expect(page.locator(".wk-caption")).to_contain_text("sees 8 \N{MULTIPLICATION SIGN} 8 pixels")
    expect(page.locator(".wk-feed")).to_have_count(8)
    patch, pad = (page.locator(f".wk-screen > {part}") for part in (".wk-marker", "canvas"))
    assert patch.bounding_box()["width"] == pytest.approx(
        pad.bounding_box()["width"] * 8 / 28, abs=1
    )

    page.get_by_label("Block 1, Convolution, Filter 2 of 8").click()
    page.get_by_label("Input. The arrow keys").hover(position={"x": 60, "y": 32})
    window, kernel, products = (
        numbers(page.locator(".wk-grid").nth(n).locator("div")) for n in range(3)
    )
    assert max(window) > 0.5
    assert products == pytest.approx([a * b for a, b in zip(window, kernel, strict=True)], abs=0.02)
    own, bias, output = numbers(page.locator(".wk-equation .wk-number"))
    assert (own, output) == pytest.approx((sum(products), own + bias), abs=0.05)
    expect(page.locator(".wk-patch")).to_have_count(6)
    assert sent == []

    press(page, "Use the digits")
    expect(page.get_by_role("tab", name="Gallery")).to_be_visible()
    assert list_datasets(workspace)[0].classes == list("0123456789")


def test_the_replay_goes_from_untrained_to_trained_along_the_curves(page, trained, workspace):
    copy_of(trained, workspace)
    page.goto("/train")
    right, marks = page.locator(".ln-right"), page.locator(".wb-chart-mark")
    expect(page.locator(".ln-moment")).to_have_text("Epoch 12")
    expect(page.locator(".ln-filters canvas")).to_have_count(12)
    in_the_end = right.count()
    page.get_by_label("Moment of training").press("Home")
    expect(page.locator(".ln-moment")).to_have_text("Untrained")
    assert right.count() < 8 < in_the_end
    expect(marks).to_have_count(2)

    sixth_epoch = page.locator(".subplot.xy .trace").last.locator(".point").nth(5)
    sixth_epoch.hover(force=True)
    expect(page.locator(".ln-moment")).to_have_text("Epoch 6")
    dot, mark = sixth_epoch.bounding_box(), marks.first.bounding_box()
    assert mark["x"] + 1 == pytest.approx(dot["x"] + dot["width"] / 2, abs=1.5)


@pytest.mark.camera
def test_every_step_by_keyboard_and_every_kind_of_picture(page, trained, workspace):
    copy_of(trained, workspace)
    page.goto("/predict?tab=look_inside")
    expect(page.locator(".wk-verdict b")).to_have_text("cross")
    page.locator(".wk-examples").get_by_alt_text("disc").first.click()
    expect(page.locator(".wk-verdict b")).to_have_text("disc")

    page.get_by_role("checkbox", name="Heatmap").check()
    expect(page.get_by_text("Heatmap for disc")).to_be_visible()
    for key in ("Tab", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    header = page.locator(".wk-header")
    expect(header).to_contain_text("Block 1: Convolution")
    page.get_by_title("Filter 12 of 12").click()
    expect(page.get_by_label("Block 1, Convolution, Filter 12 of 12")).to_be_visible()
    page.get_by_label("Next layer").focus()
    block = ["Max pooling", "Batch norm", "ReLU"]
    for name in [*block, "Convolution", *block, "Global max pooling", "Dense layer", "Softmax"]:
        page.keyboard.press("Enter")
        expect(header.locator(".wb-headline")).to_contain_text(name)
    expect(page.locator(".wk-softmax tr")).to_have_count(4)
    page.keyboard.press("Escape")
    expect(header).to_be_hidden()

    own = page.get_by_label("Your own picture")
    own.set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": b"not a picture"})
    expect(page.locator(".wk [role=alert]")).to_contain_text("It is not a JPEG")
    seen = page.get_by_alt_text("What the network sees")
    before = seen.get_attribute("src")
    own.set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": encoded(noise("a"))})
    expect(seen).not_to_have_attribute("src", before)
    expect(page.locator(".wk [role=alert]")).to_be_hidden()

    page.locator(".wb-modes").get_by_text("Camera").click()
    expect(page.get_by_role("button", name="Stop the camera")).to_be_visible()
    expect(seen).to_be_visible()
    page.locator(".wb-modes").get_by_text("Draw").click()
    expect(page.locator(".wk-verdict")).to_have_text("Draw in the square")
    draw(page, [(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75), (0.25, 0.25)])
    expect(page.locator(".wk-verdict b")).to_be_visible()
