"""Learn a head from a base's features. It takes a moment in NumPy, and no TensorFlow."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from classifier.core.arrays import Floats
from classifier.data.store.rows import Rows
from classifier.models.pretrained.head import Head, log_softmax
from classifier.models.scaling import Scaling
from classifier.models.settings import Settings
from classifier.training.batches import Labelled, Labels, Weights, class_weights

_FEATURE_LENGTH = 30
"""With features this long, Adam's usual learning rates suit every base."""
_BETAS, _EPSILON = (0.9, 0.999), 1e-7


class HeadLearner:
    device = "CPU"

    def __init__(
        self,
        copies: Sequence[Floats],
        labels: Labels,
        widths: Sequence[int],
        classes: int,
        settings: Settings,
    ) -> None:
        """`copies` has the training images' features, and then those of each augmented copy."""
        self._settings, self._copies = settings, len(copies)
        self._scaling = Scaling.fit(copies[0], widths, _FEATURE_LENGTH)
        self.training = self.prepared(np.concatenate(copies), labels)
        self._class_weights = class_weights(labels, classes, settings)
        self._penalty = settings.regularisation / len(labels)
        sizes = [sum(widths), *filter(None, [settings.hidden_units]), classes]
        random = np.random.default_rng(settings.seed)
        self._weights: Weights = []
        for inputs, outputs in pairwise(sizes):
            # A hidden layer needs a random start; the output needs none.
            spread = 0 if self._weights or len(sizes) == 2 else np.sqrt(2 / inputs)
            kernel = random.normal(0, spread, (inputs, outputs)).astype(np.float32)
            self._weights += [kernel, np.zeros(outputs, np.float32)]
        self._moments = [np.zeros((2, *weight.shape), np.float32) for weight in self._weights]
        self._steps = 0
        self.flip_weights: Weights = []

    def prepared(self, features: Floats, labels: Labels) -> Labelled:
        return Labelled(Rows(self._scaling(features), np.arange(len(labels))), labels)

    def head(self, weights: Weights) -> Head:
        """With the scaling folded into its first layer, so that it takes plain features."""
        kernel = self._scaling.factor[:, None] * weights[0]
        return Head([kernel, weights[1] - self._scaling.mean @ kernel, *weights[2:]])

    @property
    def weights(self) -> Weights:
        return [weight.copy() for weight in self._weights]

    def restore(self, weights: Weights, flip_weights: Weights) -> None:
        self._weights = [weight.copy() for weight in weights]

    def augment(self, batch: Labelled, random: np.random.Generator) -> tuple[Floats, Labels]:
        chosen = batch.inputs.rows + len(self.training) * random.integers(
            0, self._copies, len(batch)
        )
        return batch.inputs.stored[chosen], np.zeros(len(batch), np.int32)

    def step(self, inputs: Floats, labels: Labels, orientations: Labels, rate: float) -> Floats:
        *taken, logits = Head(self._weights).inputs_and_logits(inputs)
        logs, smoothing = log_softmax(logits), self._settings.label_smoothing
        error = np.exp(logs) - np.float32(smoothing / logs.shape[1])
        error[np.arange(len(labels)), labels] -= 1 - smoothing
        error *= self._class_weights[labels, None] / len(labels)
        gradients: Weights = []
        for values, kernel in zip(reversed(taken), self._weights[-2::-2], strict=True):
            gradients[:0] = values.T @ error + self._penalty * kernel, error.sum(axis=0)
            if values is not inputs:
                error = (error @ kernel.T) * (values > 0)
        self._adam(gradients, rate)
        return _totals(logs, labels)

    def measure(self, examples: Labelled) -> Floats:
        logits = Head(self._weights).logits(examples.inputs.array())
        return _totals(log_softmax(logits), examples.labels)

    def _adam(self, gradients: Weights, rate: float) -> None:
        self._steps += 1
        first, second = _BETAS
        rate *= (1 - second**self._steps) ** 0.5 / (1 - first**self._steps)
        for weight, gradient, (mean, square) in zip(
            self._weights, gradients, self._moments, strict=True
        ):
            mean += (1 - first) * (gradient - mean)
            square += (1 - second) * (gradient * gradient - square)
            weight -= rate * mean / (np.sqrt(square) + _EPSILON)


def _totals(logs: Floats, labels: Labels) -> Floats:
    loss = -logs[np.arange(len(labels)), labels].sum()
    return np.array([(logs.argmax(axis=1) == labels).sum(), loss], np.float32)
