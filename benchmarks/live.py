"""Retraining, looking inside and the webcam, timed in Chromium.

python -m benchmarks.live DATA [--only retraining camera memory]
"""

import time
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page

import classifier
from benchmarks import fake_camera
from benchmarks.common import Table, run_parts, scratch
from benchmarks.harness import Server, chromium, enter, press, settle, standalone_chromium
from benchmarks.responsiveness import REPEATS, report, text_of, wait_after

_WARM_UP_MS = 8000  # A person's first look around, while the workers load.
_FINISHED_RUN = f"document.querySelector('.stMarkdownBadge') && {text_of('.wb-headline')}"
_COUNT_ANSWERS = """async seconds => {
    const delays = [], results = document.querySelector(".wb-verdict").parentElement;
    const observer = new MutationObserver(() => delays.push(Number(results.dataset.delay)));
    observer.observe(results, { attributeFilter: ["data-delay"] });
    await new Promise(resolve => setTimeout(resolve, 1000 * seconds));
    observer.disconnect();
    return delays;
}"""


def bench_retraining(data: Path, work: Path) -> None:
    workspace = classifier.Workspace(work / "retraining")
    dataset = classifier.load_dataset(data / "catsdogs.zip", workspace=workspace)
    classifier.train(dataset, "fast")
    table = Table(
        "Retraining fast, on 2,000 training and 1,000 validation images",
        "After",
        "Median",
        "Worst",
        "Target",
    )
    with Server(workspace.root) as server, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{server.url}/train")
        page.wait_for_timeout(_WARM_UP_MS)
        for change in ("A head setting", "Five labels"):
            waits = []
            for number in range(REPEATS):
                if change == "Five labels":
                    classifier.edit(dataset).relabel(
                        dataset.images("train")[5 * number :][:5], "dogs"
                    )
                else:
                    enter(page, "Epochs", 21 + number)
                page.wait_for_timeout(3200)
                waits.append(
                    wait_after(
                        page, page.get_by_role("button", name="Start training").click, _FINISHED_RUN
                    )
                )
            report(table, change, waits, 2)


def teach_three_classes(page: Page, server: Server) -> tuple[float, float]:
    """From an empty app to a live prediction. Returns all the seconds, and those of waiting."""
    page.goto(server.url)
    began, waited = time.perf_counter(), 0.0

    def click(label: str, condition: str) -> None:
        nonlocal waited
        settle(page)
        waited += wait_after(page, page.get_by_role("button", name=label).click, condition)

    click("Record classes", text_of(".wb-camera"))
    for scene in fake_camera.SCENES:
        page.get_by_label("New class").fill(scene)
        click("Add the class", "document.querySelectorAll('.wb-hold').length")
    click("Start the camera", "!document.querySelector('.wb-hold').disabled")
    for scene in fake_camera.SCENES:
        fake_camera.record(page, scene, 2.2)
        released = time.perf_counter()
    page.wait_for_function(
        "document.querySelectorAll('.wb-burst .wb-note').length == 3", polling=20
    )
    waited += time.perf_counter() - released  # The earlier ones are stored during the next.
    click("Train and go live", "document.querySelector('.wb-live .wb-bar') != null")
    return time.perf_counter() - began, waited


def bench_camera(data: Path, work: Path) -> None:
    with scratch() as home, Server(home) as server, chromium(*fake_camera.flags(work)) as browser:
        page = browser.new_page()
        total, waited = teach_three_classes(page, server)
        table = Table("From an empty app to live prediction of three classes", "In all", "Waiting")
        table.row(f"{total:.0f} s", f"{waited:.1f} s", met=total < 60 and waited < 5)
        table = Table(
            "Live prediction",
            "Preset",
            "Heatmap",
            "Predictions a second",
            "Median delay",
            "Worst delay",
        )
        dataset = classifier.load_dataset("Webcam", workspace=classifier.Workspace(home))
        page.goto("about:blank")
        for run in [
            classifier.train(dataset, preset, epochs=3) for preset in ("fast", "cnn", "accurate")
        ]:
            page.goto(f"{server.url}/predict?run={run.id}")
            page.get_by_role("tab", name="Camera").click()
            press(page, "Start the camera")
            for heatmap in ("off", "on"):
                page.wait_for_timeout(1000)
                delays = page.evaluate(_COUNT_ANSWERS, 5)
                has_target = heatmap == "off" and run.info.preset != "accurate"
                cells = (
                    f"{len(delays) / 5:.0f}",
                    f"{median(delays):.0f} ms",
                    f"{max(delays):.0f} ms",
                )
                table.row(
                    run.info.preset,
                    heatmap,
                    *cells,
                    met=(len(delays) >= 50 and max(delays) < 200) if has_target else None,
                )
                page.get_by_text("Heatmap").click()


def bench_memory(data: Path, work: Path) -> None:
    """Playwright lets go meanwhile: a browser that is being driven keeps a copy of each request."""
    table = Table("Memory through ten minutes of live prediction", "Minute", "App", "Browser")
    with (
        scratch() as home,
        Server(home) as server,
        standalone_chromium(work / "profile", *fake_camera.flags(work)) as (browser, attach),
    ):
        with attach() as page:
            teach_three_classes(page, server)
            page.evaluate(f"() => {{ window.counting = ({_COUNT_ANSWERS})(600) }}")
        app, readings = psutil.Process(server.process.pid), []
        for minute in range(1, 11):
            time.sleep(60)
            groups = [app], [browser, *browser.children(recursive=True)]
            readings.append([sum(p.memory_full_info().uss for p in each) / 1e6 for each in groups])
            flat = all(
                now < 1.1 * then for now, then in zip(readings[-1], readings[0], strict=True)
            )
            table.row(minute, *(f"{size:.0f} MB" for size in readings[-1]), met=flat)
        with attach() as page:
            answers = len(page.evaluate("window.counting"))
        table.row("Predictions", answers, "", met=answers >= 10 * 600)


if __name__ == "__main__":
    run_parts(
        __doc__,
        retraining=bench_retraining,
        camera=bench_camera,
        memory=bench_memory,
    )
