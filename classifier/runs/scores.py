"""From probabilities to labels, and to the accuracies that a run reports."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifier.runs.records import Examples, Unleaked


def decide(probabilities: NDArray[np.float32], threshold: float) -> NDArray[np.intp]:
    """The chosen class of each row. The threshold counts only with two classes."""
    if probabilities.shape[-1] == 2:
        return np.asarray(probabilities[..., 1] > threshold, np.intp)
    return np.asarray(probabilities.argmax(axis=-1))


def manifest_scores(
    examples: Examples, probabilities: Mapping[str, NDArray[np.float32]], threshold: float
) -> dict[str, Any]:
    """The fields of a manifest that follow from the threshold."""
    fields: dict[str, Any] = {"threshold": threshold, "test_accuracy": None, "unleaked": {}}
    for split, listed in examples.splits.items():
        if split not in probabilities:
            continue
        right = decide(probabilities[split], threshold) == [example.label for example in listed]
        fields[f"{split}_accuracy"] = float(right.mean())
        fresh = right[[not example.leaked for example in listed]]
        if leaked := len(right) - len(fresh):
            share = float(fresh.mean()) if len(fresh) else None
            fields["unleaked"][split] = Unleaked(share, len(fresh), leaked)
    return fields
