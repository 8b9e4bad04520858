"""A head that learns from every image of a small dataset, and is still scored on unseen ones.

Beside it, one head for each fold takes the same steps without that fold's images. An image is
scored only by the heads that never saw it.
"""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from classifier.core.arrays import Floats
from classifier.data.layout.names import Split
from classifier.data.splitting.folds import deal
from classifier.models.learner import Labelled, Labels, TrainingData, Weights
from classifier.models.model import ModelFiles, Outputs
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.head import Head
from classifier.models.pretrained.head_learner import HeadFitter, HeadLearner
from classifier.models.pretrained.settings import PretrainedSettings

_SCORED_IMAGES, _FEWEST_REPEATS, _MOST_REPEATS = 200, 2, 4
"""The fewer the images, the more the luck of the folds counts, and the more repeats they get."""


class CrossValidatedLearner(HeadLearner):
    """Its training images are also its validation images, in the same order."""

    def __init__(
        self,
        settings: PretrainedSettings,
        data: TrainingData,
        bases: Sequence[BaseFiles],
        features: Mapping[Split, Floats],
        copies: Sequence[Floats],
    ) -> None:
        super().__init__(settings, data, bases, features, copies)
        labels, random = data.labels["train"], np.random.default_rng(settings.seed)
        self._repeats = min(max(_SCORED_IMAGES // len(labels), _FEWEST_REPEATS), _MOST_REPEATS)
        dealt = (deal(np.array(data.groups), labels, random) for _ in range(self._repeats))
        self._left_out = [folds == fold for folds in dealt for fold in np.unique(folds)]
        self._fold_fitters = [
            HeadFitter(self._fitter.scaling, labels[~left_out], data.classes, settings)
            for left_out in self._left_out
        ]
        self._batch_rows = np.empty(0, np.intp)

    @property
    def weights(self) -> Weights:
        """The final head's, and then each fold's."""
        of_folds = chain.from_iterable(fitter.weights for fitter in self._fold_fitters)
        return super().weights + [weight.copy() for weight in of_folds]

    def restore(self, weights: Weights, auxiliary_weights: Weights) -> None:
        each = len(self._fitter.weights)
        for number, fitter in enumerate([self._fitter, *self._fold_fitters]):
            fitter.weights = [weight.copy() for weight in weights[number * each :][:each]]

    def augment(self, batch: Labelled, random: np.random.Generator) -> tuple[Floats, Labels]:
        self._batch_rows = batch.inputs.rows
        return super().augment(batch, random)

    def step(self, inputs: Floats, labels: Labels, orientations: Labels, rate: float) -> Floats:
        for fitter, left_out in zip(self._fold_fitters, self._left_out, strict=True):
            if (kept := ~left_out[self._batch_rows]).any():
                fitter.step(inputs[kept], labels[kept], rate)
        return super().step(inputs, labels, orientations, rate)

    def logits(self, examples: Labelled) -> Floats:
        """Out-of-fold, and averaged over the repeats."""
        inputs = examples.inputs.array()
        total = np.zeros((len(inputs), self._data.classes), np.float32)
        for fitter, left_out in zip(self._fold_fitters, self._left_out, strict=True):
            unseen = left_out[examples.inputs.rows]
            total[unseen] += Head(fitter.weights).logits(inputs[unseen])
        total /= self._repeats
        return total

    def save(self, weights: Weights, files: ModelFiles) -> dict[Split, Outputs]:
        self.restore(weights, [])
        outputs = super().save(self._fitter.weights, files)
        outputs["validation"] = outputs["validation"]._replace(logits=self.logits(self.validation))
        return outputs
