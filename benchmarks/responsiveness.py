"""How long a person waits, measured in Chromium from the input to the changed page.

python -m benchmarks.responsiveness DATA
"""

import io
import sys
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from PIL import Image
from playwright.sync_api import Locator, Page

import classifier
from benchmarks.common import Table, scratch
from benchmarks.harness import Server, choose, chromium, enter, press, settle
from classifier.models import presets
from classifier.models.kinds import design

REPEATS = 5

# Starts a clock at the next input, and stops it on the frame where the condition first holds.
_ARM = """condition => {
    const read = new Function(`return ${condition}`), before = read();
    window.waited = new Promise(resolve => {
        const done = new AbortController();
        const start = () => {
            done.abort();
            const began = performance.now();
            const finish = () => resolve(performance.now() - began);
            const poll = () => {
                const now = read();
                now && now !== before ? finish() : requestAnimationFrame(poll);
            };
            poll();
        };
        for (const kind of ["pointerdown", "keydown", "change"])
            document.addEventListener(kind, start, { capture: true, signal: done.signal });
    });
}"""
LOADED_PICTURES = (
    "(all => all.length && all.slice(0, 8).every(i => i.naturalWidth) && all[0].src)"
    "([...document.querySelectorAll('.wb-pick img')])"
)
CHART_POINTS = "document.querySelector('.js-plotly-plot')?.data?.[0].x.length"


def text_of(selector: str) -> str:
    return f"document.querySelector('{selector}')?.textContent"


def wait_after(page: Page, action: Callable[[], object], condition: str) -> float:
    """Seconds from the action until the expression has a new, true value."""
    page.evaluate(_ARM, condition)
    action()
    return float(page.evaluate("window.waited")) / 1000


def repeated(page: Page, action: Callable[[], object], condition: str) -> list[float]:
    waits = []
    for _ in range(REPEATS):
        page.wait_for_timeout(400)
        waits.append(wait_after(page, action, condition))
    return waits


def report(table: Table, what: str, waits: list[float], target: float) -> None:
    cells = (f"{1000 * seconds:.0f} ms" for seconds in (median(waits), max(waits), target))
    table.row(what, *cells, met=median(waits) <= target)


def gallery_turns(page: Page) -> list[float]:
    page.get_by_role("tab", name="Gallery").click()
    page.wait_for_function(LOADED_PICTURES)
    return repeated(
        page, page.get_by_test_id("stPagination").get_by_role("button").last.click, LOADED_PICTURES
    )


def size_changes(page: Page) -> list[float]:
    field: Locator = page.locator('input[aria-label="Image size"]')
    page.get_by_role("tab", name="Network").click()
    page.locator(".wb-network").wait_for()
    return repeated(page, lambda: field.press("ArrowUp"), text_of(".wb-network"))


def page_switches(page: Page) -> dict[str, list[float]]:
    marks = {
        "Explore": ".wb-totals",
        "Train": ".st-key-stage .wb-network",
        "Predict": ".wb-card .wb-headline",
    }
    waits: dict[str, list[float]] = {name: [] for name in marks}
    for _ in range(REPEATS):
        for name, mark in marks.items():
            settle(page)
            waits[name].append(
                wait_after(page, page.get_by_role("link", name=name).click, text_of(mark))
            )
    return waits


def camera_photos(archive: Path) -> list[bytes]:
    with zipfile.ZipFile(archive) as source:
        names = [name for name in source.namelist() if name.endswith(".jpg")][:REPEATS]
        photos = [Image.open(source.open(name)).resize((4000, 3000)) for name in names]
    files = [io.BytesIO() for _ in photos]
    for photo, file in zip(photos, files, strict=True):
        photo.save(file, "JPEG", quality=95)
    return [file.getvalue() for file in files]


def main() -> None:
    archive = Path(sys.argv[1], "monkeys.zip")
    table = Table("Responsiveness", "Wait", "Median", "Worst", "Target")
    with scratch() as home, chromium() as browser:
        dataset = classifier.load_dataset(archive, workspace=classifier.Workspace(home))
        spec = design(presets.resolve("cnn", dataset, {}), len(dataset.classes)).input
        dataset.pixels(list(dataset.snapshot.by_digest), spec)

        launches = []
        for _ in range(3):
            with browser.new_page() as page:
                began = time.perf_counter()
                with Server(home) as server:
                    page.goto(server.url, wait_until="commit")
                    page.wait_for_function(text_of(".wb-card"))
                    launches.append(time.perf_counter() - began)
        report(table, "First page after launch", launches, 3)

        with Server(home) as server, browser.new_page() as page:
            page.goto(server.url)
            page.wait_for_timeout(8000)  # A person's first look around; the worker warms up.
            report(table, "Turn a gallery page", gallery_turns(page), 0.3)
            press(page, "Train on this dataset")
            choose(page, "Preset", "cnn")
            enter(page, "Epochs", 200)
            page.locator("summary", has_text="Images").click()
            page.wait_for_timeout(1500)
            first = wait_after(
                page, page.get_by_role("button", name="Start training").click, CHART_POINTS
            )
            report(table, "First point on the chart", [first], 3)
            report(table, "Change the network, while training", size_changes(page), 1)
            page.get_by_role("link", name="Explore").click()
            report(table, "Turn a gallery page, while training", gallery_turns(page), 1)
            page.get_by_role("link", name="Train").click()
            page.get_by_role("tab", name="Training").click()
            press(page, "Stop")
            page.get_by_role("button", name="Try it").wait_for()
            page.wait_for_timeout(6000)
            page.locator("summary", has_text="Images").click()
            report(table, "Change the network", size_changes(page), 0.3)
            page.get_by_role("link", name="Predict").click()
            for name, waits in page_switches(page).items():
                report(table, f"Switch to {name}", waits, 0.3)

            waits = []
            for number, photo in enumerate(camera_photos(archive)):
                (path := home / f"photo{number}.jpg").write_bytes(photo)
                settle(page)
                shown = f"!!document.querySelector('.wb-card img[alt=\"{path.name}\"]')"
                upload = partial(page.locator("input[type=file]").set_input_files, path)
                waits.append(wait_after(page, upload, shown))
            report(table, "Upload and classify a 12-megapixel photo", waits, 0.5)
    sys.exit(Table.misses > 0)


if __name__ == "__main__":
    main()
