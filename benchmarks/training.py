"""Training beside the tutorials' scripts: whole processes, each from an empty data folder.

python -m benchmarks.training DATA [--only cnn classic camera tiny]
"""

import shutil
import sys
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from PIL import Image

import classifier
from benchmarks.common import Table, run_parts, scratch, timed
from benchmarks.harness import COMMAND
from classifier.core.hardware import has_bfloat16
from classifier.core.threads import map_in_threads
from classifier.jobs.estimates import expected_seconds


class Case(NamedTuple):
    training: str
    held_out: str
    target: float
    classic: tuple[object, ...]
    """Our flags for the tutorial's network and epochs."""


CASES = {
    "monkeys": Case("training/training", "validation/validation", 0.82, ("classic-monkeys",)),
    "catsdogs": Case("*/train", "*/validation", 0.80, ("classic-cats-dogs",)),
    "rps": Case(
        "rps", "rps-test-set", 0.95, ("classic-rps", "--epochs", 5, "--target-accuracy", 0)
    ),
    "casting": Case("*/train", "*/test", 0.99, ("classic-casting", "--no-early-stopping")),
}
SEEDS = (0, 1, 2)
CAMERA_EPOCHS = 4
"""Fewer than the tutorial's 20, which favours the tutorial: it decodes again in every epoch."""


def ours(data: object, *flags: object) -> tuple[float, Any]:
    """The report gains `expected`: the duration that Train shows before any run."""
    with scratch() as home:
        seconds, report = timed(
            [*COMMAND, "train", data, *flags, "--json"], CNN_WORKBENCH_HOME=home
        )
        run = classifier.load_run(report["run"], workspace=classifier.Workspace(home))
        # From the run's creation, as from a click: the import is no part of the estimate.
        report["training"] = run.files.outcome.stat().st_mtime - run.info.created.timestamp()
        report["share"], dataset = run.settings.training_share, run.dataset()
        shutil.rmtree(run.folder)
        report["expected"] = expected_seconds(dataset, run.model)
    return seconds, report


@cache
def tutorial(name: str, folder: Path, *flags: object) -> tuple[float, Any]:
    """With oneDNN, as in our worker. Where TensorFlow leaves it off, the script is far slower."""
    command = [sys.executable, "benchmarks/tutorial.py", name, *split_folders(name, folder), *flags]
    return timed(command, TF_ENABLE_ONEDNN_OPTS=1)


def split_folders(name: str, folder: Path) -> list[Path]:
    return [next(folder.glob(pattern)) for pattern in CASES[name][:2]]


def unpacked(data: Path, name: str, work: Path) -> Path:
    if not (work / name).exists():
        shutil.unpack_archive(data / f"{name}.zip", work / name)
    return work / name


def estimate_cell(report: Any) -> tuple[str, bool]:
    ratio = report["expected"] / report["training"]
    return f"{report['expected']:.0f} s for {report['training']:.0f} s", 0.5 <= ratio <= 2


def bench_cnn(data: Path, work: Path) -> None:
    table = Table(
        "cnn", "Dataset", "Held-out accuracy (seeds)", "Time", "Tutorial", "Speed", "Estimate"
    )
    precisions = ["bfloat16", "float32"] if has_bfloat16() else ["float32"]
    for name, case in CASES.items():
        their_seconds, theirs = tutorial(name, unpacked(data, name, work))
        for precision in precisions:
            flags = ("--hold-out", "--precision", precision)
            runs = [ours(data / f"{name}.zip", *flags, "--seed", seed) for seed in SEEDS]
            seconds, scores = mean(s for s, _ in runs), [r["test_accuracy"] for _, r in runs]
            estimate, is_close = estimate_cell(runs[0][1])
            table.row(
                f"{name}, {precision}",
                f"{mean(scores):.1%} ({', '.join(f'{100 * score:.1f}' for score in scores)})",
                f"{seconds:.0f} s",
                f"{theirs['test_accuracy']:.1%}, {their_seconds:.0f} s",
                f"{their_seconds / seconds:.1f}x",
                estimate,
                met=mean(scores) >= case.target and seconds < their_seconds and is_close,
            )


def compare_classic(table: Table, name: str, folder: Path, least: float, *flags: object) -> None:
    their_seconds, theirs = tutorial(name, folder, *flags)
    with scratch() as same:
        # The same images in the same roles: only casting's tutorial keeps its test set apart.
        roles = ("train", "test" if name == "casting" else "validation")
        for role, source in zip(roles, split_folders(name, folder), strict=True):
            (same / role).symlink_to(source)
        seconds, report = ours(same, "--preset", *CASES[name].classic, *flags)
    assert report["parameters"] == theirs["parameters"]
    estimate, is_close = estimate_cell(report)
    table.row(
        folder.name,
        f"{report['test_accuracy'] or report['validation_accuracy']:.1%}, {seconds:.0f} s",
        f"{theirs['test_accuracy']:.1%}, {their_seconds:.0f} s",
        f"{their_seconds / seconds:.1f}x",
        estimate,
        met=their_seconds >= least * seconds and is_close,
    )


def bench_classic(data: Path, work: Path) -> None:
    table = Table("classic-*", "Dataset", "Ours", "Tutorial", "Speed", "Estimate")
    for name in CASES:
        compare_classic(table, name, unpacked(data, name, work), least=1)


def bench_camera(data: Path, work: Path) -> None:
    folder = work / "monkeys at 3 megapixels"
    shutil.unpack_archive(data / "monkeys.zip", folder)

    def enlarge(path: Path) -> None:
        photo = Image.open(path).convert("RGB")
        scale = (3e6 / (photo.width * photo.height)) ** 0.5
        size = round(photo.width * scale), round(photo.height * scale)
        photo.resize(size).save(path, "JPEG", quality=90)

    list(map_in_threads(enlarge, folder.glob("*/*/*/*")))
    table = Table(
        f"Camera photos, {CAMERA_EPOCHS} epochs", "Dataset", "Ours", "Tutorial", "Speed", "Estimate"
    )
    compare_classic(table, "monkeys", folder, 2, "--epochs", CAMERA_EPOCHS)


def bench_tiny(data: Path, work: Path) -> None:
    table = Table("tiny", "Dataset", "Held-out accuracy", "Whole process", "After the import")
    archives = [data / f"{name}.zip" for name in (*CASES, "beans", "eggs-roboflow")]
    for source in (Path("fashion-mnist"), *archives):
        is_sample = not source.suffix
        flags = ("--preset", "tiny", "--hold-out")
        runs = [
            ours(source, *flags, "--seed", seed) for seed in (SEEDS if is_sample else SEEDS[:1])
        ]
        accuracy = mean(report["test_accuracy"] for _, report in runs)
        seconds, training = mean(s for s, _ in runs), mean(r["training"] for _, r in runs)
        met = training <= 15 and (accuracy >= 0.85 or not is_sample)
        table.row(source.stem, f"{accuracy:.1%}", f"{seconds:.0f} s", f"{training:.0f} s", met=met)


if __name__ == "__main__":
    run_parts(__doc__, tiny=bench_tiny, cnn=bench_cnn, classic=bench_classic, camera=bench_camera)
