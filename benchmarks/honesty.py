"""Whether confidences, the unfamiliar mark and the search for wrong labels can be trusted.

python -m benchmarks.honesty DATA [--only fast cnn]
"""

from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

import classifier
from benchmarks.common import PHOTO_SETS, Table, run_parts
from classifier.core.threads import no_progress
from classifier.data.store.dataset import Dataset
from classifier.evaluation.label_check import rank_labels
from classifier.inference.predictor import Predictor


def flagged(run: classifier.Run, dataset: Dataset) -> float:
    source = dataset.pack.as_source(dataset.images("test"))
    return mean(prediction.unfamiliar for prediction in Predictor.of(run).predict_source(source))


def flips_found(run: classifier.Run) -> float:
    """Flip 5% of the labels. Returns the share of those that rank in the top tenth."""
    dataset, random = run.dataset(), np.random.default_rng(0)
    labelled, editor = [i for i in dataset.snapshot.images if i.label], classifier.edit(dataset)
    wrong = {
        labelled[n]: random.choice([name for name in run.classes if name != labelled[n].label])
        for n in random.choice(len(labelled), len(labelled) // 20, replace=False)
    }
    for name in run.classes:
        editor.relabel([image for image, label in wrong.items() if label == name], name)
    top = {suspect.image.id for suspect in rank_labels(run, no_progress)[: len(labelled) // 10]}
    return mean(image.id in top for image in wrong)


def bench(preset: str, data: Path, work: Path) -> None:
    workspace = classifier.Workspace(work / preset)
    datasets = {
        n: classifier.load_dataset(data / f"{n}.zip", hold_out=True, workspace=workspace)
        for n in PHOTO_SETS
    }
    runs = {name: classifier.train(dataset, preset) for name, dataset in datasets.items()}
    figures = {
        name: [
            classifier.evaluate(run).calibration_error,
            flagged(run, datasets[name]),
            mean(flagged(run, other) for other in datasets.values() if other is not datasets[name]),
        ]
        for name, run in runs.items()
    }
    table = Table(
        preset,
        "Dataset",
        "Calibration error",
        "Own images flagged",
        "Others' flagged",
        "Flipped labels found",
    )
    for name, row in figures.items():
        row.append(flips_found(runs[name]))
        table.row(name, f"{row[0]:.3f}", *(f"{share:.1%}" for share in row[1:]), met=None)
    error, _, _, found = np.mean(list(figures.values()), axis=0)
    _, own, others, _ = np.mean([row for name, row in figures.items() if name != "rps"], axis=0)
    met = error <= 0.05 and found >= 0.85 and (preset != "fast" or (own <= 0.08 and others >= 0.9))
    table.row(
        "mean (flags: without rps)",
        f"{error:.3f}",
        f"{own:.1%}",
        f"{others:.1%}",
        f"{found:.1%}",
        met=bool(met),
    )


if __name__ == "__main__":
    run_parts(__doc__, fast=partial(bench, "fast"), cnn=partial(bench, "cnn"))
