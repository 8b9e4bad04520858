"""A video of three scenes for Chromium's fake camera, and a way to tell which is on."""

import io
import math
from pathlib import Path

from PIL import Image, ImageDraw
from playwright.sync_api import Page

SCENES = ("disc", "cross", "frame")
_FRAMES_PER_SCENE = 75  # Chromium plays 30 a second.

# The top left corner is a grey that names the scene. It also shows whether a frame was mirrored.
SCENE_ON_SCREEN = """(() => {
    const video = document.querySelector("video");
    const pen = (window.probe ??= new OffscreenCanvas(1, 1).getContext("2d"));
    if (!video?.videoWidth) return -1;
    pen.drawImage(video, 4, 4, 1, 1, 0, 0, 1, 1);
    return Math.round(pen.getImageData(0, 0, 1, 1).data[1] / 50);
})()"""


def flags(folder: Path, allow: bool = True) -> list[str]:
    """Write the video, and return the flags that make it the camera."""
    video = io.BytesIO()
    for number, scene in enumerate(SCENES):
        for frame in range(_FRAMES_PER_SCENE):
            picture = Image.new("RGB", (640, 480), (215, 205, 190))
            draw, ink = ImageDraw.Draw(picture), (40, 60, 140)
            x, y = 320 + 90 * math.sin(frame / 6), 240 + 50 * math.cos(frame / 9)
            left, top, right, bottom = box = (x - 130, y - 130, x + 130, y + 130)
            if scene == "disc":
                draw.ellipse(box, ink)
            elif scene == "frame":
                draw.rectangle(box, outline=ink, width=24)
            else:
                draw.line(box, ink, 30)
                draw.line((left, bottom, right, top), ink, 30)
            draw.rectangle((0, 0, 16, 16), (50 * number,) * 3)
            picture.save(video, "JPEG")
    (path := folder / "camera.mjpeg").write_bytes(video.getvalue())
    return [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={path}",
        "--use-fake-ui-for-media-stream" + ("" if allow else "=deny"),
    ]


def wait_for_scene(page: Page, scene: str) -> None:
    """Until it has just begun."""
    number = SCENES.index(scene)
    page.wait_for_function(f"![-1, {number}].includes({SCENE_ON_SCREEN})", polling=30)
    page.wait_for_function(f"{SCENE_ON_SCREEN} == {number}", polling=30)


def record(page: Page, scene: str, seconds: float = 1.1, after: float = 0) -> None:
    """Hold the button of the class that is named after the scene."""
    page.get_by_role("button", name=f"Hold to record {scene}").hover()
    wait_for_scene(page, scene)
    page.wait_for_timeout(1000 * after)
    page.mouse.down()
    page.wait_for_timeout(1000 * seconds)
    page.mouse.up()
