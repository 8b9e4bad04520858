"""The first screen, the walk through a network, and what snapshots cost a run.

python -m benchmarks.walk DATA [--only first_screen walk drawing_class snapshots]
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import requests
from playwright.sync_api import Page

import classifier
from benchmarks.common import Table, run_parts, scratch
from benchmarks.harness import Server, chromium, draw, settle
from benchmarks.responsiveness import REPEATS, wait_after
from classifier.inference.walk import digit_reader
from classifier.jobs import queue
from classifier.jobs.workers import ENVIRONMENT
from classifier.models import presets
from classifier.runs import snapshots
from ui.browser.payloads import png

_TWO_FRAMES = 0.034
_STUDENTS, _PICTURES_A_SECOND, _DRAWING_SECONDS = 30, 5, 10
_DRAWN = "document.querySelector('.wk').dataset.delay"
_PATCH = "document.querySelector('.wk-screen > .wk-marker:not([hidden])')?.style.left"
# From the input until the frame that shows its effect has been painted.
_NEXT_PAINT = """kind => {
    window.painted = new Promise(resolve => document.addEventListener(kind, () => {
        const began = performance.now();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
    }, { capture: true, once: true }));
}"""
_DEEP_AND_WIDE = {
    "blocks": [{"filters": n, "convolutions": 4, "skip": True} for n in (16, 32, 64, 128, 256)]
}
_WALKED: dict[str, tuple[str, str, dict[str, Any]]] = {
    "tiny": ("digits", "tiny", {}),
    "cnn": ("eggs-roboflow.zip", "cnn", {}),
    "20 convolutions, 256 filters": ("eggs-roboflow.zip", "tiny", _DEEP_AND_WIDE),
    "classic-casting": ("eggs-roboflow.zip", "classic-casting", {}),
    "classic-rps": ("eggs-roboflow.zip", "classic-rps", {}),
    "fast": ("eggs-roboflow.zip", "fast", {}),
    "accurate": ("eggs-roboflow.zip", "accurate", {}),
}
_WATCHED = (
    ("digits", "tiny"),
    ("fashion-mnist", "cnn"),
    ("monkeys.zip", "cnn"),
    ("monkeys.zip", "fast"),
)


def source(data: Path, name: str) -> Path | str:
    return data / name if name.endswith(".zip") else name


def until_painted(page: Page, kind: str, action: Callable[[], object]) -> float:
    page.evaluate(_NEXT_PAINT, kind)
    action()
    return float(page.evaluate("window.painted")) / 1000


def milliseconds(*seconds: float) -> list[str]:
    return [f"{1000 * each:.0f} ms" for each in seconds]


def bench_first_screen(data: Path, work: Path) -> None:
    waits = []
    with chromium() as browser:
        for _ in range(3):
            page, began = browser.new_page(), time.perf_counter()
            with scratch() as home, Server(home) as server:
                page.goto(server.url)
                page.wait_for_function(_DRAWN.replace(".dataset", "?.dataset"), polling=20)
                waits.append(time.perf_counter() - began)
            page.close()
    table = Table("From launch until the first screen's network answers", "Median", "Worst")
    table.row(*milliseconds(median(waits), max(waits)), met=median(waits) < 3)


def sweep(page: Page, selector: str) -> float:
    """The median wait as the pointer crosses a map. Each move must move the patch on the input."""
    box = page.locator(selector).last.bounding_box()
    assert box
    waits, patches = [], set()
    for share in (0.1, 0.3, 0.5, 0.7, 0.9):
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        waits.append(until_painted(page, "pointermove", partial(page.mouse.move, x, y)))
        patches.add(page.evaluate(_PATCH))
    assert len(patches) == len(waits)
    return median(waits)


def bench_walk(data: Path, work: Path) -> None:
    workspace = classifier.Workspace(work / "walk")
    runs = {
        title: classifier.train(
            source(data, name), preset, workspace=workspace, epochs=1, **changes
        )
        for title, (name, preset, changes) in _WALKED.items()
    }
    table = Table(
        "The walk, in medians", "Network", "Point", "Slide", "Stroke", "New picture", "Reruns"
    )
    with Server(workspace.root) as server, chromium() as browser:
        page, sent = browser.new_page(viewport={"width": 1280, "height": 720}), []
        page.on(
            "websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame))
        )
        page.wait_for_timeout(8000)  # The server's workers are loading.
        for title, run in runs.items():
            page.goto(f"{server.url}/predict?run={run.id}&tab=look_inside")
            page.locator(".wk[data-delay]").wait_for()
            settle(page)
            sent.clear()
            examples = page.locator(".wk-examples button")
            picture = median(
                wait_after(page, examples.nth(1 + n).click, _DRAWN) for n in range(REPEATS)
            )

            first_filter = ".wk-column:nth-child(1).wk-crossing >> nth=0 >> .wk-tile"
            point = sweep(page, first_filter)
            page.locator(first_filter).last.click()
            page.locator(".wk-patch").first.wait_for()
            slide = sweep(page, ".wk-map[tabindex]")
            page.keyboard.press("Escape")

            page.locator(".wb-modes").get_by_text("Draw").click()
            page.get_by_text("Draw in the square").wait_for()
            dots = (partial(draw, page, [(0.2 + 0.1 * n, 0.5)]) for n in range(REPEATS))
            stroke = median(wait_after(page, dot, _DRAWN) for dot in dots)
            met = max(point, slide) < _TWO_FRAMES and stroke < 0.1 and picture < 0.3 and not sent
            table.row(title, *milliseconds(point, slide, stroke, picture), len(sent), met=met)

        table = Table("The replay's slider", "Median", "Reruns")
        page.goto(f"{server.url}/train?run={runs['tiny'].id}")
        slider = page.get_by_label("Moment of training")
        slider.focus()
        settle(page)
        sent.clear()
        keys = islice(cycle(("Home", "End")), REPEATS)  # A short run has few steps in between.
        wait = median(until_painted(page, "input", partial(slider.press, key)) for key in keys)
        table.row(*milliseconds(wait), len(sent), met=wait < _TWO_FRAMES and not sent)


def bench_drawing_class(data: Path, work: Path) -> None:
    """Every student draws at once. They share the cores with the server, as its clients here."""
    picture = png(digit_reader.network().training_pixels(1)[0])

    def student(url: str, number: int) -> list[float]:
        time.sleep(number / _STUDENTS / _PICTURES_A_SECOND)
        waits = []
        with requests.Session() as connection:
            for _ in range(_DRAWING_SECONDS * _PICTURES_A_SECOND):
                began = time.perf_counter()
                connection.post(url, picture, headers={"X-Workbench": "1"}).raise_for_status()
                waits.append(time.perf_counter() - began)
                time.sleep(max(1 / _PICTURES_A_SECOND - waits[-1], 0))
        return waits

    with scratch() as home, Server(home) as server, ThreadPoolExecutor(_STUDENTS) as pool:
        time.sleep(8)  # The server's workers are loading.
        url = f"{server.url}/api/runs/{digit_reader.NAME}/walk/overview"
        waits = [
            wait for each in pool.map(partial(student, url), range(_STUDENTS)) for wait in each
        ]
    slowest = quantiles(waits, n=20)[-1]
    table = Table(f"{_STUDENTS} students draw at once", "Median", "95th percentile")
    table.row(*milliseconds(median(waits), slowest), met=slowest < 1)


def bench_snapshots(data: Path, work: Path) -> None:
    os.environ.update(ENVIRONMENT)
    from classifier.models.cnn.learner import warm_up
    from classifier.training import session
    from classifier.training.fit import fit
    from classifier.training.snapshot_taker import SnapshotTaker

    warm_up()
    spent = {"snapshots": 0.0, "fit": 0.0}

    def timed(name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(call)
        def timed_call(*arguments: Any) -> Any:
            before, began = spent[name], time.perf_counter()
            result = call(*arguments)
            spent[name] = before + time.perf_counter() - began  # A nested call counts once.
            return result

        return timed_call

    def timed_fit(learner: Any, *rest: Any) -> Any:
        learner.logits(learner.validation)  # Compiling happens once, whoever asks first.
        return timed("fit", fit)(learner, *rest)

    for method in ("__init__", "offer", "take_if_due", "flush"):
        setattr(SnapshotTaker, method, timed("snapshots", getattr(SnapshotTaker, method)))
    vars(session)["fit"] = timed_fit
    table = Table(
        "Snapshots", "Dataset", "Preset", "Snapshots", "Size", "Time", "Share of training"
    )
    workspace = classifier.Workspace(work / "snapshots")
    for name, preset in _WATCHED:
        dataset = classifier.load_dataset(source(data, name), workspace=workspace)
        spent.update(snapshots=0, fit=0)
        run = queue.submit(dataset, presets.resolve(preset, dataset, {}), preset)
        run.end(session.train(run))
        size, share = run.files.snapshots.stat().st_size, spent["snapshots"] / spent["fit"]
        count = len(snapshots.read(run.files.snapshots)[0])
        cells = count, f"{size / 1000:.0f} kB", *milliseconds(spent["snapshots"]), f"{share:.1%}"
        table.row(name, preset, *cells, met=share < 0.05 and size < 5e6)


if __name__ == "__main__":
    run_parts(
        __doc__,
        first_screen=bench_first_screen,
        walk=bench_walk,
        drawing_class=bench_drawing_class,
        snapshots=bench_snapshots,
    )
