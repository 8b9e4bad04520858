"""The images that a run uses."""

from collections import defaultdict

import numpy as np

from classifier.config import Settings
from classifier.data.dataset import Dataset
from classifier.data.names import SPLITS, Split
from classifier.data.pixels import PixelRows, load_pixels
from classifier.images import InputSpec
from classifier.parallel import Progress
from classifier.runs.records import Example, Examples
from classifier.runs.run import Run


def choose_examples(dataset: Dataset, settings: Settings) -> Examples:
    snapshot = dataset.snapshot
    label_of = {name: number for number, name in enumerate(snapshot.classes)}
    splits = {
        split: [
            Example(image.path, image.digest, label_of[image.label or ""])
            for image in snapshot.by_split[split]
        ]
        for split in SPLITS
    }
    splits["train"] = _share_of_each_class(splits["train"], settings)
    return Examples(splits=splits)


def example_pixels(run: Run, progress: Progress) -> dict[Split, PixelRows]:
    splits = run.examples.splits
    digests = [example.digest for examples in splits.values() for example in examples]
    pixels = load_pixels(run.dataset(), digests, InputSpec.of(run.settings), progress)
    ends = np.cumsum([len(examples) for examples in splits.values()])
    return {
        split: pixels.take(slice(end - len(examples), end))
        for (split, examples), end in zip(splits.items(), ends, strict=True)
    }


def _share_of_each_class(examples: list[Example], settings: Settings) -> list[Example]:
    by_class = defaultdict(list)
    for position in np.random.default_rng(settings.seed).permutation(len(examples)):
        by_class[examples[position].label].append(position)
    kept = [
        position
        for positions in by_class.values()
        for position in positions[: settings.images_used(len(positions))]
    ]
    return [examples[position] for position in sorted(kept)]
