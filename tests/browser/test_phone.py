"""A small screen and a finger."""

import pytest
from playwright.sync_api import expect

import classifier
from benchmarks.harness import enter, open_tab, press
from classifier.data.importing import create_empty
from classifier.jobs import admission, queue
from classifier.models import presets
from tests.builders import copy_of

SCROLLED = "document.querySelector('.stMain').scrollTop"


@pytest.fixture
def screen():
    return {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}


def swipe_up(page, x, y):
    finger = page.context.new_cdp_session(page)
    finger.send(
        "Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]}
    )
    for step in range(1, 9):
        points = [{"x": x + 3 * step, "y": y - 12 * step}]
        finger.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": points})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_what_a_tap_brings_up_is_in_sight_and_a_swipe_scrolls(page, trained, workspace):
    copy_of(trained, workspace)
    webcam = create_empty(workspace, "Webcam")
    for name in ("wave", "fist"):
        classifier.edit(webcam).add_class(name)
    page.goto("/explore?tab=record")
    for name in ("wave", "fist"):
        expect(page.get_by_role("button", name=f"record {name}")).to_be_in_viewport(ratio=1)

    page.get_by_role("link", name="Evaluate").tap()
    open_tab(page, "Mistakes")
    page.get_by_role("button", name="frame, recognised").tap()
    expect(page.locator(".st-key-cell_pictures img").first).to_be_in_viewport(ratio=1)

    page.goto("/train?dataset=shapes")
    plot = page.locator(".nsewdrag").first
    plot.scroll_into_view_if_needed()
    page.evaluate(f"{SCROLLED} -= 150")
    axis = "document.querySelector('.js-plotly-plot').layout.yaxis.range"
    box, scrolled, span = plot.bounding_box(), page.evaluate(SCROLLED), page.evaluate(axis)
    swipe_up(page, box["x"] + 40, box["y"] + 60)
    page.wait_for_function(f"{SCROLLED} > {scrolled}")
    assert page.evaluate(axis) == span


def test_start_scrolls_to_the_run_unless_it_is_refused(page, shapes):
    page.goto("/train")
    enter(page, "Epochs", 1000)
    press(page, "Start training")
    expect(page.get_by_role("button", name="Stop")).to_be_in_viewport()
    for _ in range(admission.MAX_WAITING):
        queue.submit(shapes, presets.resolve("tiny", shapes, {}), "tiny")
    enter(page, "Epochs", 999)
    press(page, "Start training")
    expect(page.get_by_text("already waiting")).to_be_in_viewport()
