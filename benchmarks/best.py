"""`best` beside Teachable Machine's recipe and `transformers`, and small sets' stated ranges.

TRANSFORMERS=/path/to/python python -m benchmarks.best DATA [--only errors speed]

That Python has torch, transformers and pillow, which are not the project's dependencies.
"""

import os
import warnings
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psutil
from sklearn.neural_network import MLPClassifier

import classifier
from benchmarks.common import PHOTO_SETS, Table, run_parts, scratch, timed
from benchmarks.harness import COMMAND
from benchmarks.training import unpacked
from classifier.core.images import InputSpec
from classifier.core.storage import link_or_copy
from classifier.core.threads import no_progress
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from classifier.jobs import queue
from classifier.models import presets
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import SIGLIP, Base, MobileFamily
from classifier.models.pretrained.bases.features import features
from classifier.training import session

_SETS = (*PHOTO_SETS, "eggs-roboflow")
_DRAWS = {5: 10, 20: 10, None: 1}
"""For each number of images a class, where None is all of them."""
_MOST_ERRORS = {5: 0.5, 20: 0.5, None: 0.4}
_MOBILENET_V2 = Base(
    "mobilenet-v2",
    "MobileNetV2",
    "timm/mobilenetv2_100.ra_in1k",
    "5afa12513b048c79b9147a5d210e9bdc50035481",
    "55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
    size=14_184_144,
    features=1760,
    parameters=2_206_816,
    milliseconds=6,
    family=MobileFamily((1, 2, 2, 2, 1, 2, 1), "relu6", 0, ("", "")),
    input_side=224,
    side=224,
)
_LAST_MAP_WIDTH = 1280
_TRANSFORMERS_SCRIPT = f"""
import json, pathlib, sys, time, torch, transformers
from PIL import Image
name, files = {SIGLIP.repository!r}, sorted(pathlib.Path(sys.argv[1]).rglob("*.jpg"))
model = transformers.SiglipVisionModel.from_pretrained(name)
processor = transformers.SiglipImageProcessor.from_pretrained(name)
began = time.perf_counter()
with torch.inference_mode():
    for start in range(0, len(files), 16):
        model(**processor([Image.open(f) for f in files[start : start + 16]], return_tensors="pt"))
print(json.dumps(len(files) / (time.perf_counter() - began)))
"""


def teachable_machine_error(dataset: Dataset, images: list[ImageRecord], seed: int) -> float:
    """Its head on the central square: 100 units, 50 epochs of 16, and 15% held back."""
    files, test = BaseFiles(dataset.workspace, _MOBILENET_V2), dataset.images("test")
    files.prepare(no_progress)
    by_class = defaultdict(list)
    for position in np.random.default_rng(seed).permutation(len(images)):
        by_class[images[position].label].append(images[position])
    training = [image for own in by_class.values() for image in own[round(0.15 * len(own)) :]]
    rows, test_rows = (
        features(
            dataset, [i.digest for i in each], [files], InputSpec(224, "rgb", "crop"), no_progress
        )[:, :_LAST_MAP_WIDTH]
        for each in (training, test)
    )
    head = MLPClassifier(
        100, alpha=0, batch_size=16, max_iter=50, n_iter_no_change=50, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):  # It reports that 50 epochs are few.
        head.fit(rows, [image.label for image in training])
    return float(1 - head.score(test_rows, [image.label for image in test]))


def trained(dataset: Dataset, preset: str) -> classifier.Run:
    """In this process, since there are hundreds."""
    run = queue.submit(dataset, presets.resolve(preset, dataset, {}), preset)
    run.end(session.train(run))
    return run


def one_draw(dataset: Dataset, per_class: int | None, seed: int) -> list[float]:
    """Teachable Machine's error; and each preset's, with whether its stated range held it."""
    editor, pool = classifier.edit(dataset), dataset.images("train") + dataset.images("validation")
    by_class = defaultdict(list)
    for position in np.random.default_rng(seed).permutation(len(pool)):
        by_class[pool[position].label].append(pool[position])
    if per_class:
        editor.exclude(image for own in by_class.values() for image in own[per_class:])
        editor.resplit(seed=seed)
    results = [
        teachable_machine_error(
            dataset, [i for own in by_class.values() for i in own[:per_class]], seed
        )
    ]
    for preset in ("fast", "best"):
        run = trained(dataset, preset)
        low, high = run.scores["validation"].interval
        # A draw has even classes, so its score is of balanced accuracy.
        truth = run.scores["test"].balanced_accuracy
        results += [1 - run.scores["test"].accuracy, low <= truth <= high]
        queue.delete(run)
    if per_class:
        editor.undo()
        editor.undo()
    return results


def bench_errors(data: Path, work: Path) -> None:
    home = classifier.Workspace(work)
    classifier.fetch_bases(large=True, workspace=home)
    for per_class, draws in _DRAWS.items():
        titles = ("Teachable Machine", "fast", "In its range", "best", "In its range")
        table, means = Table(f"Errors with {per_class or 'all'} a class", "Dataset", *titles), []
        for name in _SETS:
            dataset = classifier.load_dataset(data / f"{name}.zip", hold_out=True, workspace=home)
            means.append(np.mean([one_draw(dataset, per_class, n) for n in range(draws)], axis=0))
            table.row(name, *(f"{share:.1%}" for share in means[-1]), met=None)
        theirs, _, _, ours, in_range = mean = np.mean(means, axis=0)
        met = ours <= _MOST_ERRORS[per_class] * theirs and (not per_class or in_range >= 0.9)
        table.row("mean", *(f"{share:.1%}" for share in mean), met=bool(met))


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def bench_speed(data: Path, work: Path) -> None:
    """Ours is a whole `predict` with both bases, and theirs is SigLIP alone, once it has loaded."""
    classifier.fetch_bases(large=True)
    folder = unpacked(data, "monkeys", work) / "validation" / "validation"
    with scratch() as home:
        # With only the download done, so that converting counts towards the memory.
        published = BaseFiles(classifier.Workspace.default(), SIGLIP).weights
        (own := home / "bases" / SIGLIP.name).mkdir(parents=True)
        link_or_copy(published, own / published.name)
        environment = {"CNN_WORKBENCH_HOME": home, "CNN_WORKBENCH_BASES": own.parent}
        with ThreadPoolExecutor(1) as pool:
            command = [*COMMAND, "train", folder, "--preset", "best", "--json"]
            training, peak = pool.submit(timed, command, **environment), 0
            while not wait([training], 0.05).done:
                peak = max(peak, sum(map(_resident, psutil.Process().children(recursive=True))))
        first_seconds, report = training.result()
        command = [*COMMAND, "predict", report["run"], folder, "--json"]
        seconds, predictions = timed(command, **environment)
    table = Table("The first run, on 272 photos", "Time", "Memory of all its processes")
    table.row(f"{first_seconds:.0f} s", f"{peak / 1e9:.2f} GB", met=peak < 2e9)
    ours = len(predictions) / seconds
    _, theirs = timed([os.environ["TRANSFORMERS"], "-c", _TRANSFORMERS_SCRIPT, folder])
    table = Table("Images a second", "best", "transformers, float32", "Speed")
    table.row(f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.1f}x", met=ours >= 2 * theirs)


if __name__ == "__main__":
    run_parts(__doc__, errors=bench_errors, speed=bench_speed)
