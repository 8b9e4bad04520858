"""`fast` and `accurate` beside the baselines, and how close they are to the floor.

python -m benchmarks.pretrained DATA [--only training bases predicting]
"""

import os
import sys
import time
import timeit
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np

import classifier
from benchmarks.common import PHOTO_SETS, Table, run_parts, scratch, timed
from benchmarks.harness import COMMAND
from benchmarks.training import SEEDS, tutorial, unpacked
from classifier.core.threads import map_in_threads
from classifier.inference.predictor import Predictor
from classifier.jobs.workers import ENVIRONMENT
from classifier.models.pretrained.bases.catalog import USUAL_BASES

_FOLDERS = {
    "monkeys": ("training/training", "validation/validation"),
    "catsdogs": ("*/train", "*/validation"),
    "casting": ("*/train", "*/test"),
    "beans": ("train", "test"),
    "rps": ("rps", "rps-test-set"),
}


_KERAS_PREDICTS = """
import sys, keras
model = keras.models.load_model(sys.argv[1])
size = model.input_shape[1:3]
files = keras.utils.image_dataset_from_directory(sys.argv[2], None, image_size=size, shuffle=False)
print(model.predict(files.prefetch(2), verbose=0).tolist())
"""


def whole_process(archive: Path, home: Path, *flags: object) -> tuple[float, classifier.Run]:
    command = [*COMMAND, "train", archive, "--hold-out", *flags, "--json"]
    seconds, report = timed(command, CNN_WORKBENCH_HOME=home)
    return seconds, classifier.load_run(report["run"], workspace=classifier.Workspace(home))


def errors_by_seed(run: classifier.Run) -> tuple[float, float]:
    """Mean validation and held-out errors."""
    runs = [
        classifier.train(
            run.dataset(), run.info.preset, base=run.settings.model_dump()["base"], seed=s
        )
        for s in SEEDS
    ]
    return (
        mean(1 - (each.validation_accuracy or 0) for each in runs),
        mean(1 - (each.test_accuracy or 0) for each in runs),
    )


def floor_seconds(run: classifier.Run) -> float:
    """One decode and one pass through the base for each image, with the files already in memory."""
    predictor, dataset = Predictor.of(run), run.dataset()
    files = [dataset.pack.read(image) for image in dataset.snapshot.images if image.split]
    began = time.perf_counter()
    list(
        map_in_threads(lambda content: predictor.model.forward(predictor.pixels_of(content)), files)
    )
    return time.perf_counter() - began


def bench_training(data: Path, work: Path) -> None:
    table = Table(
        "fast", "Dataset", "Held-out error", "Time", "Floor", "Keras transfer script", "Speed"
    )
    errors, times = [], {}
    for name in PHOTO_SETS:
        folders = [next(unpacked(data, name, work).glob(pattern)) for pattern in _FOLDERS[name]]
        theirs, _ = timed(
            [sys.executable, "benchmarks/transfer_script.py", *folders], TF_ENABLE_ONEDNN_OPTS=1
        )
        with scratch() as home:
            times[name], run = whole_process(data / f"{name}.zip", home, "--preset", "fast")
            floor = floor_seconds(run)
            errors.append(errors_by_seed(run)[1])
        seconds = (f"{each:.1f} s" for each in (times[name], floor, theirs))
        table.row(
            name,
            f"{errors[-1]:.1%}",
            *seconds,
            f"{theirs / times[name]:.1f}x",
            met=theirs >= 2 * times[name],
        )
    table.row("mean", f"{mean(errors):.1%}", *[""] * 4, met=mean(errors) <= 0.04)
    theirs = tutorial("monkeys", unpacked(data, "monkeys", work))[0]
    ratio = theirs / times["monkeys"]
    table.row(
        "monkeys, against its tutorial",
        "",
        "",
        "",
        f"{theirs:.0f} s",
        f"{ratio:.0f}x",
        met=ratio >= 10,
    )

    table, errors = Table("accurate", "Dataset", "Held-out error", "Time", "Images a second"), []
    for name in PHOTO_SETS:
        with scratch() as home:
            took, run = whole_process(data / f"{name}.zip", home, "--preset", "accurate")
            speed = len(run.examples.all) / took
            errors.append(errors_by_seed(run)[1])
        table.row(name, f"{errors[-1]:.1%}", f"{took:.0f} s", f"{speed:.0f}", met=speed >= 30)
    table.row("mean", f"{mean(errors):.1%}", "", "", met=mean(errors) <= 0.022)


def bench_bases(data: Path, work: Path) -> None:
    table = Table("Each base", "Base", "Validation error", "Held-out error", "Images a second")
    for base in (each.name for each in USUAL_BASES):
        errors, speeds = [], []
        for name in PHOTO_SETS:
            with scratch() as home:
                took, run = whole_process(
                    data / f"{name}.zip", home, "--preset", "fast", "--base", base
                )
                speeds.append(len(run.examples.all) / took)
                errors.append(errors_by_seed(run))
        table.row(
            base,
            *(f"{share:.1%}" for share in np.mean(errors, axis=0)),
            f"{mean(speeds):.0f}",
            met=None,
        )


def bench_predicting(data: Path, work: Path) -> None:
    """Against the run's own Keras export. Both sides are warm, and both start from the files."""
    os.environ.update(ENVIRONMENT)
    import keras

    folder = unpacked(data, "monkeys", work) / _FOLDERS["monkeys"][1]
    photo = next(folder.glob("*/*.jpg"))
    _, run = whole_process(data / "monkeys.zip", work / "home", "--preset", "fast")
    model = keras.models.load_model(
        classifier.export(run, "keras", work / "keras").folder / "model.keras"
    )
    size = model.input_shape[1:3]

    def their_folder() -> Any:
        files = keras.utils.image_dataset_from_directory(
            folder, None, image_size=size, shuffle=False, verbose=0
        )
        return model.predict(files.prefetch(2), verbose=0)

    def their_photo() -> Any:
        return model.predict(
            np.array(keras.utils.load_img(photo, target_size=size))[None], verbose=0
        )

    table = Table("Predicting with fast", "What", "Ours", "keras.Model.predict", "Speed")
    for what, path, theirs, repeats, least in (
        ("A folder of 272", folder, their_folder, 5, 3),
        ("One image", photo, their_photo, 31, 10),
    ):
        ours_took, theirs_took = (
            median(timeit.repeat(call, number=1, repeat=repeats))
            for call in (partial(classifier.predict, run, path), theirs)
        )
        cells = (
            f"{1000 * ours_took:.1f} ms",
            f"{1000 * theirs_took:.1f} ms",
            f"{theirs_took / ours_took:.1f}x",
        )
        table.row(what, *cells, met=theirs_took >= least * ours_took)

    command = [*COMMAND, "predict", run.id, folder, "--json"]
    script = [sys.executable, "-c", _KERAS_PREDICTS, work / "keras" / "model.keras", folder]
    ours_took, theirs_took = (
        median(timed(words, CNN_WORKBENCH_HOME=work / "home")[0] for _ in range(3))
        for words in (command, script)
    )
    cells = (f"{ours_took:.2f} s", f"{theirs_took:.2f} s", f"{theirs_took / ours_took:.1f}x")
    table.row("The folder, as whole processes", *cells, met=theirs_took >= 3 * ours_took)


if __name__ == "__main__":
    run_parts(__doc__, training=bench_training, bases=bench_bases, predicting=bench_predicting)
