"""Every feature through every interface, on inputs that nothing was tuned to. It has no targets.

python -m benchmarks.survey DATA [--only NAME ...]
"""

import gzip
import io
import os
import shutil
import subprocess
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import classifier
from benchmarks.common import Table, run_parts, timed
from benchmarks.harness import COMMAND, Server, chromium, settle
from classifier.core.threads import map_in_threads

_FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist.
_TABS = {
    "Explore": ("Gallery", "Health check"),
    "Train": ("Network", "Try several", "Past runs"),
    "Evaluate": ("Mistakes", "Wrong labels", "Map", "Compare"),
    "Predict": ("Look inside",),
    "Export": (),
}


def crops(images: int, classes: int, size: tuple[int, int], data: Path, folder: Path) -> Path:
    """Each class is random crops of a few cat and dog photos."""
    with zipfile.ZipFile(data / "catsdogs.zip") as archive:
        photos = [archive.read(name) for name in archive.namelist() if name.endswith(".jpg")]

    def write(number: int) -> None:
        label, random = number % classes, np.random.default_rng(number)
        photo = Image.open(
            io.BytesIO(
                photos[(label * 29 + random.integers(images // classes // 6 + 2)) % len(photos)]
            )
        )
        box = tuple(
            np.tile(photo.size, 2) * (random.uniform(0, 0.3, 4) + np.array([0, 0, 0.7, 0.7]))
        )
        (folder / f"class{label}").mkdir(parents=True, exist_ok=True)
        photo.convert("RGB").resize(size, box=box).save(folder / f"class{label}" / f"{number}.jpg")

    list(map_in_threads(write, range(images)))
    return folder


def all_of_fashion(data: Path, folder: Path) -> Path:
    folder.mkdir()
    with zipfile.ZipFile(folder / "fashion.zip", "w") as archive:
        for split, prefix in (("train", "train"), ("test", "t10k")):
            pixels, labels = (
                np.frombuffer(
                    gzip.decompress(next(_FASHION.glob(f"{prefix}-{kind}*")).read_bytes()),
                    np.uint8,
                    offset=skip,
                )
                for kind, skip in (("images", 16), ("labels", 8))
            )
            for number, (image, label) in enumerate(
                zip(pixels.reshape(-1, 28, 28), labels, strict=True)
            ):
                with archive.open(f"{split}/{label}/{number}.png", "w") as file:
                    Image.fromarray(image).save(file, "PNG")
    return folder / "fashion.zip"


def survey(
    title: str, make: Callable[[Path, Path], Path], preset: str, runs: int, data: Path, work: Path
) -> None:
    source, home = make(data, work / "source"), work / "home"
    workspace, took = classifier.Workspace(home), {}

    def command(*words: object) -> None:
        took[f"Command: {words[0]}"] = timed([*COMMAND, *words, "--json"], CNN_WORKBENCH_HOME=home)[
            0
        ]

    def clock(what: str, call: Callable[[], object]) -> None:
        began = time.perf_counter()
        call()
        took[what] = time.perf_counter() - began

    command("check", source)
    command("train", source, "--preset", preset, "--name", "run")
    run = classifier.load_run("run", workspace=workspace)
    dataset = run.dataset()
    (photo := work / "photo").write_bytes(dataset.pack.read(dataset.images("train")[0]))
    for number in range(1, runs):
        copy = shutil.copytree(run.folder, workspace.runs / f"{number:08x}", copy_function=os.link)
        classifier.Run(copy, workspace).rename(f"run {number}")
    command("runs")
    command("predict", "run", photo)
    command("evaluate", "run")
    command("export", "run", "--out", work / "export")
    command("save", dataset.id, work / "project")
    if preset == "fast":
        clock("Python: train again", lambda: classifier.train(dataset, preset, seed=1))
    classifier.evaluate(run), classifier.predict(run, photo)  # Loads the libraries.
    clock("Python: predict", lambda: classifier.predict(run, photo))
    clock("Python: evaluate", lambda: classifier.evaluate(run).summary())
    clock(
        "Python: open a project",
        lambda: classifier.open_project(
            work / "project", workspace=classifier.Workspace(work / "other")
        ),
    )

    with Server(home) as server, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(300_000)
        page.goto(f"{server.url}/export?run={run.id}")
        page.wait_for_timeout(8000)
        for name, tabs in _TABS.items():
            for role, label in (("link", name), *(("tab", tab) for tab in tabs)):
                page.get_by_role(role, name=label).first.click()  # type: ignore[arg-type]
                clock(f"App: {label}", partial(settle, page))
                assert not page.get_by_test_id("stAlertContentError").count(), label
    table = Table(f"{title}, with {preset}", "Feature", "Seconds")
    for what, seconds in took.items():
        table.row(what, f"{seconds:.2f}", met=None)
    for folder in filter(Path.is_dir, work.iterdir()):
        shutil.rmtree(folder)
    (work / "project").unlink()


def bench_help(data: Path, work: Path) -> None:
    began = time.perf_counter()
    subprocess.run([*COMMAND, "--help"], check=True, capture_output=True)
    seconds = time.perf_counter() - began
    Table("Help", "Seconds").row(f"{seconds:.2f}", met=seconds < 0.5)


if __name__ == "__main__":
    run_parts(
        __doc__,
        help=bench_help,
        phone=partial(
            survey,
            "25 photos of 12 megapixels, 2 classes",
            partial(crops, 25, 2, (4000, 3000)),
            "fast",
            1,
        ),
        eggs=partial(
            survey, "eggs-roboflow", lambda data, _: data / "eggs-roboflow.zip", "fast", 1
        ),
        weather=partial(
            survey, "weather-csv, 200 runs", lambda data, _: data / "weather-csv.zip", "fast", 200
        ),
        many=partial(
            survey, "30,000 photos, 100 classes", partial(crops, 30_000, 100, (256, 192)), "fast", 1
        ),
        fashion=partial(survey, "70,000 images of 28 px", all_of_fashion, "tiny", 1),
    )
