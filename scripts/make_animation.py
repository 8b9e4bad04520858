"""Record docs/walk.webp, the README's animation, from the app's first screen in Chromium.

python -m scripts.make_animation
"""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, expect

from benchmarks.harness import ROOT, Server, chromium

TARGET = ROOT / "docs" / "walk.webp"
MARGIN, HEIGHT = 10, 520
# In shares of the pad's width and height.
TWO = [(0.3, 0.33), (0.37, 0.23), (0.5, 0.19), (0.62, 0.24), (0.66, 0.36), (0.6, 0.5), (0.48, 0.63),
       (0.36, 0.73), (0.29, 0.8), (0.44, 0.78), (0.58, 0.78), (0.74, 0.79)]  # fmt: skip


class Film:
    """Each frame waits for the page, so the result is the same on a slow computer."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.frames: list[Image.Image] = []
        self.milliseconds: list[int] = []
        left, top = self.place(".wk", 0, 0)
        right, _ = self.place(".wk", 1, 0)
        self.area = (
            round(left) - MARGIN,
            round(top) - MARGIN,
            round(right) + MARGIN,
            round(top) + HEIGHT,
        )

    def place(self, selector: str, x: float, y: float) -> tuple[float, float]:
        box = self.page.locator(selector).first.bounding_box()
        assert box
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def point(self, selector: str, x: float = 0.5, y: float = 0.5) -> None:
        self.page.mouse.move(*self.place(selector, x, y))

    def shoot(self, milliseconds: int) -> None:
        self.page.wait_for_timeout(200)
        self.frames.append(Image.open(io.BytesIO(self.page.screenshot())).crop(self.area))
        self.milliseconds.append(milliseconds)

    def draw(self, points: list[tuple[float, float]]) -> None:
        for number, point in enumerate(points):
            before = self.page.locator(".wk").get_attribute("data-delay")
            self.point(".wk-screen", *point)
            if not number:
                self.page.mouse.down()
            expect(self.page.locator(".wk")).not_to_have_attribute("data-delay", before or "")
            self.shoot(130)
        self.page.mouse.up()


def act(film: Film) -> None:
    page = film.page
    film.shoot(900)
    film.draw(TWO)
    film.shoot(1100)
    for y in np.linspace(0.2, 0.8, 6):
        film.point('[aria-label="Block 2, Convolution, Filter 4 of 24"]', 0.9 - 0.7 * y, y)
        film.shoot(350)
    page.get_by_label("Block 1, Convolution, Filter 3 of 8").click()
    page.locator(".wk-patch").first.wait_for()
    for x in np.linspace(0.3, 0.7, 10):
        film.point(".wk-map[tabindex]", x, 0.24)
        film.shoot(380)
    page.keyboard.press("Escape")
    page.get_by_label("Logit of 2").click()
    page.locator(".wk-pushes").wait_for()
    film.shoot(2200)


def main() -> None:
    expect.set_options(timeout=30_000)
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")
        page.goto(server.url)
        expect(page.locator(".wk-verdict b")).to_have_text("3")
        page.wait_for_timeout(1500)  # The fonts and the rest of the page arrive.
        act(film := Film(page))
    first, *rest = film.frames
    first.save(TARGET, save_all=True, append_images=rest, duration=film.milliseconds, quality=80)
    print(f"{TARGET}: {len(film.frames)} frames, {TARGET.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
