"""The images that a run uses."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from classifier.core.threads import Progress
from classifier.data.layout.names import SPLITS, Split
from classifier.data.splitting import folds
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from classifier.models.learner import TrainingData
from classifier.models.settings import Settings
from classifier.runs.records import Example, Examples
from classifier.runs.run import Run
from classifier.runs.scores import FEW_IMAGES

_REFERENCE_IMAGES = 3000


def choose_examples(dataset: Dataset, settings: Settings) -> Examples:
    snapshot = dataset.snapshot
    label_of = {name: number for number, name in enumerate(snapshot.classes)}
    chosen = {split: snapshot.by_split[split] for split in SPLITS}
    chosen["train"] = _share_of_each_class(chosen["train"], settings)
    trained = {image.picture for image in chosen["train"]}
    # Validation chooses the model, so a test image that copies one has leaked too.
    chose = {image.picture for image in snapshot.by_split["validation"]}
    seen = {"train": set[str](), "validation": trained, "test": trained | chose}
    if groups := _groups_to_cross_validate(dataset, settings):
        chosen["train"] = chosen["validation"] = chosen["train"] + chosen["validation"]
        seen["validation"] = set()  # Copies share a fold.
    return Examples(
        groups=groups,
        splits={
            split: [
                Example(i.path, i.digest, label_of[i.label or ""], i.picture in seen[split])
                for i in chosen[split]
            ]
            for split in SPLITS
        },
    )


def _groups_to_cross_validate(dataset: Dataset, settings: Settings) -> list[int]:
    """Empty if the dataset's own split is to be used."""
    if not settings.cross_validates:
        return []
    validation = dataset.images("validation")
    # A validation folder that came with the images may be harder on purpose.
    if sum(image.source_split == "validation" for image in validation) >= FEW_IMAGES:
        return []
    return folds.groups_of(dataset.images("train") + validation)


def training_data(run: Run, progress: Progress) -> TrainingData:
    splits = run.examples.splits
    return TrainingData(
        run.dataset(),
        {split: [example.digest for example in splits[split]] for split in SPLITS},
        {split: labels_of(splits[split]) for split in SPLITS},
        len(run.classes),
        reference_examples(run),
        progress,
        run.examples.groups,
    )


def is_outdated(run: Run, dataset: Dataset) -> bool:
    """Whether the dataset's images, labels or split have changed since the run."""
    now = choose_examples(dataset, run.settings)
    return dataset.classes != run.classes or now.splits != run.examples.splits


def outdated_notice(run: Run, dataset: Dataset) -> str | None:
    """What to say before a run is continued, if its dataset has changed."""
    if not is_outdated(run, dataset):
        return None
    return (
        f"'{dataset.name}' has changed since this run began. Continuing uses the images and labels "
        "that the run began with. To learn from the changes, train again."
    )


def labels_of(examples: Sequence[Example]) -> NDArray[np.int32]:
    return np.array([example.label for example in examples], np.int32)


def reference_examples(run: Run) -> NDArray[np.intp]:
    """Positions of the training images that new ones are compared with."""
    return sample_of_every_class(labels_of(run.examples.splits["train"]), _REFERENCE_IMAGES)


def sample_of_every_class(labels: NDArray[np.int32], most: int) -> NDArray[np.intp]:
    """Positions, taken from the classes in turn, and the same each time."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    ranks = np.empty(len(labels), np.intp)
    for label in np.unique(labels):
        own = shuffled[labels[shuffled] == label]
        ranks[own] = np.arange(len(own))
    return np.sort(np.argsort(ranks, kind="stable")[:most])


def images_to_try(run: Run, dataset: Dataset) -> dict[Split | None, list[ImageRecord]]:
    """Images with the run's labels, the classes mixed. Those that it didn't learn from come first.

    A cross-validated run has learnt from its validation images, so they count as training.
    """
    by_digest = dataset.snapshot.by_digest
    pools: dict[Split | None, list[ImageRecord]] = {None: dataset.images(None)}
    for split in ("test", "validation"):
        shown_as: Split = "train" if split == "validation" and run.examples.groups else split
        pools[shown_as] = [
            replace(by_digest[example.digest], path=example.path, label=run.classes[example.label])
            for example in sorted(run.examples.splits[split], key=lambda example: example.digest)
            if example.digest in by_digest
        ]
    return pools


def _share_of_each_class(images: list[ImageRecord], settings: Settings) -> list[ImageRecord]:
    by_class = defaultdict(list)
    for position in np.random.default_rng(settings.seed).permutation(len(images)):
        by_class[images[position].label].append(position)
    kept = [
        position
        for positions in by_class.values()
        for position in positions[: settings.images_used(len(positions))]
    ]
    return [images[position] for position in sorted(kept)]
