"""The images that a run uses."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from classifier.config import Settings
from classifier.data.dataset import Dataset
from classifier.data.names import SPLITS, Split
from classifier.data.pixels import PixelRows
from classifier.data.records import ImageRecord
from classifier.images import InputSpec
from classifier.parallel import Progress
from classifier.runs.records import Example, Examples
from classifier.runs.run import Run


def choose_examples(dataset: Dataset, settings: Settings) -> Examples:
    snapshot = dataset.snapshot
    label_of = {name: number for number, name in enumerate(snapshot.classes)}
    training = _share_of_each_class(snapshot.by_split["train"], settings)
    seen = {image.picture for image in training}
    return Examples(
        splits={
            split: [
                Example(
                    i.path,
                    i.digest,
                    label_of[i.label or ""],
                    split != "train" and i.picture in seen,
                )
                for i in (training if split == "train" else snapshot.by_split[split])
            ]
            for split in SPLITS
        }
    )


def example_pixels(run: Run, progress: Progress) -> dict[Split, PixelRows]:
    splits = run.examples.splits
    digests = [example.digest for examples in splits.values() for example in examples]
    pixels = run.dataset().pixels(digests, InputSpec.of(run.settings), progress)
    ends = np.cumsum([len(examples) for examples in splits.values()])
    return {
        split: pixels.take(slice(end - len(examples), end))
        for (split, examples), end in zip(splits.items(), ends, strict=True)
    }


def images_to_try(run: Run, dataset: Dataset) -> dict[Split | None, list[ImageRecord]]:
    """Images that the run didn't learn from, with its labels, and the classes mixed."""
    by_digest = dataset.snapshot.by_digest
    pools: dict[Split | None, list[ImageRecord]] = {None: dataset.images(None)}
    for split in ("test", "validation"):
        pools[split] = [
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
