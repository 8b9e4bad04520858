"""Learn a head from a base's features. It takes a moment in NumPy, and no TensorFlow."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.storage import link_or_copy
from classifier.data.layout.names import Split
from classifier.data.store.rows import Rows
from classifier.models.learner import (
    Balance,
    Labelled,
    Labels,
    Learner,
    TrainingData,
    Weights,
)
from classifier.models.model import ModelFiles, Outputs
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.head import Head
from classifier.models.pretrained.position import head_scaling
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.scaling import Scaling
from classifier.models.softmax import softmax

_BETAS, _EPSILON = (0.9, 0.999), 1e-7


class HeadFitter:
    """A head on scaled features, with its optimiser."""

    def __init__(
        self,
        scaling: Scaling,
        labels: Labels,
        classes: int,
        settings: PretrainedSettings,
    ) -> None:
        """The training images' labels set the balance and the penalty."""
        self.scaling = scaling
        self._smoothing = settings.label_smoothing
        self._balance = Balance.of(labels, classes, settings)
        self._smoothed = self._smoothing * self._balance.prior
        self._penalty = settings.regularisation / len(labels)
        sizes = [len(scaling.mean), *filter(None, [settings.hidden_units]), classes]
        random = np.random.default_rng(settings.seed)
        self.weights: Weights = []
        for inputs, outputs in pairwise(sizes):
            # A hidden layer needs a random start; the output needs none.
            spread = 0 if self.weights or len(sizes) == 2 else np.sqrt(2 / inputs)
            kernel = random.normal(0, spread, (inputs, outputs)).astype(np.float32)
            self.weights += [kernel, np.zeros(outputs, np.float32)]
        self._moments = [np.zeros((2, *weight.shape), np.float32) for weight in self.weights]
        self._steps = 0

    def head(self, weights: Weights) -> Head:
        """With the scaling folded into its first layer, so that it takes plain features."""
        kernel = self.scaling.factor[:, None] * weights[0]
        return Head([kernel, weights[1] - self.scaling.mean @ kernel, *weights[2:]])

    def step(self, inputs: Floats, labels: Labels, rate: float) -> Floats:
        """Returns the logits from before the update."""
        *layer_inputs, logits = Head(self.weights).inputs_and_logits(inputs)
        error = softmax(logits + self._balance.offsets) - self._smoothed
        error[np.arange(len(labels)), labels] -= 1 - self._smoothing
        error *= self._balance.weights[labels, None] / len(labels)
        gradients: Weights = []
        for values, kernel in zip(reversed(layer_inputs), self.weights[-2::-2], strict=True):
            gradients = [values.T @ error + self._penalty * kernel, error.sum(axis=0), *gradients]
            if values is not inputs:
                error = (error @ kernel.T) * (values > 0)
        self._adam(gradients, rate)
        return logits

    def _adam(self, gradients: Weights, rate: float) -> None:
        self._steps += 1
        first, second = _BETAS
        rate *= (1 - second**self._steps) ** 0.5 / (1 - first**self._steps)
        for weight, gradient, (mean, square) in zip(
            self.weights, gradients, self._moments, strict=True
        ):
            mean += (1 - first) * (gradient - mean)
            square += (1 - second) * (gradient * gradient - square)
            weight -= rate * mean / (np.sqrt(square) + _EPSILON)


class HeadLearner(Learner):
    def __init__(
        self,
        settings: PretrainedSettings,
        data: TrainingData,
        bases: Sequence[BaseFiles],
        features: Mapping[Split, Floats],
        copies: Sequence[Floats],
    ) -> None:
        """`copies` has the features of each augmented copy of the training images."""
        self.settings, self._data, self._bases, self._features = settings, data, bases, features
        labels = data.labels["train"]
        scaling = head_scaling(features["train"], labels, [files.base for files in bases])
        self._fitter = HeadFitter(scaling, labels, data.classes, settings)
        self._passes = 1 + len(copies)
        self.training = self._scaled(np.concatenate([features["train"], *copies]), labels)
        self.validation = self._scaled(features["validation"], data.labels["validation"])

    @property
    def weights(self) -> Weights:
        return [weight.copy() for weight in self._fitter.weights]

    def restore(self, weights: Weights, auxiliary_weights: Weights) -> None:
        self._fitter.weights = [weight.copy() for weight in weights]

    def augment(self, batch: Labelled, random: np.random.Generator) -> tuple[Floats, Labels]:
        copy_numbers = random.integers(0, self._passes, len(batch))
        rows = batch.inputs.rows + len(self.training) * copy_numbers
        return batch.inputs.stored[rows], np.zeros(len(batch), np.int32)

    def step(self, inputs: Floats, labels: Labels, orientations: Labels, rate: float) -> Floats:
        return self._fitter.step(inputs, labels, rate)

    def logits(self, examples: Labelled) -> Floats:
        return Head(self._fitter.weights).logits(examples.inputs.array())

    def save(self, weights: Weights, files: ModelFiles) -> dict[Split, Outputs]:
        head = self._fitter.head(weights)
        head.write(files.head)
        for number, base in enumerate(self._bases):
            link_or_copy(base.body, files.body(number))  # The run outlives the cache.
        chosen = {**self._features, "train": self._features["train"][self._data.reference]}
        return {split: Outputs(head.logits(rows), rows) for split, rows in chosen.items()}

    def _scaled(self, features: Floats, labels: Labels) -> Labelled:
        return Labelled(Rows(self._fitter.scaling(features), np.arange(len(labels))), labels)
