"""Suggest classes for a dataset's unlabelled images, from the labels that it has so far."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.errors import DatasetError, SettingsError
from classifier.core.threads import Progress
from classifier.data.layout.names import class_key
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from classifier.inference.calibration import calibrate
from classifier.jobs.worker_tasks import prepare_bases
from classifier.jobs.workers import LocalLauncher
from classifier.models import presets
from classifier.models.kinds import design_for
from classifier.models.pretrained.bases import captions
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import CHOICES, SIGLIP
from classifier.models.pretrained.bases.features import features
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.ridge import Ridge, compact

DEFAULT_PRESET = "fast"
READING_PRESET = "best"
"""Its base can also tell classes from their names."""

_MOST_EXAMPLES = 300
"""Of each class's earlier labels. More would add little, and each has to go through the base."""
_DIMENSIONS = 256
"""Features are reduced to this many, so that learning again takes milliseconds."""
_PENALTY = 0.3
_STAND_INS = 10
"""A class with no images starts from at most this many that suit its name."""
_LOGITS_PER_SCORE = 5


@dataclass(frozen=True)
class Suggestion:
    image: ImageRecord
    label: str
    confidence: float
    runner_up: str

    @property
    def path(self) -> str:
        return self.image.path


class Suggester:
    """Looks at the images once. After that it follows the dataset's labels at little cost."""

    def __init__(
        self,
        dataset: Dataset,
        preset: str,
        progress: Progress,
        launcher: LocalLauncher | None = None,
    ) -> None:
        model = design_for(dataset, check_preset(preset))
        self.dataset = dataset
        self._sample = _sample_of(dataset)
        self._row_of = {image.id: row for row, image in enumerate(self._sample)}
        self._stored_images = len(dataset.contents.images)
        prepare_bases(dataset.workspace, model.bases, progress, launcher)
        bases = [BaseFiles(dataset.workspace, base) for base in model.bases]
        digests = [image.digest for image in self._sample]
        rows = features(dataset, digests, bases, model.input, progress)
        self._components = compact(rows, [base.features for base in model.bases], _DIMENSIONS)
        self._siglip: Floats | None = None
        if SIGLIP in model.bases:
            self._siglip = features(
                dataset, digests, [BaseFiles(dataset.workspace, SIGLIP)], model.input, progress
            )

    def serves(self, preset: str) -> bool:
        """False if it lacks that preset's bases, or has images still to look at."""
        if SIGLIP in CHOICES[check_preset(preset).base] and self._siglip is None:
            return False
        dataset = self.dataset
        return len(dataset.contents.images) == self._stored_images and all(
            image.id in self._row_of for image in dataset.images(None)
        )

    @property
    def images(self) -> list[ImageRecord]:
        """Those that it has looked at, as they are now."""
        return [image for image in self.dataset.snapshot.images if image.id in self._row_of]

    def rows(self, images: Sequence[ImageRecord]) -> Floats:
        """Their features, as principal components with the strongest first."""
        return self._components[[self._row_of[image.id] for image in images]]

    def suggestions(self, typed: Sequence[str] = ()) -> list[Suggestion]:
        """For every unlabelled image, the surest first. Empty until it knows two classes.

        With SigLIP, those include the dataset's empty classes, and the `typed` ones.
        """
        if not (unlabelled := self.dataset.images(None)):
            return []
        examples = [(image, image.label) for image in self.images if image.label]
        examples += self._stand_ins(typed)
        classes = list(dict.fromkeys(label for _, label in examples))
        if len(classes) < 2:
            return []
        number_of = {name: number for number, name in enumerate(classes)}
        labels = np.array([number_of[label] for _, label in examples], np.int32)
        ridge = Ridge(self.rows([image for image, _ in examples]), labels, _PENALTY)
        calibration = calibrate(_LOGITS_PER_SCORE * ridge.out_of_fold(), labels)
        logits = _LOGITS_PER_SCORE * ridge.scores(self.rows(unlabelled))
        confidences = calibration.probabilities(logits).max(axis=1).tolist()
        rankings = np.argsort(-logits)[:, :2].tolist()
        found = (
            Suggestion(image, classes[first], confidence, classes[second])
            for image, confidence, (first, second) in zip(
                unlabelled, confidences, rankings, strict=True
            )
        )
        return sorted(found, key=lambda suggestion: -suggestion.confidence)

    def _stand_ins(self, typed: Sequence[str]) -> list[tuple[ImageRecord, str]]:
        """For each class with no images, the unlabelled ones that best suit its name."""
        snapshot = self.dataset.snapshot
        known = {class_key(name): name for name in (*typed, *snapshot.all_classes)}
        names = list(known.values())
        empty = [name for name in names if not snapshot.by_class.get(name)]
        if self._siglip is None or not empty or len(names) < 2:
            return []
        logits = captions.head_for(self.dataset.workspace, names).logits(self._siglip)
        # Some names suit every picture a little, and would take them all.
        logits -= logits.mean(axis=0)
        unlabelled = self.dataset.images(None)
        logits = logits[[self._row_of[image.id] for image in unlabelled]]
        second, first = np.sort(logits)[:, -2:].T
        surest_first = np.argsort(second - first)
        winners = logits.argmax(axis=1)[surest_first]
        return [
            (unlabelled[row], name)
            for name in empty
            for row in surest_first[winners == names.index(name)][:_STAND_INS]
        ]


def check_preset(preset: str) -> PretrainedSettings:
    settings = presets.check(preset, {})
    if not isinstance(settings, PretrainedSettings):
        raise SettingsError(
            f"Suggestions come from a pretrained base, and '{preset}' has none. "
            f"Choose a preset that has one, such as '{DEFAULT_PRESET}'."
        )
    return settings


def preset_for(preset: str | None, typed: Sequence[str]) -> str:
    """Checked, so that a mistake is found before a long import."""
    preset = preset or (READING_PRESET if typed else DEFAULT_PRESET)
    if SIGLIP not in CHOICES[check_preset(preset).base] and typed:
        raise SettingsError(
            f"'{preset}' can't tell classes from their names. Use the preset '{READING_PRESET}'."
        )
    return preset


def suggest(
    dataset: Dataset, preset: str, typed: Sequence[str], progress: Progress
) -> list[Suggestion]:
    if not dataset.images(None):
        return []
    if len({class_key(name) for name in (*dataset.classes, *typed)}) < 2:
        raise DatasetError(
            f"Suggestions need examples of two or more classes, and '{dataset.name}' has "
            f"{len(dataset.classes)}. Label a few on the app's Explore page. Or give each class a "
            "folder with a few pictures, beside a folder 'unsorted' with the rest. For everyday "
            "things, the names can be enough: --classes cat,dog"
        )
    return Suggester(dataset, preset, progress).suggestions(typed)


def _sample_of(dataset: Dataset) -> list[ImageRecord]:
    """Every unlabelled image, and some of each class. Digests are as good as random."""
    return [
        image
        for label, images in dataset.snapshot.by_class.items()
        for image in (sorted(images, key=lambda i: i.digest)[:_MOST_EXAMPLES] if label else images)
    ]
