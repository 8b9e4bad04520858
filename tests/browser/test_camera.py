"""Record, train and predict live, with Chromium's fake camera."""

import numpy as np
import pytest
from playwright.sync_api import expect

import classifier
from benchmarks import fake_camera
from benchmarks.fake_camera import SCENES, record, wait_for_scene
from benchmarks.harness import QUIET_CHROMIUM, draw, enter, find_chromium, open_tab, press, settle
from classifier.data.importing import create_empty
from classifier.data.store import bursts
from tests.builders import copy_of, wait_for

pytestmark = pytest.mark.camera

TRACK = "window.track = document.querySelector('video').srcObject.getTracks()[0]"


def stored_files(workspace):
    return {path: path.stat().st_size for path in workspace.datasets.rglob("*") if path.is_file()}


def test_record_train_and_watch_the_prediction_follow_the_video(bases, page, workspace):
    page.goto("/")
    press(page, "Record classes")
    enter(page, "New class", SCENES[0])
    assert page.evaluate("document.querySelector('video').srcObject") is None
    press(page, "Start the camera")
    expect(page.get_by_role("button", name="Stop the camera")).to_be_visible()
    page.evaluate(TRACK)
    for scene in SCENES[1:]:
        enter(page, "New class", scene)
    dataset = classifier.load_dataset("Webcam")

    record(page, "disc")
    page.get_by_role("button", name="Hold to record cross").focus()
    wait_for_scene(page, "cross")
    page.keyboard.down("Space")
    expect(page.locator(".wb-burst img[src^=data]").nth(8)).to_be_attached()  # As they arrive.
    page.keyboard.up("Space")
    hold, touch = (
        page.get_by_role("button", name="Hold to record frame"),
        page.context.new_cdp_session(page),
    )
    hold.scroll_into_view_if_needed()
    wait_for_scene(page, "frame")
    box = hold.bounding_box()
    finger = {"x": box["x"] + 20, "y": box["y"] + 10}
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    page.wait_for_timeout(1200)
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.get_by_text("only one burst of cross, disc, frame")).to_be_visible()

    [burst] = bursts.of_class(dataset, "disc")
    sides = [frame.split for frame in burst]
    assert 6 <= len(burst) <= 22
    assert sides == sorted(sides)  # Its last part is held out.
    assert set(sides) == {"train", "validation"}
    corners = np.asarray(dataset.pack.picture(burst[0]))[1, [1, -2], 1]
    assert corners[0] < 30 < corners[1]  # The preview is mirrored, and the frame is not.

    record(page, "disc", 0.5, after=1.5)
    expect(page.get_by_text("only one burst of cross, frame")).to_be_visible()
    assert [len({frame.split for frame in each}) for each in bursts.of_class(dataset, "disc")] == [
        1,
        1,
    ]
    card = page.locator(".wb-card", has_text="disc")
    settle(page)
    card.get_by_role("button", name="Delete burst").first.click()
    expect(card.get_by_role("button", name="Delete burst")).to_have_count(1)
    page.wait_for_timeout(800)  # Any sooner would count as a double click.
    card.get_by_role("button", name="Delete this frame").first.click()
    wait_for(lambda: [len(each) for each in bursts.of_class(dataset, "disc")] == [len(burst) - 1])
    assert page.evaluate("document.querySelector('video').srcObject.getTracks()[0] === track")

    press(page, "Train and go live")
    expect(page.get_by_text("are not stored")).to_be_visible()
    page.wait_for_function("track.readyState == 'ended'")
    before = stored_files(workspace)
    expect(page.get_by_role("button", name="Stop the camera")).to_be_visible()
    for scene in SCENES:
        wait_for_scene(page, scene)
        expect(page.locator(".wb-verdict")).to_have_text(scene, timeout=2200)
    expect(page.get_by_text("Unfamiliar")).to_be_hidden()
    page.get_by_text("Heatmap").click()
    expect(page.get_by_alt_text("Heatmap")).to_be_visible()
    page.evaluate(TRACK)
    page.get_by_role("link", name="Export").click()
    page.wait_for_function("track.readyState == 'ended'")
    assert stored_files(workspace) == before


def test_a_countdown_records_with_no_hand_on_the_button(page, workspace):
    dataset = create_empty(workspace, "empty")
    classifier.edit(dataset).add_class("wave")
    page.goto("/explore?tab=record")
    press(page, "Start the camera")
    for _ in range(2):  # The second press cancels it.
        page.get_by_role("button", name="Countdown for wave").dispatch_event("click")
    expect(page.get_by_role("timer")).to_be_hidden()
    page.get_by_role("button", name="Countdown for wave").click()
    expect(page.get_by_role("timer")).to_be_visible()
    expect(page.get_by_role("button", name="Delete burst")).to_have_count(1)
    [burst] = bursts.of_class(dataset, "wave")
    assert 10 < len(burst) <= 40  # A frame that repeats is dropped.


def test_draw_classes_train_and_predict_a_drawing(bases, page, workspace):
    def stroke(name, offset):
        points = [(0.2, offset), (0.8, offset + 0.05)]
        draw(page, points if name == "flat" else [(y, x) for x, y in points])

    page.goto("/")
    press(page, "Record classes")
    press(page, "Draw")
    for name in ("flat", "upright"):
        enter(page, "New class", name)
        for offset in (0.25, 0.35, 0.45, 0.55, 0.65):
            stroke(name, offset)
            page.get_by_role("button", name=f"Add the drawing to {name}").click()
        expect(page.locator(".wb-card", has_text=name)).to_contain_text("5 images")
    press(page, "Train and go live")
    expect(page.locator(".wb-verdict")).to_have_text("Draw in the square")
    for name in ("upright", "flat"):
        stroke(name, 0.5)
        expect(page.locator(".wb-verdict")).to_have_text(name)
        press(page, "Clear")


def test_a_slow_answer_drops_frames_and_builds_no_backlog(page, trained, workspace):
    copy_of(trained, workspace)
    held = []
    page.route("**/frames", lambda route: held.append(route))
    page.goto("/predict")
    open_tab(page, "Camera")
    press(page, "Start the camera")
    page.wait_for_timeout(1500)
    assert len(held) == 1
    held[0].continue_()
    expect(page.locator(".wb-live .wb-bar")).to_have_count(3)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (
            "navigator.mediaDevices.getUserMedia = async () => "
            "{ throw new DOMException('', 'NotFoundError') }",
            "No camera was found",
        ),
        ("delete Navigator.prototype.mediaDevices", "only on HTTPS or localhost"),
    ],
)
def test_a_missing_camera_gets_a_plain_message(script, message, page, workspace):
    create_empty(workspace, "empty")
    page.add_init_script(script)
    page.goto("/explore")
    open_tab(page, "Record")
    press(page, "Start the camera")
    expect(page.locator(".wb-camera [role=alert]")).to_contain_text(message)
    expect(page.locator(".wb-camera [role=alert]")).to_contain_text("upload pictures")


def test_refused_permission_gets_a_plain_message(browser, server, workspace, tmp_path):
    create_empty(workspace, "empty")
    refusing = browser.browser_type.launch(
        executable_path=find_chromium(),
        args=[*QUIET_CHROMIUM, *fake_camera.flags(tmp_path, allow=False)],
    )
    page = refusing.new_page()
    page.goto(f"{server.url}/explore")
    open_tab(page, "Record")
    press(page, "Start the camera")
    expect(page.locator(".wb-camera [role=alert]")).to_contain_text("The camera was refused")
    refusing.close()
