"""A model's answers on labelled images."""

from dataclasses import dataclass
from typing import Literal

from classifier.core.arrays import Floats, read_arrays
from classifier.core.errors import DatasetError, RunError
from classifier.core.threads import Progress
from classifier.data.checks.duplicates import copies_among
from classifier.data.layout.names import class_key
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.inference.predictor import Predictor, saved_model
from classifier.models.model import Outputs
from classifier.runs.records import Example
from classifier.runs.run import Run
from classifier.runs.scores import CROSS_VALIDATION

OwnSplit = Literal["validation", "test"]

_MEANINGS = {
    "validation": "These images helped to choose the model, so the score may be a little high.",
    "test": "These images played no part in training or in choosing the model.",
}


@dataclass(frozen=True)
class ScoredImages:
    title: str
    meaning: str
    examples: list[Example]
    probabilities: Floats
    dataset: Dataset | None
    """Where the pictures are, unless it has been deleted."""
    left_out: int = 0
    """Images of classes that the model doesn't have."""


def own_splits(run: Run) -> list[OwnSplit]:
    """The truer one first."""
    return ["test", "validation"] if run.test_accuracy is not None else ["validation"]


def score_split(run: Run, split: OwnSplit) -> ScoredImages:
    saved_model(run)
    if split not in own_splits(run):
        raise RunError(f"'{run.name}' has no {split} images. Use validation, or name a dataset.")
    probabilities = read_arrays(run.files.scores)[1][split]
    dataset = find_dataset(run.workspace, run.info.dataset_id)
    score = run.scores[split]
    meaning = CROSS_VALIDATION if score.is_cross_validated else _MEANINGS[split]
    return ScoredImages(
        score.title(split), meaning, run.examples.splits[split], probabilities, dataset
    )


def score_dataset(run: Run, dataset: Dataset, progress: Progress) -> ScoredImages:
    """Every labelled image of a dataset. Classes are matched by name."""
    label_of = {class_key(name): number for number, name in enumerate(run.classes)}
    label_of |= {name: number for number, name in enumerate(run.classes)}
    trained_on = _already_seen(run, dataset)
    labelled = [(image, image.label) for image in dataset.snapshot.images if image.label]
    examples = [
        Example(image.path, image.digest, label, image.digest in trained_on)
        for image, name in labelled
        if (label := label_of.get(name, label_of.get(class_key(name)))) is not None
    ]
    if not examples:
        raise DatasetError(
            f"'{dataset.name}' has none of the model's classes ({', '.join(run.classes[:5])}). "
            "Rename its classes to match, or pick another dataset."
        )
    logits = outputs_for(run, dataset, [example.digest for example in examples], progress).logits
    probabilities = Predictor.of(run).probabilities(logits)
    meaning = "A further test set: every labelled image of this dataset."
    return ScoredImages(
        dataset.name, meaning, examples, probabilities, dataset, len(labelled) - len(examples)
    )


def _already_seen(run: Run, dataset: Dataset) -> set[str]:
    """Images that trained or chose the model; and copies of them, while its dataset is kept."""
    used = {
        example.digest
        for split in ("train", "validation")
        for example in run.examples.splits[split]
    }
    if not (own := find_dataset(run.workspace, run.info.dataset_id)):
        return used
    new, known = dataset.snapshot.images, [i for i in own.contents.images if i.digest in used]
    return used | copies_among(new, dataset.pack, known, own.pack)


def outputs_for(run: Run, dataset: Dataset, digests: list[str], progress: Progress) -> Outputs:
    return Predictor.of(run).model.forward_stored(dataset, digests, progress)
