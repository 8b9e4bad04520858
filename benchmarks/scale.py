"""Large datasets: import and health check beside a bare decode, page turns, and memory.

python -m benchmarks.scale DATA [--only photos thumbnails memory]
"""

import io
import os
import subprocess
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from threading import Event

import numpy as np
import psutil
from PIL import Image

from benchmarks.common import Table, run_parts, scratch, timed
from benchmarks.harness import COMMAND, ROOT, Server, choose, chromium, enter, press
from benchmarks.responsiveness import gallery_turns, text_of, wait_after

BARE_DECODE = """
import pathlib, sys, concurrent.futures, PIL.Image
paths = pathlib.Path(sys.argv[1]).rglob("*.jpg")
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    print(len(list(pool.map(lambda path: PIL.Image.open(path).load() is None, paths))))
"""
CASES = (("3,000 photos", 3000, (256, 192)), ("30,000 photos", 30_000, (256, 192)))
CAMERA = ("1,000 of 12 megapixels", 1000, (4000, 3000))
MAX_GROWTH = 12
# In a process of its own, since a child's peak memory starts from its parent's.
HUGE_PNG = """
import sys, PIL.Image
PIL.Image.new(sys.argv[1], (20_000, 12_500), 200).save(sys.argv[2], compress_level=1)
"""


def make_photos(archive: Path, folder: Path, count: int, size: tuple[int, int]) -> None:
    """Different crops of the cats and dogs, in ten made-up classes."""
    with zipfile.ZipFile(archive) as source:
        originals = [source.read(name) for name in source.namelist() if name.endswith(".jpg")]

    def make(number: int) -> None:
        photo = Image.open(io.BytesIO(originals[number % len(originals)])).convert("RGB")
        left, top = np.random.default_rng(number).uniform(0, 0.4, 2)
        box = np.array([left, top, left + 0.6, top + 0.6]) * (photo.size * 2)
        path = folder / f"class {number % 10}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        photo.resize(size, Image.Resampling.BILINEAR, tuple(box)).save(path, quality=95)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(make, range(count)))


def watch_memory(app: psutil.Process, done: Event) -> tuple[int, int]:
    """The peak memory that isn't file-backed, of the app and of its largest worker."""
    peaks = [0, 0]
    while not done.wait(0.2):
        for process in (app, *app.children()):
            with suppress(psutil.Error):
                memory, is_worker = process.memory_info(), process is not app
                peaks[is_worker] = max(peaks[is_worker], memory.rss - memory.shared)
    return peaks[0], peaks[1]


def use_in_the_app(folder: Path) -> tuple[float, float, float, int, int]:
    """Import, revisit, turn pages, exclude an image and train for an epoch."""
    with scratch() as home, chromium() as browser, Server(home) as server:
        done, page = Event(), browser.new_page()
        page.set_default_timeout(300_000)
        with ThreadPoolExecutor(1) as watcher:
            peaks = watcher.submit(watch_memory, psutil.Process(server.process.pid), done)
            try:
                page.goto(server.url)
                page.get_by_role("tab", name="Folder on this computer").click()
                enter(page, "The path of a folder or an archive", folder)
                press(page, "Import")
                press(page, "Train on this dataset")
                page.wait_for_timeout(3000)
                explore = page.get_by_role("link", name="Explore").click
                visit = wait_after(page, explore, text_of(".wb-card"))
                turn = median(gallery_turns(page))
                page.locator(".wb-pick").first.click()
                page.get_by_text("1 selected").wait_for()
                edit = wait_after(page, partial(press, page, "Exclude"), text_of(".wb-totals"))
                press(page, "Train on this dataset")
                choose(page, "Preset", "cnn")
                enter(page, "Epochs", 1)
                page.wait_for_timeout(1000)
                press(page, "Start training")
                page.get_by_role("button", name="Try it").wait_for()
            finally:
                done.set()
            return visit, turn, edit, *peaks.result()


def check_thumbnails(data: Path, count: int) -> float:
    """Seconds. Thumbnails decode at once, so the search for copies weighs the most here."""
    with scratch() as folder, scratch() as home:
        make_photos(data / "catsdogs.zip", folder, count, (32, 32))
        return timed([*COMMAND, "check", folder, "--json"], CNN_WORKBENCH_HOME=home)[0]


def photos(data: Path, work: Path) -> None:
    header = ("Import and check", "Bare decode", "Allowed", "Second visit", "Page turn", "Edit")
    table = Table("Scale", "Dataset", *header, "App", "Worker")
    for name, count, size in (*CASES, CAMERA):
        with scratch() as folder, scratch() as home:
            make_photos(data / "catsdogs.zip", folder, count, size)
            bare, _ = timed([sys.executable, "-c", BARE_DECODE, folder])
            ours, _ = timed([*COMMAND, "check", folder, "--json"], CNN_WORKBENCH_HOME=home)
            visit, turn, edit, app, worker = use_in_the_app(folder)
        allowed = 1.5 * bare + count / 1000
        table.row(
            name,
            *(f"{value:.1f} s" for value in (ours, bare, allowed)),
            *(f"{1000 * value:.0f} ms" for value in (visit, turn, edit)),
            *(f"{peak / 1e9:.2f} GB" for peak in (app, worker)),
            met=ours <= allowed and max(visit, turn, edit) <= 0.3 and max(app, worker) < 2e9,
        )


def thumbnails(data: Path, work: Path) -> None:
    table = Table("Thumbnails", "Task", "Measured", "Allowed")
    cifar = [*COMMAND, "check", data / "cifar10.tar.gz", "--json"]
    seconds, _ = timed(cifar, CNN_WORKBENCH_HOME=work / "cifar")
    table.row("Import and check CIFAR-10", f"{seconds:.1f} s", "7 s", met=seconds <= 7)
    few, many = (check_thumbnails(data, count) for count in (10_000, 100_000))
    measured = f"{many:.1f} s, {many / few:.1f} times"
    table.row(
        "100,000 against 10,000", measured, f"{MAX_GROWTH} times", met=many / few <= MAX_GROWTH
    )


def peak_memory(home: Path, *words: object) -> float:
    """Gigabytes that a command's process holds at most. Unix only."""
    environment = os.environ | {"CNN_WORKBENCH_HOME": str(home)}
    command = [*COMMAND, *map(str, words)]
    process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def memory(data: Path, work: Path) -> None:
    table = Table("Memory", "Task", "Peak", "Allowed")

    def report(task: str, allowed: float, *words: object) -> None:
        peak = peak_memory(work / "home", *words)
        table.row(task, f"{peak:.2f} GB", f"{allowed} GB", met=peak <= allowed)

    with tarfile.open(data / "cifar10.tar.gz") as archive:
        files = [member for member in archive if member.isfile()]
        archive.extractall(work / "many", files[:27_000], filter="data")
    predict = ("predict", "imagenet", work / "many", "--csv", work / "predictions.csv")
    report("27,000 images into 1,000 classes, with `--csv`", 0.6, *predict)
    for kind, mode, allowed in (("16-bit grey", "I;16", 0.8), ("transparent", "RGBA", 1.3)):
        (folder := work / kind).mkdir()
        subprocess.run([sys.executable, "-c", HUGE_PNG, mode, folder / "huge.png"], check=True)
        report(f"A {kind} PNG of 250 megapixels", allowed, "check", folder, "--labels-from", "none")


if __name__ == "__main__":
    run_parts(__doc__, photos=photos, thumbnails=thumbnails, memory=memory)
