"""The whole network at a glance: its layout, and a few maps of each step for one picture."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.inference.walk.network import OpenNetwork
from classifier.inference.walk.steps import Step, window_of
from classifier.runs.scores import decide

ROWS = 8
"""How many maps of each step are shown."""
CLASSES = 10
_MAP_SIDE = 56
_LONGEST_LIST = 2048
_PUSHES = 8
_FAINTEST_PEAK = 0.3


def layout(network: OpenNetwork) -> list[dict[str, Any]]:
    """What stays the same from picture to picture."""
    return [
        {
            "kind": step.layer.kind,
            "stage": step.layer.stage,
            "activation": step.layer.options.get("activation"),
            "inputs": step.inputs,
            "shape": step.shape,
            "field": step.receptive_field._asdict() if step.receptive_field else None,
            "window": window_of(step.layer, network.steps[step.inputs[0]].shape[0])._asdict()
            if step.inputs
            else None,
        }
        for step in network.steps
    ]


def overview(network: OpenNetwork, pixels: Pixels, pages: Mapping[int, int]) -> dict[str, Any]:
    """Steps with so many channels show that page of them. So a channel keeps its row."""
    outputs, predictor = network.trace(pixels), network.predictor
    channels = [_page(step, pages) for step in network.steps]
    steps: list[dict[str, Any]] = []
    for step, output, shown in zip(network.steps, outputs, channels, strict=True):
        if output.ndim == 1:
            steps.append({"values": _to_8_bits(output[:_LONGEST_LIST], _peak(output))})
            continue
        view = {"channels": shown, "values": small_maps(output, shown, _MAP_SIDE)}
        if step.layer.kind == "Conv2D":
            view["strengths"] = _strengths(step.weights[0], channels[step.inputs[0]], shown)
        steps.append(view)

    logits, last = outputs[-1], network.steps[-1]
    probabilities = predictor.probabilities(logits)
    classes = []
    for label in listed_classes(probabilities):
        pushes = (outputs[last.inputs[0]] * last.weights[0][:, label])[:_LONGEST_LIST]
        strongest = np.argsort(-np.abs(pushes))[:_PUSHES]
        classes.append(
            {
                "label": label,
                "name": predictor.classes[label],
                "logit": logits[label],
                "probability": probabilities[label],
                "pushes": [[position, pushes[position]] for position in strongest],
            }
        )
    answer = int(decide(probabilities, predictor.threshold))
    return {"steps": steps, "classes": classes, "answer": answer}


def listed_classes(probabilities: Floats) -> list[int]:
    """A few classes keep their places. Of many, the likeliest come first."""
    if len(probabilities) <= CLASSES:
        return list(range(len(probabilities)))
    return [int(label) for label in np.argsort(-probabilities)[:CLASSES]]


def small_maps(maps: Floats, channels: list[int], side: int) -> NDArray[np.int8]:
    """Each is scaled to its own peak, but a map that hardly responds stays faint."""
    chosen = np.moveaxis(maps[..., channels], -1, 0)
    if len(maps) > side:
        chosen = np.array(
            [cv2.resize(m, (side, side), interpolation=cv2.INTER_AREA) for m in chosen]
        )
    peaks = np.abs(chosen).max(axis=(1, 2), keepdims=True)
    return _to_8_bits(chosen, np.maximum(peaks, _FAINTEST_PEAK * _peak(peaks)))


def _page(step: Step, pages: Mapping[int, int]) -> list[int]:
    count = step.shape[-1]
    first = max(min(ROWS * pages.get(count, 0), count - ROWS), 0)
    return list(range(first, min(first + ROWS, count)))


def _strengths(kernel: Floats, inputs: list[int], filters: list[int]) -> NDArray[np.int8]:
    """For each filter, the size of its weights on each input map."""
    sizes = np.linalg.norm(kernel[..., filters], axis=(0, 1)).T
    return _to_8_bits(sizes[:, inputs], sizes.max(axis=1, keepdims=True) + 1e-12)


def _peak(values: Floats) -> float:
    return max(float(np.abs(values).max()), 1e-12)


def _to_8_bits(values: Floats, peak: Floats | float) -> NDArray[np.int8]:
    return np.asarray(np.round(127 * values / peak), np.int8)
