"""The classroom guide's ways to serve, with a browser that has two cameras."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import classifier
from benchmarks import harness
from benchmarks.harness import Server, enter, free_port, press
from classifier.classroom.room import Room
from classifier.data.store import bursts
from tests.browser.conftest import TIMEOUT
from tests.builders import wait_for
from tests.test_docs import commands, documented_certificate, samples

pytestmark = pytest.mark.camera

# Browsers trust loopback even without HTTPS, so the tests reach it by the guide's name.
NAME = "class.example.org"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
TRACK = "document.querySelector('video').srcObject?.getTracks()[0]"
# Chromium's fake cameras can't be pulled out, so this hides one as a real one would go.
UNPLUG = f"""() => {{
    const [track, media] = [{TRACK}, navigator.mediaDevices];
    const gone = track.getSettings().deviceId;
    const [open, list] = [media.getUserMedia.bind(media), media.enumerateDevices.bind(media)];
    media.enumerateDevices = async () => (await list()).filter((each) => each.deviceId !== gone);
    media.getUserMedia = (wish) =>
        open(JSON.parse(JSON.stringify(wish).replace(gone, "unplugged")));
    track.stop();
    track.dispatchEvent(new Event("ended"));
}}"""


@pytest.fixture
def phone(browser):
    flags = [
        "--use-fake-device-for-media-stream=device-count=2",
        "--use-fake-ui-for-media-stream",
        "--no-proxy-server",
        f"--host-resolver-rules=MAP {NAME} 127.0.0.1",
    ]
    own = browser.browser_type.launch(
        executable_path=harness.find_chromium(), args=[*harness.QUIET_CHROMIUM, *flags]
    )
    page = own.new_context(ignore_https_errors=True, **PHONE).new_page()
    page.set_default_timeout(TIMEOUT)
    yield page
    own.close()


def documented_app(flag, **changes):
    """The guide's command that has this flag, on loopback, and ready for a port."""
    [words] = [words for words in commands("docs/classroom.md") if flag in words]
    overrides = [word for name, value in changes.items() for word in (f"--{name}", str(value))]
    return (*harness.COMMAND, *words[1:], *overrides, "--address", "127.0.0.1", "--port")


def join(page, url, workspace):
    page.goto(f"{url}/join/{Room(workspace).secrets.code}")
    expect(page.get_by_role("button", name="Record classes")).to_be_visible()
    harness.settle(page)


def start_recording(page, workspace):
    press(page, "Record classes")
    enter(page, "New class", "wave")
    press(page, "Start the camera")
    expect(page.get_by_role("button", name="Stop the camera")).to_be_visible()
    [guest] = workspace.guests()
    return classifier.load_dataset("Webcam", workspace=guest)


@contextmanager
def touching_record(page):
    """A finger that holds the button down, and slides as fingers do."""
    button = page.get_by_role("button", name="Hold to record wave")
    button.scroll_into_view_if_needed()
    box, session = button.bounding_box(), page.context.new_cdp_session(page)
    for kind, slide in (("touchStart", 0), ("touchMove", 30), ("touchMove", 60)):
        finger = {"x": box["x"] + 20, "y": box["y"] + 10 - slide}
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    expect(page.locator(".wb-burst img[src^=data]").nth(7)).to_be_attached()
    expect(button).to_have_attribute("aria-pressed", "true")
    yield
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_phone_records_over_https_with_cameras_that_come_and_go(phone, workspace, tmp_path):
    certificate, key = documented_certificate(tmp_path)
    command = documented_app("--certificate", certificate=certificate, key=key)
    with Server(workspace.root, command) as server:
        join(phone, f"https://{NAME}:{server.port}", workspace)
        dataset = start_recording(phone, workspace)
        first = phone.evaluate_handle(TRACK)
        phone.get_by_label("Camera", exact=True).select_option(index=1)
        phone.wait_for_function(f"{TRACK}?.label === 'fake_device_1'")
        assert first.evaluate("track => track.readyState") == "ended"

        with touching_record(phone):
            phone.evaluate(UNPLUG)
        expect(phone.get_by_text("The camera was disconnected")).to_be_visible()
        [burst] = wait_for(lambda: bursts.of_class(dataset, "wave"))
        assert len(burst) >= 8
        harness.settle(phone)
        expect(phone.get_by_text("The camera was disconnected")).to_be_visible()

        press(phone, "Start the camera")
        phone.wait_for_function(f"{TRACK}?.label === 'fake_device_0'")
        expect(phone.get_by_text("The camera was disconnected")).to_be_hidden()


@contextmanager
def documented_nginx(folder, port, app_port):
    documented_certificate(folder)
    [site] = samples("docs/classroom.md", "nginx")
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8501", f":{app_port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {}"
        f"http {{ access_log off; {scratch} {site} }}"
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            wait_for(listens)
            yield
        finally:
            nginx.terminate()


def test_a_phone_records_and_uploads_through_nginx(phone, workspace, tmp_path):
    if not shutil.which("nginx"):
        pytest.skip("nginx is not on PATH")
    url = f"https://{NAME}:{(port := free_port())}"
    with (
        Server(workspace.root, documented_app("--url", url=url)) as server,
        documented_nginx(tmp_path, port, server.port),
    ):
        join(phone, url, workspace)
        [cookie] = [each for each in phone.context.cookies() if each["name"] == "cnn_workbench"]
        assert cookie["secure"]
        # By itself, nginx refuses more than 1 MB. This message shows that the app got it.
        large = {"name": "large.zip", "mimeType": "application/zip", "buffer": b"x" * 2 * 10**6}
        phone.get_by_test_id("stFileUploaderDropzoneInput").first.set_input_files(large)
        expect(phone.get_by_text("'large.zip' is not a folder or a complete zip")).to_be_visible()

        dataset = start_recording(phone, workspace)
        with touching_record(phone):
            assert not bursts.of_class(dataset, "wave")
        assert len(wait_for(lambda: bursts.of_class(dataset, "wave"))[0]) >= 8


def test_a_public_demo_in_another_site_s_frame_offers_a_tab_of_its_own(site, workspace, tmp_path):
    with Server(workspace.root, (*harness.SHARING[:-1], "--no-code", "--port")) as server:
        (tmp_path / "blog.html").write_text(f'<iframe src="http://localhost:{server.port}">')
        site.goto("/blog.html")
        with site.expect_popup() as tab:
            site.frame_locator("iframe").get_by_role("link", name="tab of its own").click()
        expect(tab.value.get_by_role("button", name="Record classes")).to_be_visible()
